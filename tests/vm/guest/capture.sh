# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# In the capture kernel, which boots through sysinit.target as Debian's does: saves the dump.

# The unit's condition is tested once the units before it have started.
await sh -c 'systemctl show -p ConditionTimestampMonotonic kmapx | grep "=[1-9]" >capture.checked'
systemctl show -p ActiveState,ConditionResult kmapx >capture.unit
attempt capture-keep timeout 300 kmapx keep
makedumpfile -c -d 31 /proc/vmcore vmcore
makedumpfile -E -d 31 /proc/vmcore vmcore.elf
makedumpfile --dump-dmesg /proc/vmcore dmesg
sync
