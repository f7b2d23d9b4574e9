# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Swaps modules and BPF programs, and brings back their lines as each tool and each clock has them.

# shellcheck source=tests/vm/guest/swaps-lib.sh
. /kmapx/swaps-lib.sh

clocks="local global mono counter"
libs=$(echo /opt/lib/*-linux-gnu*)
# use_extra would hide the rig's own dmesg, and doesn't know systemd's folders.
extra="$(ls "$libs"/ld*.so.?) --library-path $libs:$libs/systemd"

journal() {
	$extra /opt/bin/journalctl -k --no-pager "$@"
}

journal_has() {
	journal -o cat -n 20 | grep -q "$1"
}

# mark TEXT: logs it, and waits until journald and the reader of /dev/kmsg have come that far.
mark() {
	echo "<4>$1" >/dev/kmsg
	await journal_has "$1"
	await grep -q "$1" kmsg
}

start_readers() {
	mount -t cgroup2 none /sys/fs/cgroup
	mkdir -p /run/systemd/journal /run/log/journal
	echo 0123456789abcdef0123456789abcdef >/etc/machine-id
	$extra /opt/lib/systemd/systemd-journald &
	readers=$!
	cat /dev/kmsg >kmsg &
	readers="$readers $!"
	mark kxt-start

	for clock in $clocks; do
		mkdir "$TRACING/instances/$clock"
		trace_lines "$TRACING/instances/$clock" "$clock"
	done
	mkfifo /tmp/control /tmp/ack
	perf record -q -a -e printk:console --no-bpf-event --synth=no -B -N -o /tmp/perf.data \
		--control fifo:/tmp/control,/tmp/ack &
	perf=$!
	echo ping >/tmp/control
	read -r _ </tmp/ack
}

stop_readers() {
	mark kxt-end
	echo stop >/tmp/control
	wait $perf
	# shellcheck disable=SC2086 # a list
	kill $readers
}

# Each save is made with only one clock selected, but for "all", and "none" without tracefs.
save_traces() {
	kmapx save >saved.all
	for clock in $clocks; do
		cat "$TRACING/instances/$clock/trace" >"trace.$clock"
		rmdir "$TRACING/instances/$clock"
	done
	for clock in $clocks; do
		echo "$clock" >$TRACING/trace_clock
		kmapx save >"saved.$clock"
	done

	echo local >$TRACING/trace_clock
	umount $TRACING
	kmapx save >saved.none
	cat /proc/mounts >mounts.none
	mkdir /tmp/elsewhere
	mount -t tracefs none /tmp/elsewhere
	kmapx save --full elsewhere.tar.zst
	umount /tmp/elsewhere
	mount -t tracefs none $TRACING
}

save_logs() {
	local form
	dmesg >dmesg.busybox
	$extra /opt/bin/dmesg >dmesg.default
	for form in r x d t T xT dT e; do
		$extra /opt/bin/dmesg -$form >dmesg.$form
	done
	for form in iso delta; do
		$extra /opt/bin/dmesg --time-format=$form >dmesg.$form
	done
	$extra /opt/bin/dmesg --json >dmesg.json
	for form in $(journal -o help); do
		journal -o "$form" >"journal.$form"
	done
	perf script -i /tmp/perf.data >perf.script
	{
		$extra /opt/bin/dmesg --version
		journal --version
	} >versions
}

# One decode runs throughout, and so hears of the programs from perf's records.
refresh_follower() {
	echo "now 0x0" >&3
	read -r _ <&4
}

use_extra perf
allow_bpf_names
load kmapx
mkfifo /tmp/3 /tmp/4 /tmp/program
kmapx decode </tmp/3 >/tmp/4 2>followed.err &
exec 3>/tmp/3 4</tmp/4
refresh_follower
if [ "$(uname -m)" = x86_64 ]; then
	bpfswap >/tmp/program 3>&- &
	program=$!
	head -n 1 /tmp/program | grep . >program
	refresh_follower
fi

start_readers 3>&-
swap 0 6 0
stop_readers
cat <&4 >followed 3>&- &
dmesg | grep kxt- >&3
exec 3>&-
wait $!

save_traces
save_logs
kmapx decode <dmesg.default >live.dmesg
kmapx decode <trace.local >live.trace
grep '^btime' /proc/stat >boot-date
rmmod kmapx
kmapx save >saved.without
[ -z "${program-}" ] || kill "$program"
