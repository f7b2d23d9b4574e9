# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# For the scripts that read the core's text on an arm64 kernel that has KVM.

cat /proc/kallsyms >kallsyms

# read_code with|without
read_code() {
	attempt "$1.elf" kmapx-elf --code --no-modules -o "$1.syms"
	kcoredump "$(address _stext)" "$(address __hyp_idmap_text_start)" >"$1.before"
	kcoredump "$(address __hyp_text_end)" "$(address _etext)" >"$1.after"
}

# read_hypervisor NAME COMMAND GDB...: COMMAND comes after five reads, each of which would stop a
# machine whose KVM is protected.
read_hypervisor() {
	local name="$1" command="$2" text
	shift 2
	text=0x$(address __hyp_text_start)
	use_extra gdb
	export PYTHONHOME=/opt
	attempt "$name" "$@" -nx -batch \
		-ex "print *(int *)$text" \
		-ex "print *(int *)0x$(address __hyp_rodata_start)" \
		-ex "print *(int *)0x$(address __hyp_bss_start)" \
		-ex "print *(int *)($text - (long)kimage_voffset - (long)memstart_addr - (1L << 48))" \
		-ex 'print *(int *)((long)hyp_mem_base - (long)memstart_addr - (1L << 48))' \
		-ex "$command"
}

# ask_gdb FILE COMMAND
ask_gdb() {
	read_hypervisor gdb "$2" gdb -ix /kmapx/gdb/kmapx_hook.py "$1" /proc/kcore
}
