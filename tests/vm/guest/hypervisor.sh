# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Runs all that reads the core's text, with the module and then without, on an arm64
# kernel whose KVM is protected. One stray read ends the guest.

# shellcheck source=tests/vm/guest/hypervisor-lib.sh
. /kmapx/hypervisor-lib.sh
use_extra perf

# record with|without
record() {
	attempt "$1.record" kmapx-perf record --buildid-dir "/out/$1.cache" -o "$1.data" \
		-a -e cpu-clock -- ls -R /sys/kernel/mm
}

load_stock loop nf_conntrack
load kmapx
cat "$TABLES/symbols" >symbols
kmapx save >saved
read_code with
record with

# With no option, it follows all the code that it may read, for the unwind tables.
kmapx-elf >/tmp/unwound.syms

# gdb takes long over a file with types, so hypervisor-gdb.sh has that.
kmapx-elf --symbols-only >/tmp/vmlinux.syms
ask_gdb /tmp/vmlinux.syms 'print (char *)&linux_banner'

# The files of a module that knows nothing of KVM. Its snapshot is the one not to open.
sed '1s/ protected_kvm=.//' "$TABLES/modules" >/tmp/modules
mount -t tmpfs none "$TABLES"
cp /tmp/modules "$TABLES"
echo opened >"$TABLES/snapshot"
attempt old kmapx lookup vfs_read
umount "$TABLES"

rmmod kmapx
attempt walked kmapx save
read_code without
record without
