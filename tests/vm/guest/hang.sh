# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# The crash that the manual shows, with stock modules only and without kmapx: a task hangs on a
# frozen file system, and the kernel panics over that. The capture kernel runs this script too.

use_extra makedumpfile

if [ -e /proc/vmcore ]; then
	makedumpfile --message-level 4 -c -d 31 /proc/vmcore vmcore
	exit
fi

# shellcheck source=tests/vm/guest/kdump-lib.sh
. /kmapx/kdump-lib.sh
load_capture_kernel

load_stock loop overlay xfs
mkdir /tmp/disk /tmp/lower /tmp/merged
truncate -s 8M /tmp/image
mke2fs -qF /tmp/image
mount -t ext4 -o loop /tmp/image /tmp/disk
mkdir /tmp/disk/upper /tmp/disk/work
mount -t overlay -o lowerdir=/tmp/lower,upperdir=/tmp/disk/upper,workdir=/tmp/disk/work none /tmp/merged
fsfreeze --freeze /tmp/disk

echo 1 >/proc/sys/kernel/hung_task_panic
echo 2 >/proc/sys/kernel/hung_task_timeout_secs
/busybox/mkdir /tmp/merged/new
fail "the kernel has not crashed"
