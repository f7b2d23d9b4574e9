# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# The guest's half of tests/demo: two profiles of a module swap, and a stop at gdb's breakpoint.

# shellcheck source=tests/vm/guest/perf-lib.sh
. /kmapx/perf-lib.sh
start_perf
cd /tmp || exit

# show PART COMMAND: adds the command and its output to the file of that part.
show() {
	echo "guest# $2"
	eval "$2"
} >>"/out/$1"

# Each module runs its own code for a while, and prints where it lay.
cat >swap <<END
#!/busybox/sh -e
for name in kxt_spin_a kxt_spin_b; do
	/usr/sbin/insmod /kmapx/\$name.ko
	awk -v name=\$name '\$1 == name { print \$6 }' /proc/modules
	echo $SPIN_MS >/sys/module/\$name/parameters/run
	rmmod \$name
done
END
chmod +x swap

# profile PART RECORDER
profile() {
	local record="$2 record -q -o $1.data -e cpu-clock -F 999 ./swap"
	# shellcheck disable=SC2086 # a command
	until_reused $record
	echo "guest# $record" >"/out/$1"
	cat /tmp/places >>"/out/$1"
	show "$1" "perf report -i $1.data --stdio -q --sort dso,sym | grep . | head -n 4"
}

profile stock perf
profile exact kmapx-perf

load_stock qeth
load kxt_trace
load kxt_spin_a
if [ -e /sys/module/qeth ]; then
	show tables "kmapx sections -m qeth .got .plt .text"
fi
show tables "kmapx symbols kxt_a_hot vfs_write"

hand_over_to_gdb
# gdb says that its breakpoint is set by writing to the disk, since not every kernel lists variables.
await sh -c "head -c 8 $RESULTS | grep attached"
echo 1 >/sys/module/kxt_trace/parameters/run
