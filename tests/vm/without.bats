#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What the commands make of /proc and /sys alone, beside the module's tables.

load guest

setup_file() {
	boot commands
}

# The outside truth is in "every module function and object has readelf's" of tables.bats.
@test "against itself: a stock module's symbols take the same sizes from its .ko" {
	pick() {
		table symbols "$1" | awk '$5 ~ /^(xfs|overlay|nf_conntrack)$/ && $6 ~ /func|object|percpu/ && $7 == "elf" && $2 != "0x0"'
	}
	same <(pick snapshot) <(pick without)
}

# The outside truth is in "every module function and object has readelf's" of tables.bats.
@test "against itself: live or from a folder, no function is given to another owner, or cut short" {
	table symbols snapshot | bigawk '$5 != "kmapx" && $6 == "func" && $7 == "elf" && num($2) { print hex(num($1) + num($2) - 1), $5, $2 }' \
		>"$BATS_TEST_TMPDIR/ends"
	for source in without system; do
		cut -d ' ' -f 1 "$BATS_TEST_TMPDIR/ends" | kmapx lookup --arch "$(title arch modules)" --from $source |
			paste -d ' ' "$BATS_TEST_TMPDIR/ends" - | bigawk '$2 != $6 { complain($0) } END { verdict(NR > 3000) }'
	done
}

# The outside truth is in "the core's text covers every function" of tables.bats.
@test "against itself: the core's text, and the kinds of nearly all its symbols, are the module's" {
	same <(grep '^vmlinux text ' snapshot) <(grep '^vmlinux text ' without)
	kmapx symbols --no-refine --raw --from system/proc/kallsyms | bigawk 'NR == FNR { kind[$1, $4] = $6; next }
		$5 == "vmlinux" { n++; if (kind[$1, $4] != $6 && differ++ < 10) print } END { print differ, n; verdict(differ * 200 < n) }' <(table symbols snapshot) -
}
