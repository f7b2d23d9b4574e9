# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Asks gdb, drgn and kmapx about variables, and saves what /proc says of the same things.
# Then does without a debug package again, but with the reduced file in its standard place.

load_stock overlay nf_conntrack
attempt unloaded kmapx-elf --types --no-modules -o /tmp/unloaded.syms
load misfit
cat "$TABLES/symbols" >misfit.symbols
cat "$TABLES/declarations.gz" >misfit.declarations
attempt misfit-check kmapx check
rmmod kmapx
load kmapx
cat "$TABLES/snapshot" >snapshot
attempt check kmapx check
attempt types kmapx-elf --types -o types.syms
attempt members kmapx lookup --members init_task+0 "$(kmapx lookup init_uts_ns | cut -d ' ' -f 1)"

# Whatever starts after this changes the lists that are compared.
ask_debuggers() {
	local sleeper in_module code
	export PYTHONHOME=/opt
	use_extra gdb python3
	load kxt_stall
	echo >/sys/module/kxt_stall/parameters/sleep &
	in_module=$!
	await grep -q kxt_stall_sleep /proc/$in_module/stack
	cat /proc/$in_module/stack >module.stack
	kmapx-elf --drgn -o /tmp/core.syms
	kmapx-elf --drgn --module kxt_stall -o /tmp/stall.syms
	kmapx-elf --drgn --module nf_conntrack -o /tmp/module.syms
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

	mkdir proc
	echo $sleeper >proc/sleeper
	printf '%s\n' /proc/[0-9]*/task/* | sed 's|.*/||' >proc/tasks.before
	attempt drgn python3 -m drgn -k --no-default-symbols -s /tmp/core.syms -s /tmp/module.syms \
		-s /tmp/stall.syms /kmapx/ask_drgn.py answers $sleeper $in_module
	# shellcheck disable=SC2016 # gdb's function
	attempt gdb gdb -nx -batch -x /kmapx/kmapx_gdb.py -ex 'print init_task.comm' \
		-ex 'print nf_conntrack_max' -ex 'print $kmapx_per_cpu(runqueues, 1).idle->comm' \
		-ex 'python for name in "tasks", "modules", "log": print(gdb.execute("kmapx-" + name, to_string=True), end="", file=open("gdb." + name, "w"))' \
		-s types.syms -c /proc/kcore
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
}

# watch NAME COMMAND ARGUMENT...: the functions that write the variable while the command runs.
watch() {
	local name="$1" command="$2"
	shift 2
	kmapx breakpoint "$@" >"$name.event"
	perf record -o /tmp/watched -e "$(cat "$name.event")" -c 1 -a -- sh -c "$command"
	perf script -F cpu,ip,sym -i /tmp/watched >"$name.writers"
}

if [ -e /opt/bin/gdb ]; then
	ask_debuggers
	use_extra perf
	watch swappiness "for n in 1 2 3; do echo \$n >/proc/sys/vm/swappiness; done" vm_swappiness
	watch hostname 'hostname kmapx' 'init_uts_ns.name.nodename[2]'
	watch forks 'taskset 1 sh -c "(:); (:)"; taskset 2 sh -c "(:); (:)"' --cpu 1 process_counts
	attempt no-cpu kmapx breakpoint process_counts
	attempt no-member kmapx breakpoint init_task.nothing
	attempt past-end kmapx breakpoint 'init_task.comm[16]'
fi

if [ -e /kmapx/vmlinux.btf-with-variables ]; then
	mount --bind /kmapx/vmlinux.btf-with-variables /sys/kernel/btf/vmlinux
	# Reloading outdates the index that the commands have kept.
	rmmod kmapx
	load kmapx
	kmapx symbols --raw >btf.symbols
	kmapx-elf --types --no-modules -o btf.syms
	umount /sys/kernel/btf/vmlinux
fi

mkdir -p /tmp/lib/debug/kmapx
cp /kmapx/*.debug /tmp/lib/debug/kmapx
mount -t overlay -o lowerdir=/tmp/lib:/usr/lib none /usr/lib
kmapx symbols --raw >fleet.symbols
attempt fleet kmapx-elf --types -o fleet.syms
lookup --live "$(kmapx lookup vm_swappiness | cut -d ' ' -f 1)" >fleet.library
if [ -e /opt/bin/gdb ]; then
	kmapx-perf record --buildid-dir /out/fleet.cache -o /tmp/recorded -a -e cpu-clock -- ls -R /sys/kernel >/dev/null
fi
