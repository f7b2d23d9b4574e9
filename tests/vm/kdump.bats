#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A guest that never had kmapx crashes in a module's init, under kdump. kmapx gets the dump alone.
# What the kernel said before the crash, and the debug vmlinux, are only to judge by.

load guest
load kdump

setup_file() {
	boot_kdump
}

# crashed_stack VMCORE GDB-OPTION...: "ADDRESS NAME" for each of the kernel's frames.
crashed_stack() {
	gdb-multiarch -nx -batch -ex "target remote | kmapx gdbserver $1" "${@:2}" -ex 'python
frame = gdb.newest_frame()
while frame and frame.pc() >> 63:
    if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
        print("frame", hex(frame.pc()), frame.name())
    frame = frame.older()' | sed -n 's/^frame //p'
}

# The same, as gdb has it from the debug vmlinux and the module's own file.
true_stack() {
	local linked running sections
	linked=$(elf_symbols "$VMLINUX" | awk '$5 == "_stext" { print $1 }')
	running=0x$(awk '$3 == "_stext" { print $1 }' system/proc/kallsyms)
	sections=$(sysfs_sections kxt_stall | awk '$1 ~ /text/ { printf " -s %s %s", $1, $2 }')
	crashed_stack vmcore -ex "symbol-file -o $(printf %#x $((running - linked))) $VMLINUX" \
		-ex "add-symbol-file $(ko kxt_stall) $sections"
}

# The address of each frame that the kernel has logged with no doubt, by its /proc/kallsyms.
logged_stack() {
	sed -En '/BUG: |Unable to handle/,$s/^.*(\]  |RIP: 0010:)([a-z_][^ ]*)\+(0x[0-9a-f]+)\/.*/\2 \3/p' log |
		bigawk 'NR == FNR { address[$3] = $1; next } { print hex(num(address[$1]) + num($2)) }' system/proc/kallsyms -
}

# Only on x86-64 can gdb unwind through a module from its own file.
# bats test_tags=amd64
@test "gdb has the debug vmlinux's stack, from the module's init down to the system call" {
	true_stack >expected
	cat expected
	grep -q ' kxt_stall_read' <(head -n 1 expected)
	grep -q 'sys_finit_module$' expected
	for dump in vmcore vmcore.elf; do
		kmapx-elf --from $dump -o $dump.syms
		crashed_stack $dump -ix "$TOP/gdb/kmapx_hook.py" $dump.syms >stack
		# A function may have several names, so only the module's are compared.
		diff <(cut -d ' ' -f 1 expected) <(cut -d ' ' -f 1 stack)
		equal "$(head -n 1 stack)" "$(head -n 1 expected)"
		grep -Eq ' (kxt_stall_init|init_module)$' <(sed -n 2p stack)
	done
}

@test "gdb starts on the CPU that crashed, and has each frame that the kernel has logged" {
	logged_stack >logged
	(($(wc -l <logged) > 5))
	kmapx-elf --from vmcore -o crash.syms
	diff logged <(crashed_stack vmcore -ix "$TOP/gdb/kmapx_hook.py" crash.syms | cut -d ' ' -f 1 | grep -Fxf logged)
}

@test "the symbols are those of the kernel's /proc/kallsyms, and the sections those of its sysfs" {
	kmapx save --from vmcore >tables
	# Until its init has ended, kallsyms also lists what a module imports, and its .modinfo.
	same <(awk '$4 != "[kxt_stall]" || $2 == "t" { print "0x" $1, $3 }' system/proc/kallsyms) \
		<(table symbols tables | awk '$6 != "stub" && ($5 != "kxt_stall" || $3 == "t") { print $1, $4 }')
	for module in $(loaded); do
		equal "$(table sections tables | awk -v module="$module" '$1 == module { print $2, $3 }' |
			grep -Fxvf <(sysfs_sections "$module"))" ""
	done
	equal "$(table modules tables | awk '$1 == "kxt_stall"' | grep -c ' loading ')" 1
}

@test "each form of the dump gives the same tables, or the flattened one the command that converts it" {
	kmapx save --from vmcore >tables
	kmapx save --from vmcore.elf | cmp - tables
	kmapx save --from flattened >flattened.out 2>flattened.err || grep -q "makedumpfile -R" flattened.err
	[[ -s flattened.err ]] || cmp flattened.out tables
}

@test "decode prints the dump's log, and gives the address of the frames in the module" {
	kmapx decode vmcore >decoded
	# makedumpfile adds each message's task, and gives the time only in its first line.
	diff <(sed -E 's/^\[[^]]*\]( \[ *[TC][0-9]+\])?//; s/^ *//; s/ *$//' log | grep .) \
		<(sed -E 's/^\[[^]]*\] *//; s/ \((0x|unknown|was |[^ ()]*\+0x)[^()]*\)//g; s/ *$//' decoded | grep .) | sed -n 1,20p
	equal "$(tail -n 1 decoded | cut -d ']' -f 1)" "$(tail -n 1 log | cut -d ']' -f 1)"
	grep -E "kxt_stall_read[^ ]*\+0x[0-9a-f]+/0x[0-9a-f]+ .*\($(logged_stack | sed -n 1p) " decoded
}

@test "check says what the dump gives, with no saved file" {
	run -0 kmapx check vmcore
	contains "$output" "is of Linux $RELEASE"
	contains "$output" "$(loaded | wc -l) are loaded"
	contains "$output" "kxt_stall was loading"
}

@test "a dump that is cut short is refused" {
	for dump in vmcore vmcore.elf flattened; do
		head -c -100000 $dump >"$BATS_TEST_TMPDIR/cut"
		run -1 kmapx modules --from "$BATS_TEST_TMPDIR/cut"
		contains "$output" "is cut short"
	done
}
