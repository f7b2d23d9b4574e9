# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Asks gdb and drgn about the running kernel, and saves what /proc says of the same things.

export PYTHONHOME=/opt PYTHONPATH=/kmapx/plugin/site
use_extra gdb python3
load_stock overlay nf_conntrack
load kmapx
cat "$TABLES/snapshot" >snapshot
kmapx-elf --types -o /tmp/types.syms
load kxt_stall
echo >/sys/module/kxt_stall/parameters/sleep &
in_module=$!
await grep -q kxt_stall_sleep /proc/$in_module/stack
cat /proc/$in_module/stack >module.stack
allow_bpf_names
mkfifo /tmp/loaded
bpfhold plain >/tmp/loaded 7</kmapx/kmapx.ko &
sleeper=$!
read -r _ </tmp/loaded
await grep -q pause /proc/$sleeper/stack
echo 2 >/proc/sys/vm/overcommit_memory
echo 1 >/proc/sys/vm/overcommit_memory
echo 54321 >/proc/sys/net/netfilter/nf_conntrack_max
printf 'a line with \033 in it\n' >/dev/kmsg

# Whatever starts after this changes the lists that are compared.
mkdir proc
echo $sleeper >proc/sleeper
printf '%s\n' /proc/[0-9]*/task/* | sed 's|.*/||' >proc/tasks.before
attempt drgn python3 -m drgn -k /kmapx/ask_drgn.py answers $sleeper $in_module
# shellcheck disable=SC2016 # gdb's function
attempt gdb gdb -nx -batch -x /kmapx/gdb/kmapx_gdb.py -ex 'print init_task.comm' \
	-ex 'print nf_conntrack_max' -ex 'print $kmapx_per_cpu(runqueues, 1).idle->comm' \
	-ex 'python for name in "tasks", "modules", "log": print(gdb.execute("kmapx-" + name, to_string=True), end="", file=open("gdb." + name, "w"))' \
	-s /tmp/types.syms -c /proc/kcore
printf '%s\n' /proc/[0-9]*/task/* | sed 's|.*/||' >proc/tasks.after
dmesg -s 4000000 >proc/dmesg
for name in modules mounts slabinfo net/dev $sleeper/comm $sleeper/cmdline $sleeper/stack \
	sys/vm/overcommit_memory sys/kernel/osrelease sys/net/netfilter/nf_conntrack_max; do
	cat "/proc/$name" >"proc/${name##*/}"
done
cat /sys/devices/system/cpu/online >proc/online
ls /sys/block >proc/disks
for fd in "/proc/$sleeper/fd/"*; do
	echo "${fd##*/} $(readlink "$fd")"
done >proc/files
code=$(cut -d ' ' -f 26 /proc/$sleeper/stat)
dd if=/proc/$sleeper/pagemap bs=8 skip=$((code / 4096)) count=1 | od -An -tx8 >proc/pagemap
dd if=/proc/$sleeper/mem bs=16 skip=$((code / 16)) count=1 | od -An -tx1 >proc/code
kill -9 $sleeper $in_module
wait
