# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Hands an ELF file to a gdb outside, and then runs into its breakpoint.

load kmapx
load kxt_trace
load kxt_spin_a
load kxt_busy
hand_over_to_gdb

# gdb says that it is there by writing to a variable.
await grep -q 1 /sys/module/kxt_spin_a/parameters/edge_ms

# trace: the first CPU stops twice by itself, and then interrupts the second six times.
trace() {
	taskset 1 sh -c 'echo 1 >/sys/module/kxt_trace/parameters/run'
}

# trace_beside MODULE PARAMETER: meanwhile the second CPU stays in the loop that a write to the parameter starts.
trace_beside() {
	taskset 2 sh -c "echo 600000 >/sys/module/$1/parameters/$2" &
	await sh -c "dmesg | grep '$1 burns'"
	trace
	kill $!
	wait $! || true
}

# The second CPU is idle, in a module, in the core's C code, and in user space.
taskset -p 1 $$
trace
trace_beside kxt_spin_a run
trace_beside kxt_busy core
taskset 2 sh -c ': >/tmp/started; while :; do :; done' &
await test -e /tmp/started
trace
kill $!
wait $! || true
