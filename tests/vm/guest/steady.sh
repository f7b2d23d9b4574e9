# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Records modules that stay with stock perf, and keeps what perf makes of that and of its exact copy.

# shellcheck source=tests/vm/guest/perf-lib.sh
. /kmapx/perf-lib.sh
start_perf

has_enough_samples() {
	big_awk '$1 == "stay" { if ($3 ~ /^ovl_/) overlay++; else if ($4 ~ /kernel/) core++ }
		END { exit overlay < 75 || core < 750 }' steady.raw.names
}

modprobe overlay
note stay overlay overlay
mkdir /tmp/layers /tmp/merged
mount -t tmpfs none /tmp/layers
(cd /tmp/layers && mkdir lower upper work && mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none /tmp/merged)
enter outside b

# The workload is doubled until it gives enough samples in overlay, and in the core.
rounds=100
until [ -e steady.raw.names ] && has_enough_samples; do
	[ $((rounds *= 2)) -le 12800 ] || fail "set-up: overlay gets too few samples"
	perf record -o steady.raw -a -e cpu-clock -F 999 -- sh -ec ". /kmapx/perf-lib.sh; steady $rounds"
	names steady.raw
done
cat "$TABLES/snapshot" >steady.kmapx
big_grep " [TtWw] " /proc/kallsyms >kallsyms
md5sum steady.raw >steady.md5
kmapx-perf inject -i steady.raw -o steady.data
kmapx-perf pack -i steady.data -o steady.tar.gz
perf record --kcore -o /tmp/kcore.data -a -e cpu-clock -F 999 -- sh -ec ". /kmapx/perf-lib.sh; steady $rounds"
du -sk /tmp/kcore.data | cut -f 1 >kcore.kib
rm -r /tmp/kcore.data
names steady.data
ln steady.raw gone.raw
ln steady.data gone.data
umount /tmp/merged
rmmod overlay kxt_spin_b
names gone.raw
names gone.data
