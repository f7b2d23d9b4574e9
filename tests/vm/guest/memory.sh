# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Saves one state of the kernel three ways: by the module, through /proc/kcore, and as QEMU's dumps.

# of_each_task PATTERN FILE: "/proc/PID/task/TID/FILE:LINE". A task may end while this reads.
of_each_task() {
	big_grep -sE "$1" /proc/[0-9]*/task/*/"$2" || true
}

load_stock xfs ip6_tables nf_conntrack loop dummy qeth qeth_l2
load kxt_twin
load kxt_fixture
load kxt_nocode
load kxt_notext
allow_bpf_names
bpfhold >bpf.size &
holder=$!
crowd 3 >crowd.out &
crowd=$!
await test -s bpf.size
await test -s crowd.out
if echo vfs_read >/sys/kernel/tracing/set_ftrace_filter; then
	echo function >/sys/kernel/tracing/current_tracer
fi

load kmapx
# Only a module that kmapx sees arrive has its init code in kmapx's tables.
load kxt_stall in_init=1 &
await grep -qx coming /sys/module/kxt_stall/initstate
kmapx save >module
rmmod kmapx
save_system system
attempt kcore kmapx save
for command in check decode gdbserver; do
	attempt $command kmapx $command /proc/kcore </dev/null
done
dmesg >before.log
# From vfs_write up to the third symbol after it.
# shellcheck disable=SC2046 # two addresses
kcoredump $(big_grep -A 3 ' vfs_write$' system/proc/kallsyms | sed -n 's/ .*//; 1p; $p') >vfs_write
echo 2 >/proc/sys/kernel/kptr_restrict
attempt hidden kmapx modules --from /proc/kcore
echo 0 >/proc/sys/kernel/kptr_restrict

# QEMU writes VMCOREINFO into a dump only once this driver has told it where that is.
ask_qemu stop "dump-guest-memory @OUT@/no-note.elf" "dump-guest-memory -z -R @OUT@/no-note.kdump" cont
load_stock qemu_fw_cfg
rmmod qemu_fw_cfg || true
of_each_task '^State|ctxt_switches' status >tasks.before
of_each_task . stack >stacks
of_each_task . comm >names
ask_qemu stop "dump-guest-memory -z -R @OUT@/vmcore" "dump-guest-memory -z @OUT@/flattened" cont
of_each_task '^State|ctxt_switches' status >tasks.after

echo 0 >/sys/module/kxt_stall/parameters/in_init
kill $holder $crowd
wait
echo nop >/sys/kernel/tracing/current_tracer || true
