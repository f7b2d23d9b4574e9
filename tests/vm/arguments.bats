#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# gdb on QEMU's stub and the file that kmapx-elf writes with no option, its arguments held to those
# that gdb finds with the debug vmlinux. same_arguments.py has the format of what is judged.

load guest
load stub

setup_file() {
	local cpu='' slide
	export TIMER_HANDLER=hrtimer_interrupt
	# This CPU signs return addresses.
	[[ $ARCH != arm64 ]] || cpu='-cpu max,pauth-impdef=on,sve=off,sme=off'
	[[ $ARCH != amd64 ]] || TIMER_HANDLER='*asm_sysvec_apic_timer_interrupt'
	use_vmlinux
	start_stub_guest arguments "$cpu -smp 1"
	slide=$(($(address_in "$OUT/stub.syms" vfs_read) - $(address_in "$VMLINUX" vfs_read)))
	timeout 300 gdb-multiarch -nx -batch "$OUT/stub.syms" -ex add-inferior -ex 'inferior 2' \
		-ex "symbol-file -o $slide $VMLINUX" -x "$VM/same_arguments.py" >"$OUT/gdb" 2>&1
	wait "$STUB_GUEST"
}

# address_in FILE NAME
address_in() {
	nm "$1" | awk -v name="$2" '$3 == name { print "0x" $1 }'
}

# judge KINDS COUNT: no value differs, and that many functions have one that is the same and above 1.
judge() {
	bigawk -F '|' -v kinds="^($1)$" -v wanted="$2" '$1 !~ kinds || $4 == "?" || $5 == "?" { next }
		$4 != $5 { complain($0); next }
		{ values++ }
		$4 !~ /^0x[01]$/ { functions[$2] = 1 }
		END { print values, "values of", length(functions), "functions"; verdict(length(functions) >= wanted) }' gdb
}

@test "at 100 or more functions, the arguments are those of the debug vmlinux" {
	judge 'start|entry' 100
}

@test "break NAME, break *NAME and hbreak show every argument, also on the stack or of a struct" {
	judge start 16
	run -1 grep '^start|[^|]*|[^|]*|?|' gdb
	grep '^start|do_mmap|uf|' gdb
	grep -E '^start\|timestamp_truncate\|t\|\{tv_sec = 0x[0-9a-f]{8},' gdb
}

@test "after a step, and in outer frames, they are optimized out" {
	for kind in stepped outer; do
		(($(grep -c "^$kind|" gdb) > 300))
		run -1 grep "^$kind|[^|]*|[^|]*|[^?]" gdb
	done
}

@test "a function that is interrupted at its first instruction shows its arguments, or none" {
	judge interrupted 1
}

@test "a module's function shows what the guest has written, in the frame's line and in info args" {
	grep -E '^#0 .* nf_conntrack_set_hashsize \(val=0x[0-9a-f]+ "2048\\n", kp=0x' gdb
	grep -E '^val = 0x[0-9a-f]+ "2048\\n"$' gdb
	grep -E '^.1 = .* "hashsize"$' gdb
}
