#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Arguments in gdb, on a tiny kernel that runs as a process. tests/vm/places.bats has other machines.

load cli
load ../calls/calls

ask_gdb() {
	gdb-multiarch -nx -batch "${@/#/--eval-command=}" calls.syms 2>&1
}

@test "a breakpoint on a function shows the arguments that were passed, or none" {
	build_calls gcc
	run_calls 'exec-file vmlinux' starti | diff <(expected_calls amd64) -
	# These are the cases that they are meant to be.
	contains "$(objdump -d --disassemble=looping vmlinux)" $'\tjne '"   $(nm vmlinux | sed -n 's/^0*\(.*\) T looping/\1/p') "
	contains "$(nm vmlinux)" " cloned."
	[[ $(ask_gdb 'info scope cloned') != *'variable in'* ]]
	contains "$(ask_gdb 'info scope retrying')" "Symbol a is optimized out"
}

@test "a kernel that clang has built gets no locations" {
	build_calls clang -D'noipa=noinline,used'
	equal "$(ask_gdb 'info scope framed' | grep -c 'is optimized out')" 2
}

@test "a full file keeps what the locations need, and gives none if it lacks that" {
	build_calls gcc
	kmapx save --full --from vmlinux -o full.tar.zst
	kmapx-elf --from full.tar.zst -o calls.syms
	contains "$(ask_gdb 'info scope framed')" "a variable in \$rdi"
	contains "$(ask_gdb 'info scope looping')" "optimized out"
	kmapx-elf --from vmlinux --types -o calls.syms
	contains "$(ask_gdb 'info scope framed')" "optimized out"
}

@test "gdb prints the address of a per-CPU variable that is linked at 0, and no error" {
	build_calls gcc -Wl,--section-start=.data..percpu=0
	equal "$(ask_gdb 'print &counter')" "\$1 = (long *) 0x8"
}
