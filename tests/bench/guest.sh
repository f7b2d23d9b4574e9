# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Leaves "figures": a name and a number on each line.

use_extra perf
mkdir /tmp/turns

figure() {
	echo "$1 $2" >>figures
}

# timed NAME RUNS COMMAND...: the median, in microseconds.
timed() {
	local name="$1"
	shift
	stopwatch "$@" >/tmp/times
	figure "$name" "$(median </tmp/times)"
}

median() {
	sort -n | awk '{ at[NR] = $1 } END { print at[int((NR + 1) / 2)] }'
}

kernel_kib() {
	sleep 1
	awk '/^(SUnreclaim|VmallocUsed):/ { sum += $2 } END { print sum }' /proc/meminfo
}

# With copies of a fixture under new names.
fill_to() {
	local n=100
	while [ "$(wc -l </proc/modules)" -lt "$1" ]; do
		n=$((n + 1))
		[ ! -e /sys/module/kxt_pad$n ] || continue
		sed "s/kxt_spin_a/kxt_pad$n/g" /kmapx/kxt_spin_a.ko >/tmp/copy.ko
		insmod /tmp/copy.ko
	done
}

# The host's speed drifts, so what is to be compared takes turns. keep_medians ends that.
# turn NAME COMMAND...
turn() {
	local name="$1"
	shift
	stopwatch 1 "$@" >>"/tmp/turns/$name"
}

keep_medians() {
	local file
	for file in /tmp/turns/*; do
		figure "${file##*/}" "$(median <"$file")"
		rm "$file"
	done
}

# reads COUNT: of the tables, with that many modules.
reads() {
	for _ in $(seq 9); do
		rmmod kmapx
		load kmapx
		turn "cold.$1" read "$TABLES/symbols"
		turn "kallsyms.$1" read /proc/kallsyms
		turn "warm.$1" read "$TABLES/symbols"
	done
	keep_medians
}

# What unloading kmapx gives back, when its log is full and nothing has read it.
idle() {
	for _ in 1 2 3 4 5; do
		load kmapx
		churn 10 kxt_many >/dev/null
		before=$(kernel_kib)
		rmmod kmapx
		echo $((before - $(kernel_kib)))
	done | median
}

# The first run makes the index.
commands() {
	local address
	address=$(big_awk '$4 == "vfs_read" { print $1; exit }' snapshot)
	for _ in $(seq 7); do
		rm -rf /run/kmapx
		turn lookup.first kmapx lookup vfs_read
		turn perf-kallsyms perf kallsyms vfs_read
		for _ in 1 2 3; do
			turn lookup.name kmapx lookup vfs_read
			turn lookup.json kmapx lookup --json vfs_read
			turn lookup.address kmapx lookup "$address"
			turn lookup.pattern kmapx lookup '*fs_rea?'
		done
		turn elf-usual kmapx-elf -o /tmp/vmlinux.syms
		turn elf kmapx-elf --symbols-only -o /tmp/vmlinux.syms
		turn lookup.kcore kmapx lookup --from /proc/kcore vfs_read
		turn save-full kmapx save --full -o /tmp/kmapx.tar.zst
	done
	keep_medians
}

# resolved NAME: the median of each column that "resolve" has left in /tmp/NAME.
resolved() {
	local column=0 what
	for what in open further kib refresh; do
		column=$((column + 1))
		figure "$1.$what" "$(cut -d ' ' -f $column "/tmp/$1" | median)"
	done
}

libraries() {
	cat /proc/kallsyms >kallsyms
	big_awk '$6 == "func" && $2 != "0x0" { start[n++] = $1 }
		END { srand(1); for (i = 0; i <= 100000; i++) print start[int(rand() * n)] }' snapshot >addresses
	for _ in 1 2 3 4 5; do
		LD_LIBRARY_PATH=$(echo /opt/lib/*-linux-gnu*) resolve bcc addresses >>/tmp/bcc
		for way in kmapx unindexed; do
			resolve $way addresses /kmapx/kxt_spin_b.ko >>/tmp/$way
			rmmod kxt_spin_b
		done
	done
	for way in bcc kmapx unindexed; do
		resolved $way
	done
}

# recordings NAME: the first of each program's runs fills its build-id cache.
recordings() {
	local program
	for _ in 1 2 3 4 5; do
		for program in perf kmapx-perf; do
			mkdir -p "/tmp/homes/$program"
			HOME=/tmp/homes/$program stopwatch 1 $program record -q -a -g \
				-o "/tmp/homes/$program/perf.data" -- sleep 10 >>"/tmp/$1.$program"
		done
	done
	for program in perf kmapx-perf; do
		figure "$1.first.$program" "$(head -n 1 "/tmp/$1.$program")"
		figure "$1.$program" "$(median <"/tmp/$1.$program")"
	done
	rm -r /tmp/homes
}

# Busy means that each CPU makes system calls without end, and that a module comes and goes.
record_idle_and_busy() {
	local workers
	recordings record.idle
	dd if=/dev/zero of=/dev/null bs=4096 &
	workers=$!
	cat /dev/urandom >/dev/null &
	workers="$workers $!"
	touch /tmp/busy
	while [ -e /tmp/busy ]; do
		churn 1 kxt_spin_b >/dev/null
		sleep 1
	done &
	recordings record.busy
	rm /tmp/busy
	# shellcheck disable=SC2086 # a list of numbers
	kill $workers
	wait
}

load_stock xfs nf_conntrack overlay
fill_to 19
for _ in 1 2 3 4 5 6; do
	churn 25 kxt_many >>load.without
	load kmapx
	cat "$TABLES/modules" >/dev/null
	churn 25 kxt_many >>load.with
	rmmod kmapx
done
figure load.without "$(median <load.without)"
figure load.with "$(median <load.with)"

figure idle.kib "$(idle)"
load kmapx
figure idle.bytes "$(cat /sys/module/kmapx/coresize)"
for count in 20 200; do
	fill_to $count
	reads $count
	timed "changed.$count" 51 title "$TABLES/modules"
	figure "symbols.$count" "$(wc -l <"$TABLES/symbols")"
	before=$(kernel_kib)
	echo 2 >/proc/sys/vm/drop_caches
	figure "cache.$count" $((before - $(kernel_kib)))
	[ $count = 20 ] || break
	cat "$TABLES/snapshot" >snapshot
	commands
	libraries
	figure elf.kib "$(stopwatch kib kmapx-elf -o /tmp/vmlinux.syms)"
	record_idle_and_busy
done
figure hoard "$(hoard 1000 /kmapx/kxt_many.ko kxt_many)"
