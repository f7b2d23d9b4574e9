#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The events file, kmapx watch, and a made-up sample in every function of 50 modules.

load guest

setup_file() {
	boot events
}

@test "two watchers see each load, end of init and unload, and a failed init" {
	expected="load kxt_fixture live kxt_fixture unload kxt_fixture load kxt_stall unload kxt_stall"
	equal "$(jq -r '.event, .module' watch.json | xargs)" "$expected"
	equal "$(sed 's/.*\] //' watch.text | awk '{ print $1, $2 }' | xargs)" "$expected"
}

@test "their times are in order, and agree with /proc/uptime" {
	jq -se --argjson before "$(<uptime.before)" --argjson after "$(<uptime.after)" \
		'map(.mono_ns / 1e9) | . == sort and .[0] > $before and .[-1] < $after + 0.02' watch.json
	jq -se 'map(.time_ns) | . == sort' watch.json
}

@test "an event has the regions, and the symbols that are about to be freed" {
	same <(grep '^kxt_fixture text ' loaded) <(grep '^kxt_fixture text ' events | uniq)
	same <(grep ' kxt_fixture func ' loaded) <(sed -n '/^unload/,$p' events | grep ' kxt_fixture func ')
	size=$(elf_symbols "$(ko kxt_fixture)" | awk '$5 == "kxt_fixture_init" { print $1 "+" $2 }')
	grep -q "^$(printf '0x%016x' $(($(<init.address) + ${size%+*}))) ${size#*+} t kxt_fixture_init " events
	grep -q ' kxt_stall_init kxt_stall func elf$' events
}

# The outside truth is in "an event has the regions".
@test "against itself: reading a byte at a time gives the same log" {
	cmp <(sed 1d events) <(sed 1d events.bytewise)
}

@test "a full log keeps the newest events, and counts the rest" {
	(($(wc -c <overflow) < 4096))
	equal "$(jq -r .event overflow.json)" lost
	# kmapx's own end of init, and three for each of ten loads.
	equal $(($(jq .count overflow.json) + $(grep -cE '^(load|live|unload) ' overflow))) 31
}

@test "a sample in every function and stub of 50 modules gets its name from stock perf" {
	(($(wc -l <system/proc/modules) >= 50))
	cd "$BATS_TEST_TMPDIR"
	while read -r name _; do
		(cd "$OUT/system/sys/module/$name/sections" && grep -r .) | tr : ' ' | { frees_init && grep -v '^\.init' || cat; } |
			ko_functions "$name" | sed "s/^/$name /"
	done <"$OUT/system/proc/modules" >truth
	# tables.bats holds the stubs to the kernel's own names.
	table symbols "$OUT/fifty" | awk '$6 == "stub" { print $5, $1, $2, $4 }' >>truth
	[[ $ARCH != s390x ]] || grep -q '@plt$' truth

	bigawk '!seen[$2]++ { print "sample", NR, hex(num($2) + int(num($3) / 2)) }' truth |
		"$TOP/build/fakeperf" "$(title endian "$OUT/fifty")" >made-up.data
	kmapx-perf inject --buildid-dir "$PWD/cache" --from "$OUT/fifty" -i made-up.data -o exact.data
	perf --buildid-dir "$PWD/cache" script --no-demangle -F ip,sym,dso -i exact.data |
		bigawk 'NR == FNR { names[num($2) + int(num($3) / 2)][$4] = $1; if (!seen[$2]++) wanted++; next }
			{ n++; ip = num($1); owner = ip in names && $2 in names[ip] ? names[ip][$2] : "?" }
			!index($3, "/" owner ".ko") { complain($0) }
			END { print n, "of", wanted; verdict(n == wanted && n > 3000) }' truth -
}
