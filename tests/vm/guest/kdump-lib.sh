# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# For a script that crashes its guest. It needs /kmapx/vmlinuz, and kexec on the extra disk.

# load_capture_kernel: after a crash, that kernel runs the script again. It gets a copy of /out.
load_capture_kernel() (
	use_extra ../sbin/kexec
	mkdir /tmp/tree
	cd /tmp/tree || exit
	mkdir busybox dev etc kmapx kmapx/bin opt proc run sys tmp usr
	cp -r /init /boot /out .
	cp /busybox/busybox busybox
	cp /kmapx/script /kmapx/lib.sh /kmapx/alarms kmapx
	find . | cpio -o -H newc >/tmp/capture
	# kexec needs arm64's _text, 64 KiB before _stext, which kallsyms has only with CONFIG_KALLSYMS_ALL.
	if ! big_grep -q ' _text$' /proc/kallsyms; then
		stext=$(big_awk '$3 == "_stext" { print substr($1, 5) }' /proc/kallsyms)
		printf 'ffff%012x T _text\n' $((0x$stext - 0x10000)) | cat - /proc/kallsyms >/tmp/kallsyms
		mount --bind /tmp/kallsyms /proc/kallsyms
	fi
	kexec -p /kmapx/vmlinuz --initrd /tmp/capture \
		--append "$(sed 's/crashkernel=[^ ]*//' /proc/cmdline) nr_cpus=1 reset_devices irqpoll"
)
