# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Never loads or runs kmapx. A module crashes in its init, and the capture kernel, which runs this
# script too, saves the dump in each of makedumpfile's forms.

use_extra makedumpfile ../sbin/kexec

if [ -e /proc/vmcore ]; then
	mount -o remount,size=90% /
	makedumpfile --message-level 4 -c -d 31 /proc/vmcore vmcore
	makedumpfile --message-level 4 -E -d 31 /proc/vmcore vmcore.elf
	makedumpfile --message-level 4 -F -c -d 31 /proc/vmcore >flattened
	makedumpfile --message-level 4 --dump-dmesg /proc/vmcore log
	exit
fi

load_stock xfs loop
load kxt_twin
load kxt_stall in_init=1 crash=1 &
await test -e /sys/module/kxt_stall/sections/.init.text

# What the kernel says of itself reaches the results by way of the capture kernel's /out.
mkdir /tmp/tree
cd /tmp/tree || exit
mkdir busybox dev etc kmapx kmapx/bin opt out proc run sys tmp usr
cp -r /init /boot .
cp /busybox/busybox busybox
cp /kmapx/script /kmapx/lib.sh /kmapx/alarms kmapx
save_system out/system
find . | cpio -o -H newc >/tmp/capture
# kexec needs arm64's _text, 64 KiB before _stext, which kallsyms has only with CONFIG_KALLSYMS_ALL.
if ! big_grep -q ' _text$' /proc/kallsyms; then
	stext=$(big_awk '$3 == "_stext" { print substr($1, 5) }' /proc/kallsyms)
	printf 'ffff%012x T _text\n' $((0x$stext - 0x10000)) | cat - /proc/kallsyms >/tmp/kallsyms
	mount --bind /tmp/kallsyms /proc/kallsyms
fi
kexec -p /kmapx/vmlinuz --initrd /tmp/capture \
	--append "$(sed 's/crashkernel=[^ ]*//' /proc/cmdline) nr_cpus=1 reset_devices irqpoll"

echo 1 >/proc/sys/kernel/panic_on_oops
echo 0 >/sys/module/kxt_stall/parameters/in_init
wait
fail "the kernel has not crashed"
