# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Runs all that reads the core's text, with the module and then without, on an arm64
# kernel that has KVM. Where that is protected, one stray read ends the guest.

export PYTHONHOME=/opt
use_extra perf gdb
cat /proc/kallsyms >kallsyms

# read_code with|without
read_code() {
	attempt "$1.elf" kmapx-elf --code --no-modules -o "$1.syms"
	kcoredump "$(address _stext)" "$(address __hyp_idmap_text_start)" >"$1.before"
	kcoredump "$(address __hyp_text_end)" "$(address _etext)" >"$1.after"
	grep -q kvm-arm.mode=protected /proc/cmdline || return 0
	attempt "$1.record" kmapx-perf record --buildid-dir "/out/$1.cache" -o "$1.data" \
		-a -e cpu-clock -- ls -R /sys/kernel
}

load kmapx
cat "$TABLES/symbols" >symbols
kmapx save >saved
read_code with

# Each of these reads would stop the machine.
if grep -q kvm-arm.mode=protected /proc/cmdline; then
	kmapx-elf >/tmp/vmlinux.syms
	cat >/tmp/commands <<-END
		print *(int *)0x$(address __hyp_text_start)
		print *(int *)0x$(address __hyp_rodata_start)
		print *(int *)0x$(address __hyp_bss_start)
		print *(int *)(0x$(address __hyp_text_start) - (long)kimage_voffset - (long)memstart_addr - (1L << 48))
		print *(int *)((long)hyp_mem_base - (long)memstart_addr - (1L << 48))
		print init_task.comm
	END
	set --
	while read -r command; do
		set -- "$@" -ex "$command"
	done </tmp/commands
	attempt gdb gdb -nx -batch -ix /kmapx/gdb/kmapx_hook.py "$@" /tmp/vmlinux.syms /proc/kcore
fi

# The files of a module that knows nothing of KVM. Its snapshot is the one not to open.
sed '1s/ protected_kvm=.//' "$TABLES/modules" >/tmp/modules
mount -t tmpfs none "$TABLES"
cp /tmp/modules "$TABLES"
echo opened >"$TABLES/snapshot"
attempt old kmapx lookup vfs_read
umount "$TABLES"

rmmod kmapx
read_code without
