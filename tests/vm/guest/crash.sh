# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# With the unit running: modules come and go, kmapx is reloaded, and a module crashes the kernel.

# shellcheck source=/dev/null
. /kmapx/crash-lib.sh
await is_current
systemctl show -p ActiveState,NRestarts kmapx >unit
load kxt_crash

# The sleeps keep events apart by more than the journal's whole seconds.
load kxt_spin_a
kallsyms_address kxt_a_hot >gone.address
sleep 3
say "early $(cat gone.address)"
sleep 3
rmmod kxt_spin_a
await is_current

# An upgrade, during which one module comes and another goes.
load kxt_spin_b
kallsyms_address kxt_b_hot >gap.address
await is_current
# The unit sees that nothing changes in this time, though it writes nothing.
sleep 6
say "before the upgrade $(cat gap.address)"
sleep 3
await rmmod kmapx
load kxt_spin_c
rmmod kxt_spin_b
modprobe kmapx
await is_current
attempt live kmapx lookup --at "$(dmesg | sed -n 's/^\[ *\([0-9.]*\)\] kxt says early.*/\1/p')" "$(cat gone.address)"

load kxt_fixture
kallsyms_address kxt_cold >last.address
rmmod kxt_fixture
await is_current

# What the unit costs while nothing happens.
keeper=$(systemctl show --value -p MainPID kmapx)
await sh -c "! grep -qsx 'PPid:.$keeper' /proc/[0-9]*/status"
# It may rest for five seconds after a write, and then looks once more.
sleep 6
grep ctxt "/proc/$keeper/status" >idle.before
mkdir -p /tmp/tree/busybox /tmp/tree/dev /tmp/tree/proc /tmp/tree/sys /tmp/tree/usr
cp -r /boot /kmapx/systemd-init /tmp/tree
cp /busybox/busybox /tmp/tree/busybox
(cd /tmp/tree && find . | cpio -o -H newc >/tmp/capture)
/usr/sbin/kexec -p /kmapx/vmlinuz --initrd /tmp/capture \
	--append "console=ttyS0 rdinit=/systemd-init nr_cpus=1 reset_devices irqpoll no_timer_check quiet"
grep -E 'ctxt|VmRSS' "/proc/$keeper/status" >idle.after
stat -c '%a %U %n' /var/lib/kmapx /var/lib/kmapx/* >modes

cat /proc/sys/kernel/random/boot_id >boot_id
cat /proc/modules >modules
journalctl --sync
sync
echo 1 >/proc/sys/kernel/panic_on_oops
taskset 2 sh -c "echo \$\$ >crashed.pid; sync; echo $(cat last.address) >/sys/module/kxt_crash/parameters/read"
