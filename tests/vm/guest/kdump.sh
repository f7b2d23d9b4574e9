# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Never loads or runs kmapx. A module crashes in its init, and the capture kernel, which runs this
# script too, saves the dump in each of makedumpfile's forms.

use_extra makedumpfile

if [ -e /proc/vmcore ]; then
	mount -o remount,size=90% /
	makedumpfile --message-level 4 -c -d 31 /proc/vmcore vmcore
	makedumpfile --message-level 4 -E -d 31 /proc/vmcore vmcore.elf
	makedumpfile --message-level 4 -F -c -d 31 /proc/vmcore >flattened
	makedumpfile --message-level 4 --dump-dmesg /proc/vmcore log
	exit
fi

# shellcheck source=tests/vm/guest/kdump-lib.sh
. /kmapx/kdump-lib.sh
load_stock xfs loop
load kxt_twin
load kxt_stall in_init=1 crash=1 &
await test -e /sys/module/kxt_stall/sections/.init.text

# What the kernel says of itself reaches the results by way of the capture kernel's /out.
save_system system
load_capture_kernel

echo 1 >/proc/sys/kernel/panic_on_oops
echo 0 >/sys/module/kxt_stall/parameters/in_init
wait
fail "the kernel has not crashed"
