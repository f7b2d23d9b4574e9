# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Runs all that reads the core's text, with the module and then without, on an arm64
# kernel that has KVM. Where that is protected, one stray read ends the guest.

use_extra perf
cat /proc/kallsyms >kallsyms

# read_code with|without
read_code() {
	attempt "$1.elf" kmapx-elf --code --no-modules -o "$1.syms"
	kcoredump "$(address _stext)" "$(address __hyp_idmap_text_start)" >"$1.before"
	kcoredump "$(address __hyp_text_end)" "$(address _etext)" >"$1.after"
	grep -q kvm-arm.mode=protected /proc/cmdline || return 0
	# Without the module there are no events, and record has to be told to do without.
	attempt "$1.record" kmapx-perf record --force --buildid-dir "/out/$1.cache" -o "$1.data" \
		-a -e cpu-clock -- ls -R /sys/kernel
}

load kmapx
cat "$TABLES/symbols" >symbols
kmapx save >saved
read_code with

# The files of a module that knows nothing of KVM. Its snapshot is the one not to open.
sed '1s/ protected_kvm=.//' "$TABLES/modules" >/tmp/modules
mount -t tmpfs none "$TABLES"
cp /tmp/modules "$TABLES"
echo opened >"$TABLES/snapshot"
attempt old kmapx lookup vfs_read
umount "$TABLES"

rmmod kmapx
read_code without
