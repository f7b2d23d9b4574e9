# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Hands an ELF file to a gdb outside, and then runs into its breakpoint.

load kmapx
load kxt_trace
load kxt_spin_a
kmapx-elf --full >/tmp/stub.syms
tar -cf "$RESULTS" -C /tmp stub.syms
sync
echo "ready for gdb"

# gdb says that it is there by writing to a variable.
await grep -q 1 /sys/module/kxt_spin_a/parameters/edge_ms
run() {
	echo 1 >/sys/module/kxt_trace/parameters/run
}
run
sleep 1
run
echo 1000 | tee /sys/module/kxt_spin_a/parameters/run &
echo 1000 >/sys/module/kxt_spin_a/parameters/run
wait
for _ in 1 2; do
	run
	cat /proc/kallsyms >/dev/null &
	ls -lR /sys/devices >/dev/null
	wait
done
