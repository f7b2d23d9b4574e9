# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# The end of each guest. kmemleak reports what two scans in a row find, once it is 5 s old.

[ ! -e /sys/module/kmapx ] || rmmod kmapx
for _ in 1 2; do
	sleep 6
	echo scan >/sys/kernel/debug/kmemleak
done
cat /sys/kernel/debug/kmemleak >leaks
grep debug_locks /proc/lockdep_stats >lockdep
