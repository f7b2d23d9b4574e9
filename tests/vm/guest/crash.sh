# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# With the unit running: modules come and go, kmapx is reloaded, and a module crashes the kernel.

# shellcheck source=/dev/null
. /kmapx/crash-lib.sh
await is_current
systemctl show --value -p After kmapx >after

# Its folder is removed under it.
rm -r /var/lib/kmapx
await is_current

systemctl stop kmapx
systemctl show -p ActiveState,Result kmapx >stopped
cp "$(kept_file)" stopped.tar.zst
systemctl start kmapx
await is_running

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
cp /kmapx/bin/kmapx /tmp/kmapx
mv /tmp/kmapx /kmapx/bin/kmapx
touch /etc/systemd/system/kmapx.service
systemctl daemon-reload
systemctl try-restart kmapx
await is_running
await is_current
readlink "/proc/$(systemctl show --value -p MainPID kmapx)/exe" >upgraded
attempt live kmapx lookup --at "$(dmesg | sed -n 's/^\[ *\([0-9.]*\)\] kxt says early.*/\1/p')" "$(cat gone.address)"

load kxt_fixture
kallsyms_address kxt_cold >last.address
rmmod kxt_fixture
await is_current

# What the unit costs while nothing happens.
keeper=$(systemctl show --value -p MainPID kmapx)
# It looks once more after a write, and then polls with no timeout.
await grep -Eq '^7 [^ ]+ [^ ]+ 0x(ffffffff){1,2} ' "/proc/$keeper/syscall"
grep ctxt "/proc/$keeper/status" >idle.before
mkdir -p /tmp/tree/busybox /tmp/tree/dev /tmp/tree/proc /tmp/tree/sys /tmp/tree/usr /tmp/tree/kmapx/bin
cp -r /boot /tmp/tree
cp /kmapx/systemd-init /kmapx/lib.sh /kmapx/kmapx.service /kmapx/kmapx.ko /tmp/tree/kmapx
cp /kmapx/capture.sh /tmp/tree/kmapx/script
cp /kmapx/bin/kmapx /tmp/tree/kmapx/bin
cp /busybox/busybox /tmp/tree/busybox
(cd /tmp/tree && find . | cpio -o -H newc >/tmp/capture)
/usr/sbin/kexec -p /kmapx/vmlinuz --initrd /tmp/capture \
	--append "console=ttyS0 rdinit=/kmapx/systemd-init systemd.mask=ldconfig.service nr_cpus=1 reset_devices irqpoll no_timer_check quiet"
grep -E 'ctxt|VmRSS' "/proc/$keeper/status" >idle.after
stat -c '%a %U %n' /var/lib/kmapx /var/lib/kmapx/* >modes

systemctl show -p ActiveState,NRestarts kmapx >unit
cat /proc/sys/kernel/random/boot_id >boot_id
cat /proc/modules >modules
journalctl --sync
sync
echo 1 >/proc/sys/kernel/panic_on_oops
taskset 2 sh -c "echo \$\$ >crashed.pid; sync; echo $(cat last.address) >/sys/module/kxt_crash/parameters/read"
