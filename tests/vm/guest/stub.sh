# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Hands an ELF file to a gdb outside, and then runs into its breakpoint.

load kmapx
load kxt_trace
load kxt_spin_a
kmapx-elf >/tmp/stub.syms
tar -cf "$RESULTS" -C /tmp stub.syms
sync
echo "ready for gdb"

# gdb says that it is there by writing to a variable.
await grep -q 1 /sys/module/kxt_spin_a/parameters/edge_ms
# beside COMMAND: the first CPU interrupts the second while that runs it.
beside() {
	rm -f /tmp/started
	taskset 2 sh -c ": >/tmp/started; while :; do $1; done >/dev/null" &
	await test -e /tmp/started
	sleep 0.3
	taskset 1 sh -c 'echo 1 >/sys/module/kxt_trace/parameters/run'
	kill $!
	wait $! || true
}
beside "sleep 1"
beside "echo 3000 >/sys/module/kxt_spin_a/parameters/run"
beside "cat /proc/kallsyms"
beside "ls -lR /sys/devices"
