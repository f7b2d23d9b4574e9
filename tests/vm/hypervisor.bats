#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# KVM's own code lies inside the core's text. With kvm-arm.mode=protected, a read of
# it stops the machine, and so fails every test here.

load guest
load hypervisor
load walked

setup_file() {
	use_vmlinux
	boot hypervisor
}

# cached_core FOLDER: the core's file with code, which is the largest in perf's cache.
cached_core() {
	find "$1/kmapx" -type f -name elf -printf '%s %p\n' | sort -n | tail -n 1 | cut -d ' ' -f 2
}

@test "KVM is protected, and the title says so, also when saved" {
	grep -q 'kvm .*: Protected .* mode initialized successfully' ../dmesg
	equal "$(title protected_kvm symbols) $(title protected_kvm saved)" "1 1"
}

@test "the hypervisor's functions keep their names, with gaps for sizes" {
	same <(awk '{ print "0x" $1, $3 }' kallsyms | grep ' __kvm_nvhe_') \
		<(table symbols symbols | awk '$4 ~ /^__kvm_nvhe_/ { print $1, $4 }')
	(($(functions inside | wc -l) > 100))
	equal "$(functions inside | cut -d ' ' -f 7 | sort -u)" gap
}

@test "the other functions are as exact as ever" {
	read -r _ count exact _ < <(score_sizes "$VMLINUX" symbols)
	echo "$exact of $count"
	(((count - exact - $(functions inside | wc -l)) * 1000 <= count * 3))
	functions outside | awk '$7 == "code" { n++ } END { exit !NR || n < 0.99 * NR }'
}

# The outside truth is in "the other functions are as exact as ever" of hypervisor.bats.
@test "against itself: /proc/kcore gives the module's tables, and the machine runs on" {
	succeeded walked
	same_tables saved walked.out
}

@test "kmapx-elf --code has all the code but the hypervisor's, and says so" {
	for run in with without; do
		succeeded $run.elf
		contains "$(<$run.elf.err)" "hypervisor code is left as zeros"
		code $run.syms _stext __hyp_idmap_text_start | cmp - $run.before
		code $run.syms __hyp_text_end _etext | cmp - $run.after
		equal "$(hypervisor_bytes $run.syms)" 0
	done
}

@test "kmapx-perf record caches all the code but the hypervisor's" {
	for run in with without; do
		succeeded $run.record
		equal "$(hypervisor_bytes "$(cached_core $run.cache)")" 0
		# perf's own static keys change a few instructions.
		code "$(cached_core $run.cache)" _stext __hyp_idmap_text_start >"$BATS_TEST_TMPDIR/code"
		equal "$(wc -c <"$BATS_TEST_TMPDIR/code")" "$(wc -c <$run.before)"
		(($(cmp -l "$BATS_TEST_TMPDIR/code" $run.before | wc -l) < 1000))
	done
}

@test "it calls the recording exact only with the module" {
	equal "$(tail -n 1 with.record.err)" "kmapx-perf: with.data is exact"
	contains "$(tail -n 1 without.record.err)" "without.data may have wrong or missing names"
}

@test "with the hook, gdb on /proc/kcore reads the kernel's memory and not the hypervisor's" {
	has_config KALLSYMS_ALL || skip "the kernel lists no variables"
	equal "$(grep -c '^Cannot access memory' gdb.err)" 5
	grep -F "\"Linux version $RELEASE " gdb.out
}

@test "the commands don't ask an older module for symbols, and work without it" {
	succeeded old
	contains "$(<old.err)" "is of another release"
	contains "$(<old.out)" "$(kallsyms_address vfs_read) vfs_read+0x0/"
}
