# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Asks for variables' sizes and types without the module, with one that doesn't fit, and with the
# right one. Then does so again with the reduced vmlinux in its standard place.

load_stock overlay nf_conntrack
attempt unloaded kmapx-elf --types --no-modules -o unloaded.syms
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
if [ "$(uname -m)" = x86_64 ]; then
	use_extra perf
	kmapx-perf record --buildid-dir /out/fleet.cache -o /tmp/recorded -a -e cpu-clock -- ls -R /sys/kernel >/dev/null
fi
