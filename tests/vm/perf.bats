#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A recording during which modules come and go, with its names held to the .ko files.

load guest
load perf

setup_file() {
	boot perf
	write_truth
	# perf 6.1 misses the unloads in a big-endian recording: see docs/troubleshooting.md.
	[[ $ARCH != s390x ]] || export PERF_SUITE=trixie-backports
	[[ -e churn.data.names ]] || guest_perf script -G -F comm,ip,sym,dso -i churn.data >churn.data.names
	HOME=$OUT/home kmapx-perf pack --code --user -i churn.data -o churn.tar.gz
}

# text_of PREFIX: an address in the text of each load whose label starts so. With LTO a module has no .text.
text_of() {
	sed -n 's|.*/\.exit\.text:||p' "loads/$1"*
}

@test "a load during the recording" {
	exact churn during
}

@test "two modules that take turns at one address" {
	comm -12 <(text_of turns.a | sort) <(text_of turns.b | sort) | grep .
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
	guest_perf report --stdio --sort dso -i churn.data >churn.report
	grep -q ' \[kxt_spin_a\] *$' churn.report
	grep -q ' \[kxt_spin_a\.2\] *$' churn.report
}

@test "init, exit and cold code" {
	exact churn edges
	for name in '(kxt_b_init|init_module)' '(kxt_b_exit|cleanup_module)' kxt_b_cold; do
		grep -Eq "edges .* $name " churn.data.names
	done
}

# The outside truth is in "two modules that take turns at one address".
@test "against itself: this machine makes the same recording from the raw one and the saved tables" {
	kmapx-perf inject --no-refine --buildid-dir "$BATS_TEST_TMPDIR" --from churn.kmapx -i churn.raw | cmp - churn.data
}

@test "perf annotate shows the code of the core, of a module that has gone, and of its init" {
	tar -xf churn.tar.gz -C "$BATS_TEST_TMPDIR"
	# The workload spends 60 ticks in a few of the core's C functions, under the label "core".
	core=$(awk '$1 == "core" && $4 ~ /kernel|kmapx\/6b/ { count[$3]++ } END { for (name in count) print count[name], name }' churn.data.names |
		sort -n | awk 'END { print $2 }')
	init=$(awk '$1 == "edges" && $4 ~ /\.init/ { print $3; exit }' churn.data.names)
	for symbol in "$core" kxt_a_hot "$init"; do
		# perf 6.12's annotate crashes on a module, with a stock recording too: see docs/troubleshooting.md.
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
