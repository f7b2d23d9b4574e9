# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Takes the cache of rows away, by request and then by light pressure, and keeps the
# kernel's own count of its memory and its own trace of the shrinker.

tracing=/sys/kernel/tracing

load_stock xfs
load kmapx
cat "$TABLES/snapshot" >before
vmalloc_kib >kib.full

echo 1 >$tracing/events/vmscan/mm_shrink_slab_start/enable
echo 2 >/proc/sys/vm/drop_caches
echo 0 >$tracing/events/vmscan/mm_shrink_slab_start/enable
grep -F '[kmapx]' $tracing/trace >shrinker || true
cat "$TABLES/modules" "$TABLES/regions" "$TABLES/sections" >polled
vmalloc_kib >kib.dropped
cat "$TABLES/snapshot" >after

# Clean pages pass through the page cache, four times as many as memory holds. They are
# easy to reclaim, so the kernel never has to press hard. The disk is empty until the end.
vmalloc_kib >kib.refilled
dd if="$RESULTS" of=/dev/null bs=1M count=$(($(awk '$1 == "MemTotal:" { print $2 }' /proc/meminfo) / 256))
vmalloc_kib >kib.pressed

# On s390, a kprobe near a function's end changes what can be told of its size.
[ "$(uname -m)" = s390x ] || exit 0
cat "$TABLES/symbols" >unprobed
big_awk '$5 == "vmlinux" && $7 == "code" && $4 ~ /^vfs_/ { print $4, $2 }' unprobed | while read -r name size; do
	for back in 2 4 6; do
		echo "$name+$((size - back))"
	done
done | set_kprobes
echo 2 >/proc/sys/vm/drop_caches
cat "$TABLES/snapshot" >probed
cat "$TABLES/modules" >probed.modules
