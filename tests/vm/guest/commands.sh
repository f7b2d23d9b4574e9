# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# One live run of each command, beside the tables and what the kernel says. Then one from /proc alone.

load_stock xfs overlay nf_conntrack
load kxt_twin
load kmapx
load kxt_fixture
save_system system
for table in modules snapshot; do
	cat "$TABLES/$table" >"$table"
done
big_grep -szcxF .data..percpu /sys/kernel/btf/vmlinux >btf.sections || true

kmapx modules --raw >live.modules
kmapx-elf --symbols-only --no-refine >live.syms
kmapx-perf mmap >live.data
kmapx-perf mmap --mmap2 -o live.data2
kmapx-perf mmap --mmap2 --text >live.mmap2
set -- vfs_read kxt_duplicate schedule
[ "$(big_grep -c ' runqueues ' snapshot)" = 0 ] || set -- "$@" runqueues
kmapx lookup "$@" >lookup.quick
echo "$@" | kmapx lookup >lookup.whole
attempt check kmapx check
kmapx save >saved

rmmod kmapx
mount --bind /dev/null /proc/kcore
kmapx save >without
umount /proc/kcore
