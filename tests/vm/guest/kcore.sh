# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Makes the ELF files for debuggers, and uses them on the live kernel.

# ask_hooked NAME FILE: gdb as it is once kmapx is installed.
ask_hooked() {
	attempt "$1" gdb -nx -batch -ix /kmapx/gdb/kmapx_hook.py -ex 'print (int)panic_on_oops' \
		-ex 'print (char)in_exit' -ex kmapx-modules "$2" /proc/kcore
}

# ask_kmapx_gdb NAME
ask_kmapx_gdb() {
	attempt "$1" kmapx gdb -- -nx -batch -ex 'print (int)panic_on_oops' -ex 'print init_task.comm' \
		-ex 'print/x (unsigned long)kxt_variable' \
		-ex kmapx-modules -ex kmapx-tasks -ex 'disassemble vfs_write' -ex 'quit 7'
}

jiffies() {
	sed -n 's/^jiffies: //p' /proc/timer_list | head -n 1
}

load kmapx
load_stock overlay nf_conntrack
load kxt_fixture
load kxt_stall
cat "$TABLES/snapshot" >snapshot
attempt full kmapx-elf --full -o full.syms
kmapx-elf --full >again.syms
kmapx-elf --module kxt-fixture >one.syms
kmapx-elf --no-modules --code >vmlinux

use_extra perf
attempt perf-test perf test -vv 'vmlinux symtab matches kallsyms'
if [ -e /opt/bin/gdb ]; then
	export PYTHONHOME=/opt
	use_extra gdb python3
	jiffies >jiffies.before
	attempt gdb gdb -nx -batch -ex 'print (unsigned long)jiffies_64' \
		-ex 'print ((struct task_struct *)&init_task)->comm' \
		-ex 'print/x (unsigned long)kxt_variable' -s full.syms -c /proc/kcore
	jiffies >jiffies.after
	kmapx-elf >/tmp/plain.syms
	echo 1 >/proc/sys/kernel/panic_on_oops
	ask_hooked hooked /tmp/plain.syms
	use_kmapx_gdb
	ask_kmapx_gdb opened
	kmapx save | sed "s/boot_id=[^ ]*/boot_id=$(cat /proc/sys/kernel/random/uuid)/" |
		kmapx-elf --symbols-only --from - >/tmp/rebooted.syms
	ask_hooked rebooted /tmp/rebooted.syms
	kmapx-elf --drgn -o drgn.syms
	attempt drgn python3 -m drgn -k --no-default-symbols -s drgn.syms -e '
task = Object(prog, "struct task_struct", address=prog.symbol("init_task").address)
print(task.comm.string_().decode(), hex(task.address_), sizeof(task))'

	kmapx breakpoint kxt_stall:in_exit >event
	perf record -o /tmp/watched -e "$(cat event)" -c 1 -a -- \
		sh -c 'for _ in 1 2 3; do echo 0 >/sys/module/kxt_stall/parameters/in_exit; done'
	kmapx-perf inject -i /tmp/watched -o /tmp/exact
	perf script -F ip,sym -i /tmp/exact >watchers
fi

attempt fits kmapx check full.syms
rmmod kxt_stall
[ ! -e /opt/bin/gdb ] || ask_hooked unloaded /tmp/plain.syms
attempt stale kmapx check full.syms
attempt still-fits kmapx check one.syms

if [ -e /opt/bin/gdb ]; then
	rmmod kmapx
	ask_kmapx_gdb opened-without
	load kmapx
fi

mount -t securityfs none /sys/kernel/security
echo confidentiality >/sys/kernel/security/lockdown
attempt closed kmapx-elf --code -o closed.syms
[ ! -e /opt/bin/gdb ] || ask_kmapx_gdb not-opened
attempt rest kmapx-elf --full --no-modules -o rest.syms
