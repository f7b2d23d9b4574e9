#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# ELF files on the running kernel, with gdb, drgn and perf in the guest. Debian has the first two only for x86-64.

load guest

setup_file() {
	boot kcore
}

# The outside truth is in "--code has the instructions" of elf.bats.
@test "against itself: the file is the same each time, and says nothing" {
	succeeded full
	equal "$(<full.err)" ""
	cmp full.syms again.syms
}

# bats test_tags=amd64
@test "on the live kernel, gdb reads jiffies and a task's name, and so does drgn" {
	succeeded gdb
	jiffies=$(sed -n 's/^.1 = //p' gdb.out)
	(($(<jiffies.before) <= jiffies && jiffies <= $(<jiffies.after)))
	grep -q '^.2 = "swapper/0' gdb.out
	grep -q '^.3 = 0x1122334455667788' gdb.out
	succeeded drgn
	contains "$(<drgn.out)" "swapper/0 $(address init_task) "
}

# bats test_tags=amd64
@test "with the hook, gdb has the commands, and neither a module that has gone nor another boot gives a value" {
	equal "$(grep '^\$' hooked.out | paste -sd ,)" "\$1 = 1,\$2 = 0 '\\000'"
	grep -Eq '^0xffff[0-9a-f]+ kxt_stall$' hooked.out
	equal "$(grep '^\$' unloaded.out)" "\$1 = 1"
	contains "$(<unloaded.err)" "Cannot access memory at address $(address in_exit)"
	contains "$(<rebooted.err)" "is of another boot"
	run -1 grep '^\$' rebooted.out
}

# bats test_tags=amd64
@test "kmapx gdb opens the running kernel, with the module or without, and says why where it can't" {
	for name in opened opened-without; do
		cat $name.err
		equal "$(<$name.status)" 7
		equal "$(grep '^\$' $name.out | sed 's/\\000.*//' | paste -sd ,)" "\$1 = 1,\$2 = \"swapper/0,\$3 = 0x1122334455667788"
		grep -Eq '^0xffff[0-9a-f]+ kxt_fixture$' $name.out
		grep -Eq '^0xffff[0-9a-f]+ +2 kthreadd$' $name.out
		grep -Eq 'call +0x[0-9a-f]+ <rw_verify_area>' $name.out
	done
	failed not-opened "locked down for confidentiality"
}

@test "perf takes the event of kmapx breakpoint, and sees the writes" {
	if [[ $ARCH == amd64 ]]; then
		equal "$(<event)" "mem:$(address in_exit)/1:w"
		equal "$(grep -c ' kstrtobool$' watchers)" 3
	else
		run -1 kmapx breakpoint --from snapshot in_exit
		contains "$output" "no hardware breakpoints on s390x"
	fi
}

@test "perf's own test finds that the core's ELF matches kallsyms" {
	grep -a 'ERR\|matches kallsyms\|Using' perf-test.err | head -n 30
	grep -aq 'Using vmlinux for symbols' perf-test.err
	grep -aq 'matches kallsyms.*: Ok' perf-test.err
}

@test "kmapx check says whether a file still fits" {
	succeeded fits
	succeeded still-fits
	equal "$(<stale.status)" 1
	contains "$(<stale.out)" "has kxt_stall, which has been unloaded since"
	run -1 kmapx check --from <(sed 's/boot_id=./boot_id=x/' snapshot) full.syms
	contains "$output" "make it again"
}

@test "where kcore is closed it says why, and --full gives the rest" {
	failed closed "locked down for confidentiality"
	[[ ! -e closed.syms ]]
	succeeded rest
	contains "$(<rest.err)" "no code"
	contains "$(readelf -SW rest.syms)" .debug_info
}
