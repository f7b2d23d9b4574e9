# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# gdb on /proc/kcore with the file that kmapx-elf writes with no option, where KVM is protected.

# shellcheck source=tests/vm/guest/hypervisor-lib.sh
. /kmapx/hypervisor-lib.sh
load kmapx
kmapx-elf >/tmp/vmlinux.syms
ask_gdb /tmp/vmlinux.syms 'print init_task.comm'
use_kmapx_gdb
read_hypervisor opened 'print init_task.comm' kmapx gdb --
read_hypervisor unguarded 'print init_task.comm' kmapx gdb -- -iex 'mem 0 0xffffffffffffffff ro'
