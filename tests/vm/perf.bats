#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# bats file_tags=amd64-6_1,amd64-6_12,amd64-7_3,s390x-6_1,amd64-6_12-ubuntu24,amd64-5_10-ubuntu22,amd64-6_12-rhel9,s390x-6_12-rhel9z,amd64-6_1-cos,amd64-6_12-cachyos,arm64-6_12-android,riscv64-7_3-tumbleweed
# Recordings, with their names held to the .ko files.

load guest
load perf

setup_file() {
	perf_fetch
	GUEST_CMDLINE=tsc=reliable boot perf "$VM/guest/perf-lib.sh"
	write_truth
}

# text_of LABEL...: an address in each one's text. With LTO a module has no .text.
text_of() {
	sed -n 's|.*/\.exit\.text:||p' "${@/#/loads/}"
}

@test "modules that stay, from /lib/modules and from outside it" {
	exact steady stay
	exact steady outside
	md5sum -c steady.md5
}

@test "a report after rmmod" {
	exact gone stay
	exact gone outside
}

@test "a load during the recording" {
	exact churn during
}

@test "two modules that take turns at one address" {
	comm -12 <(text_of turns.{0,1,3} | sort) <(text_of turns.{b,2} | sort) | grep .
	exact churn turns
}

@test "a reload that partly overlaps" {
	kmapx watch --from churn.kmapx | sed -nE 's/.* load +(\S+) .* text=(\S+)\+(\S+).*/\1 \2 \3/p' |
		bigawk '$1 ~ /^kxt_/ { start[NR] = num($2); end[NR] = num($2) + num($3) }
			END { for (i in start) for (j in start) found += start[i] < start[j] && start[j] < end[i]; exit !found }'
	exact churn overlap
}

@test "two builds of one name" {
	exact churn builds
	grep -q ' \[kxt_spin_a\] *$' churn.report
	grep -q ' \[kxt_spin_a\.2\] *$' churn.report
}

@test "init, exit and cold code" {
	exact churn edges
	for name in '(kxt_b_init|init_module)' '(kxt_b_exit|cleanup_module)' kxt_b_cold; do
		grep -Eq "edges .* $name " churn.data.names
	done
}

@test "call chains, several events, a tracepoint and -k mono" {
	exact chains chains
}

@test "deferred call chains, which perf names after init and exit code has been freed" {
	[[ $(<perf.version) != *" "[56].* ]] || skip "this perf can't defer them"
	exact deferred deferred
	for name in '(kxt_b_init|init_module)' '(kxt_b_exit|cleanup_module)'; do
		grep -Eq "^ *deferred.edges .* $name " deferred.data.names
	done
	[[ $ARCH == amd64 ]] || return 0
	other_perf report --stats -i deferred.data | grep CALLCHAIN_DEFERRED
	# Each keeps its user part, which starts with the C library's function.
	awk -v RS= '/kxt_b_(init|exit)|(init|cleanup)_module *\n/ && /^ *deferred.edges/ { n++; lost += !/\n\t +7[0-9a-f]+ / }
		END { print n, lost; exit n < 50 || lost }' deferred.chains
}

@test "-z and, where the kernel has it, --buildid-mmap" {
	exact zipped zipped
}

@test "pipe mode" {
	equal "$(od -An -j 8 -N 8 -t x1 piped.data | tr -d ' 0')" 1
	exact piped piped
}

@test "a pack is reported on another machine, and is under a quarter of --kcore's size" {
	tar -xf steady.tar.gz -C "$BATS_TEST_TMPDIR"
	pack=$BATS_TEST_TMPDIR/steady
	other_perf script -F comm,ip,sym,dso -i steady.raw >elsewhere.raw.names
	other_perf --buildid-dir "$pack/debug" script -F comm,ip,sym,dso -i "$pack/perf.data" >elsewhere.data.names
	exact elsewhere stay
	exact elsewhere outside
	echo "pack: $(du -k steady.tar.gz | cut -f 1) KiB, --kcore $(<kcore.kib) KiB" | tee -a figures
	(($(stat -c %s steady.tar.gz) * 4 <= $(<kcore.kib) * 1024))
	# This machine's perf may be older than the one that recorded.
	perf --buildid-dir "$pack/debug" script -F comm,ip,sym,dso -i "$pack/perf.data" >older.data.names
	exact older stay
}

@test "the core's samples have a name that kallsyms has for the nearest address below" {
	{
		awk 'NF == 3 { print $1, 0, $3 }' kallsyms
		awk '$4 ~ /kernel|kmapx\/6b/ { print substr("0000000000000000" $2, length($2) + 1), 1, $3 }' steady.data.names
	} | sort | bigawk '!$2 { if ($1 "" != at) delete names; at = $1 ""; names[$3]; next }
		$3 == "[unknown]" { unknown++; next } { n++ } !($3 in names) { complain($0) }
		END { verdict(n > 500 && unknown * 200 < n) }'
}

@test "every other record and header feature passes through" {
	records() {
		other_perf report --stats -i "$1" | awk '/stats:/ { n++ } n == 1 && $1 !~ /MMAP|KSYMBOL|TOTAL/ { print $1, $3 }'
		other_perf script --show-mmap-events -F ip -i "$1" | grep -a 'PERF_RECORD_MMAP' | grep -av ' -1/0: '
		other_perf report --header-only -I -i "$1" | grep -av 'captured on\|offset\|data size'
	}
	same <(records steady.raw) <(records steady.data)
}

@test "this machine makes the same recordings from the saved files" {
	for name in steady churn; do
		kmapx-perf inject --no-refine --buildid-dir "$BATS_TEST_TMPDIR" --from $name.kmapx -i $name.raw | cmp - $name.data
	done
}

@test "perf annotate shows the code of the core, of a module that has gone, and of its init" {
	tar -xf churn.tar.gz -C "$BATS_TEST_TMPDIR"
	core=$(awk '$4 ~ /kernel|kmapx\/6b/ && $3 != "[unknown]" { print $3 }' churn.data.names | sort | uniq -c | sort -n | awk 'END { print $2 }')
	init=$(awk '$1 == "edges" && $4 ~ /\.init/ { print $3; exit }' churn.data.names)
	# perf 6.1 misses the unloads in a big-endian recording: see docs/perf.md.
	[[ $ARCH != s390x ]] || export PERF_SUITE=trixie-backports
	for symbol in "$core" kxt_a_hot "$init"; do
		# perf 6.12's annotate crashes on a module, with a stock recording too: see docs/perf.md.
		[[ $symbol == "$core" || $(perf_suite) != trixie ]] || export PERF_SUITE=trixie-backports
		other_perf --buildid-dir "$BATS_TEST_TMPDIR/churn/debug" annotate --objdump objdump --stdio -i "$BATS_TEST_TMPDIR/churn/perf.data" "$symbol" >"$BATS_TEST_TMPDIR/listing"
		head -n 20 "$BATS_TEST_TMPDIR/listing"
		grep -Eq '^ *[0-9.]*[1-9][0-9.]* +: +[0-9a-f]+: +[a-z]' "$BATS_TEST_TMPDIR/listing"
		run -1 grep -F '(bad)' "$BATS_TEST_TMPDIR/listing"
	done
}

@test "in the core's code, an address outside the text is not named after a function" {
	cd "$BATS_TEST_TMPDIR"
	tar -xf "$OUT/churn.tar.gz"
	id=$(other_perf buildid-list -i churn/perf.data | awk '$2 ~ /kernel|kmapx\/6b/ { print $1 }')
	grep -m 50000 -Eo '<[^>]+>$' <(objdump -d "churn/debug/kmapx/$id/elf") | sort -u >names
	(($(wc -l <names) > 1000))
	run -1 grep -E '<[A-Za-z_][^>]*(\+0x[0-9a-f]{6,}|-0x[0-9a-f]+)>' names
}

@test "the workload's status, a signal and a bad event end it as they end perf" {
	equal "$(<status.status)" "$(<status.stock.status)"
	equal "$(<signal.status)" 143
	grep -aq /kmapx/kmapx.ko status.data
	grep -aq /kmapx/kmapx.ko signal.data
	(($(<bad-event.status) != 0))
	equal "$(find . -name 'bad-event.data*' -o -name 's*.data.raw-*')" ""
}

@test "inject refuses a history that starts too late or has losses, unless forced" {
	failed late "the history starts too late" --force
	failed lossy "the history has lost"
	[[ ! -e late.data && ! -e lossy.data ]]
	succeeded forced
}
