# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Reads /proc/kcore while two modules take turns at one place. /proc/modules has several pages.

for n in $(seq 101 190); do
	sed "s/kxt_spin_a/kxt_pad$n/g" /kmapx/kxt_spin_a.ko >/tmp/copy.ko
	insmod /tmp/copy.ko
done
cut -d ' ' -f 1 /proc/modules >stayers

take_turns() {
	while [ ! -e /tmp/stop ]; do
		for name in kxt_spin_a kxt_spin_b; do
			load $name
			sleep "0.$(shuf -i 0-9 -n 1)"
			rmmod $name
		done
	done
}

take_turns &
for run in $(seq 20); do
	attempt "run.$run" kmapx save
	big_grep -v ' vmlinux ' "run.$run.out" >"run.$run" || true
	rm "run.$run.out"
done
touch /tmp/stop
wait
