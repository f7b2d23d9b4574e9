#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The index in /run/kmapx. The guest fails if the symbols differ with it and without.

load guest

setup_file() {
	boot index
}

@test "it is root's alone" {
	equal "$(xargs <modes)" "root 700 root 600"
}

@test "operands get the addresses that kallsyms has, in the core and in modules" {
	jq -r '.answers[] | select(.offset == 0 and .kind != "stub") | .address[2:] + " " + .name' searched.out |
		sort -u >"$BATS_TEST_TMPDIR/answers"
	(($(wc -l <"$BATS_TEST_TMPDIR/answers") > 100))
	contains "$(jq -r '.answers[].owner' searched.out)" kxt_spin_a
	equal "$(awk '{ print $1, $3 }' kallsyms | sort -u | comm -13 - "$BATS_TEST_TMPDIR/answers")" ""
}

# The outside truth is in "operands get the addresses".
@test "against itself: operands get the same answers from the index as from the tables" {
	places() {
		jq -c '.answers[] | select(.kind != "percpu") | del(.gone)'
	}
	same <(places <searched.out) <(xargs -s 1000000 kmapx lookup --json --from snapshot <queries 2>/dev/null | places)
}

# bats test_tags=s390x
@test "it holds a module whose stubs are named after addresses" {
	grep -q ' t 0x[0-9a-f]*@plt ' parsed
	grep -aq '0x?*@plt' index
}

@test "a module that was loaded after it was made has its own symbols" {
	contains "$(<swapped.out)" "0x$(cut -d ' ' -f 1 swapped.kallsyms) kxt_b_hot+0x0"
	equal "$(wc -l <swapped.out)" 1
}

@test "it is used, but not if it is open to others, another's, written to or of an earlier kmapx" {
	contains "$(<planted.out)" " vfs_fake+"
	for name in open-folder foreign written reloaded; do
		contains "$(<$name.out)" " vfs_read+"
	done
}

@test "it gives nothing without CAP_SYSLOG, or under kptr_restrict" {
	failed no-syslog CAP_SYSLOG
	failed restricted kptr_restrict
}

# A per-CPU variable's offset from 0 is no secret, and nor is a name such as crc32_lsb_0xedb88320_consts.
@test "the file has no address of the kernel's, as a word or as text" {
	order=little
	[[ $ARCH != s390x ]] || order=big
	grep -Eo '\b[0-9a-f]{16}\b' kallsyms | grep -v ^00000000 >"$BATS_TEST_TMPDIR/addresses"
	(($(wc -l <"$BATS_TEST_TMPDIR/addresses") > 30000 && $(wc -c <index) > 1000000))
	equal "$(od -An -v -w8 -t x8 --endian=$order index | grep -cFf "$BATS_TEST_TMPDIR/addresses")" 0
	equal "$(grep -aEc '(^|[^_])0x[0-9a-f]{8}' index)" 0
}
