# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Never loads the kmapx module. Asks drgn's helpers about the running kernel, and then crashes it.
# The capture kernel, which runs this script too, saves all of the memory.

use_extra makedumpfile python3 zstd
if [ -e /proc/vmcore ]; then
	mount -o remount,size=90% /
	# It refuses an arm64 kernel that was built for addresses of 52 bits.
	makedumpfile --message-level 4 -l -d 1 /proc/vmcore vmcore || zstd -q --fast </proc/vmcore >vmcore.zst
	exit
fi

# shellcheck source=tests/vm/guest/kdump-lib.sh
. /kmapx/kdump-lib.sh
export PYTHONHOME=/opt PYTHONPATH=/kmapx/plugin/site

# As many modules as a server has.
# shellcheck disable=SC2046 # a list of names
modprobe -qa loop dummy overlay $(find /lib/modules/*/kernel/net/netfilter -name 'xt_*' -o -name 'nft_*' -o -name 'ip_*' |
	sed 's|.*/||; s/\..*//') || true
load kxt_stall

# A module comes back after kmapx-elf has run, and others have taken its place.
big_awk '$3 == "dummy_xmit" { print "0x" $1 }' /proc/kallsyms >reloaded.before
attempt reloaded python3 -m drgn -k --main-symbols -e '
import subprocess
for command in "rmmod dummy", "sleep 1", "insmod /kmapx/kxt_twin.ko", "/usr/sbin/modprobe -a veth tun dummy":
    subprocess.run(command.split(), check=True)
prog.load_module_debug_info(prog.linux_kernel_loadable_module(find_module("dummy"), create=True))
print(hex(prog.symbol("dummy_xmit").address))'
big_awk '$3 == "dummy_xmit" { print "0x" $1 }' /proc/kallsyms >reloaded.kallsyms

# Something for each kind of helper to find.
allow_bpf_names
ip link set lo up
mkdir /tmp/cgroup
mount -t cgroup2 none /tmp/cgroup
mkdir -p /tmp/cgroup/outer/inner
echo >/sys/module/kxt_stall/parameters/sleep &
hung=$!
bpfhold plain >/tmp/loaded 7</kmapx/kxt_stall.ko &
sleeper=$!
nc -l -p 7777 &
listener=$!
await grep -q kxt_stall_sleep /proc/$hung/stack
await grep -q -e pause -e poll /proc/$sleeper/stack
await grep -q accept /proc/$listener/stack
echo 'the guest is ready' >/dev/kmsg
echo $hung $sleeper $listener >pids
cat /proc/$hung/stack >hung.stack
cat /proc/modules >modules

attempt live python3 -m drgn -k /kmapx/ask_helpers.py $hung $sleeper $listener
kmapx-elf --types --no-modules -o /tmp/vmlinux.syms
attempt given python3 -m drgn -k -s /tmp/vmlinux.syms -e 'print(prog["init_task"].comm.string_().decode())'
rm /tmp/vmlinux.syms

load_capture_kernel
echo c >/proc/sysrq-trigger
fail "the kernel has not crashed"
