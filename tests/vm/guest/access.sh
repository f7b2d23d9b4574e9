# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Who may read the tables, and what the commands say to those who may not.

restrict() {
	echo "$1" >/proc/sys/kernel/kptr_restrict
}

# both NAME [PREFIX...]: tries each place, with a warm cache.
both() {
	local name="$1"
	shift
	attempt "$name.debugfs" "$@" /busybox/head -n 3 "$TABLES/symbols"
	attempt "$name.procfs" "$@" /busybox/head -n 3 /proc/kmapx/symbols
}

load kxt_twin
attempt walked kmapx modules
# As a container has it.
mount --bind /dev/null /proc/kcore
attempt unloaded kmapx modules
umount /proc/kcore
attempt check-unloaded kmapx check

load kmapx
attempt no-procfs ls /proc/kmapx
attempt nobody runas nobody kmapx modules
attempt no-syslog runas no-syslog kmapx modules
restrict 2
attempt check-restricted kmapx check
attempt restricted kmapx-elf -o restricted.syms
restrict 0
umount /sys/kernel/debug /sys/kernel/tracing
attempt unmounted kmapx modules
mkdir /tmp/debug
mount -t debugfs none /tmp/debug
attempt elsewhere kmapx modules
umount /tmp/debug
rmmod kmapx

load kmapx procfs=1
attempt procfs-only kmapx modules
mount -t debugfs none /sys/kernel/debug
mount -t tracefs none /sys/kernel/tracing

# The first read, with another file where kallsyms should be.
mount --bind /etc/passwd /proc/kallsyms
both root
umount /proc/kallsyms
attempt write sh -c "echo >$TABLES/modules"

# Even if an administrator opens up the modes.
chmod 755 /sys/kernel/debug
chmod 444 "$TABLES/symbols" /proc/kmapx/symbols
for level in 0 1 2; do
	restrict $level
	both "root-$level"
	for who in nobody no-syslog userns; do
		both "$who-$level" runas $who
	done
done
restrict 0
chmod 700 /sys/kernel/debug
