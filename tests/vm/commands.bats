#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What each command gave on the running kernel.

load guest

setup_file() {
	boot commands
}

# The outside truth is in "base, .text, core size and build-id equal" of tables.bats.
@test "against itself: kmapx modules --raw gives back the module's own bytes" {
	cmp modules live.modules
}

# The outside truth is in "gdb names core and module addresses" of outputs.bats.
@test "against itself: this machine makes the same ELF file from the snapshot" {
	kmapx-elf --symbols-only --no-refine --from snapshot | cmp - live.syms
}

# The outside truth is in "a module's record runs from sysfs's .text" of outputs.bats.
@test "against itself: it makes the same MMAP records, but for the modules' paths" {
	same <(kmapx-perf mmap --from snapshot --mmap2 --text | sed 's| /lib/modules/.*||') <(sed 's| /lib/modules/.*||' live.mmap2)
}

@test "stock perf reads back the records that the guest wrote, in both forms" {
	same_mmaps live.mmap2 live.data2
	same <(kmapx-perf mmap --from snapshot --text | sed 's| /lib/modules/.*||') <(perf_mmaps live.data | sed 's| /lib/modules/.*||')
}

@test "a stock module's record names its file and its build-id" {
	record=$(grep '/overlay\.ko' live.mmap2)
	[[ -f $KERNEL_DIR/${record##* } ]]
	contains "$record" "<$(build_id "$(ko overlay)")>"
}

@test "a name on the command line or on standard input has kallsyms's addresses" {
	for answers in lookup.quick lookup.whole; do
		same <(awk '$3 ~ /^(vfs_read|kxt_duplicate|schedule)$/ { print "0x" $1, $3 }' system/proc/kallsyms) \
			<(awk -F '[ +]' '$2 != "runqueues" { print $1, $2 }' $answers)
	done
	equal "$(grep -c ' kxt_duplicate+' lookup.quick)" 3
	cmp lookup.quick lookup.whole
}

# The outside truth is in "the module's sizes meet the target" of sizes.bats.
@test "against itself: kmapx check says how sizes are known, and whether there are types, code and backtraces" {
	succeeded check
	functions=$(table symbols saved | awk '$5 == "vmlinux" && $6 == "func" && $7 == "code"' | wc -l)
	grep -Eq "^ok +sizes .*functions: (0 from a vmlinux, $functions from|[0-9]{5,} from a vmlinux)" check.out
	has_config KALLSYMS_ALL || grep -q '^note *sizes .*lists no variables' check.out
	grep -q "^$(has_config DEBUG_INFO_BTF && echo ok || echo note) *btf .*types" check.out
	grep -q '^ok *kcore .*gives code' check.out
	if [[ $ARCH == amd64 ]] && has_config UNWINDER_FRAME_POINTER; then
		grep -q '^ok *backtraces .*from frame pointers' check.out
	elif [[ $ARCH == amd64 ]] && grep -q ' __start_orc_unwind_ip$' system/proc/kallsyms; then
		grep -q '^ok *backtraces .*from ORC' check.out
	elif [[ $ARCH == arm64 || $ARCH == s390x ]]; then
		grep -q '^ok *backtraces .*from the code' check.out
	else
		grep -q '^note *backtraces *no unwind tables' check.out
	fi
}

# The outside truth is in "the symbols are kallsyms's" of tables.bats.
@test "against itself: kmapx check finds the tables in agreement with kallsyms and sysfs" {
	cat check.out
	succeeded check
	equal "$(grep -cE '^ok +(kallsyms|sysfs) ' check.out)" 2
}

# The outside truth is in "two watchers see each load" of events.bats.
@test "against itself: a saved file has the history, and opens whole" {
	kmapx save --no-refine --from saved | cmp - saved
	contains "$(kmapx watch --from saved)" "live   kxt_fixture "
}

@test "per-CPU variables take their sizes from BTF, or from an unstripped /boot/vmlinux" {
	has_config DEBUG_INFO_BTF && has_config KALLSYMS_ALL || skip "the kernel has no BTF, or lists no variables"
	(($(<btf.sections))) || skip "its pahole put no variables into BTF"
	(($(grep -cE ' vmlinux percpu (btf|elf)$' saved) > 150))
}
