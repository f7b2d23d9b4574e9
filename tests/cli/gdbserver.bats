#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# gdb on made-up dumps of x86-64, for the kinds that a crash with kexec doesn't leave.

load cli

# dump PANIC_CPU ONLINE PRESENT: "vmcore", with two CPUs that run pids 100 and 101, and its "saved".
# FIRST_PID changes those, and INFO adds a line to its vmcoreinfo.
dump() {
	python3 - "$@" >vmcore <<-'END'
		import os, struct, sys
		TEXT, PHYSICAL, PAGE = 0xffffffff81000000, 0x1000000, 4096
		first_pid, info = int(os.getenv("FIRST_PID", 100)), os.getenv("INFO", "")
		def note(name, kind, data):
		    return struct.pack("<III", len(name), len(data), kind) + name + bytes(-len(name) % 4) + data + bytes(-len(data) % 4)
		# In struct elf_prstatus: the pid, and then rip, cs, eflags, rsp and ss.
		notes = b"".join(note(b"CORE\0", 1, struct.pack("<32xI204x5Q56x", pid, TEXT + 16, 0x10, 0x246, TEXT + 0x800, 0x18))
		                 for pid in (first_pid, first_pid + 1))
		notes += note(b"VMCOREINFO\0", 0, f"OSRELEASE=6.1.0\nPAGESIZE=4096\nSYMBOL(_stext)={TEXT:x}\nNUMBER(phys_base)=0\n"
		              f"SYMBOL(init_top_pgt)={TEXT + 2 * PAGE:x}\nNUMBER(pgtable_l5_enabled)=0\n{info}".encode())
		memory = bytearray(5 * PAGE)
		struct.pack_into("<qQQ", memory, PAGE, *(int(word, 0) for word in sys.argv[1:]))
		# Three levels of page tables, down to one large page.
		for page, index, entry in (2, 511, 3 * PAGE + 0x63), (3, 510, 4 * PAGE + 0x63), (4, 8, 0xe3):
		    struct.pack_into("<Q", memory, page * PAGE + 8 * index, PHYSICAL + entry)
		header = struct.pack("<16sHHIQQQI6H", b"\x7fELF\2\1\1", 4, 62, 1, 0, 64, 0, 0, 64, 56, 2, 0, 0, 0)
		header += struct.pack("<II6Q", 4, 0, 176, 0, 0, len(notes), len(notes), 0)
		header += struct.pack("<II6Q", 1, 7, PAGE, TEXT, PHYSICAL, len(memory), len(memory), 0)
		sys.stdout.buffer.write((header + notes).ljust(PAGE, b"\0") + memory)
	END
	cat >saved <<-'END'
		# kmapx symbols 1 rows=4 arch=x86_64 release=6.1.0 endian=little bits=64
		# address size type name owner kind basis
		0xffffffff81000000 0x1000 T _stext vmlinux func elf
		0xffffffff81001000 0x4 D panic_cpu vmlinux object elf
		0xffffffff81001008 0x8 D __cpu_online_mask vmlinux object elf
		0xffffffff81001010 0x8 D __cpu_present_mask vmlinux object elf
	END
	kmapx-elf --from saved -o syms
}

# ask_gdb ARGS...: with limits, because a gdb that is allowed to step never stops.
ask_gdb() (
	ulimit -v 2000000
	timeout -s KILL 120 gdb-multiarch -nx -batch -s syms \
		-ex 'target remote | kmapx gdbserver --from saved vmcore' "$@" </dev/null 2>&1 | head -n 100
)

@test "a CPU is called crashed only if the dump shows which of its registers are that CPU's" {
	# kdump; with CPU 1 offline; QEMU, after panic() has stopped the rest; a hang; no mask that fits
	for case in '1 3 3:2 (pid 101, crashed)' '2 5 7:2 (pid 101, crashed)' '1 2 3:2 (pid 101, crashed)' \
		'0 3 3:1 (pid 100, crashed)' '-1 3 3:1 (pid 100)' '2 4 7:1 (pid 100)'; do
		# shellcheck disable=SC2086 # three words
		dump ${case%:*}
		equal "${case%:*}:$(ask_gdb -ex 'info threads' | sed -n 's/^\* .*Thread \([^)]*)\).*/\1/p')" "$case"
	done
	dump 0 3 3
	sed -i s/panic_cpu/other/ saved
	contains "$(ask_gdb -ex 'info threads')" "Thread 1 (pid 100) "
}

@test "QEMU's numbers for its CPUs are not taken for pids, but kdump's pids may be those numbers" {
	FIRST_PID=1 dump 1 2 3
	equal "$(ask_gdb -ex 'info threads' | grep -Eo 'Thread . \([^)]*\)' | paste -sd ,)" \
		"Thread 1 (unknown task),Thread 2 (unknown task, crashed)"
	FIRST_PID=1 INFO=$'CRASHTIME=1800000000\n' dump 0 3 3
	contains "$(ask_gdb -ex 'info threads')" "Thread 1 (pid 1, crashed)"
}

@test "gdb has the flags and the segments, and gives up on a step" {
	dump 1 3 3
	# shellcheck disable=SC2016 # for gdb
	run -0 ask_gdb -ex step -ex 'printf "%#x %#x %#x\n", $eflags, $cs, $ss'
	contains "$output" "0x246 0x10 0x18"
}

@test "with the hook, memory can be read again after gdb has reconnected" {
	dump 1 3 3
	remote='target remote | kmapx gdbserver --from saved vmcore'
	run gdb-multiarch -nx -batch -ix "$TOP/gdb/kmapx_hook.py" syms -ex "$remote" -ex disconnect -ex 'print (int)panic_cpu' \
		-ex "$remote" -ex 'print (int)panic_cpu' </dev/null
	equal "$(grep -Eo '^(\$.*|Cannot access)' <<<"$output" | paste -sd ,)" "Cannot access,\$1 = 1"
}

@test "gdb connects though it has had to repeat its first packet" {
	dump 1 3 3
	run -0 gdb-multiarch -nx -batch -s syms \
		-ex 'target remote | sleep 2.5; kmapx gdbserver --from saved vmcore' -ex 'print (int)panic_cpu'
	contains "$output" "\$1 = 1"
}
