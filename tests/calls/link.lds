/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbols that make a program a kernel. The address suits a process, and QEMU's machines. */
SECTIONS {
	. = 0x40200000;
	.text : { _stext = .; *(.text .text.*) _etext = .; }
	.rodata ALIGN(0x1000) : {
		__start_rodata = .;
		*(.rodata .rodata.*)
		. = ALIGN(8);
		__start_BTF = .;
		*(.BTF)
		__stop_BTF = .;
		__end_rodata = .;
	}
	.note.gnu.build-id : { *(.note.gnu.build-id) }
	.data ALIGN(0x1000) : { _sdata = .; *(.data) _edata = .; }
	.bss : { __bss_start = .; *(.bss) . = ALIGN(0x1000) + 0x4000; stack = . - 0x100; __bss_stop = .; }
	_end = .;
	.data..percpu : { __per_cpu_start = .; . += 8; *(.data..percpu) __per_cpu_end = .; }
}
