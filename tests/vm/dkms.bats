#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The README's installation with dkms, from a fresh clone, and its commands.

load guest

setup_file() {
	boot dkms
}

@test "dkms installs kmapx, and no placeholder" {
	run -1 grep placeholder ../dkms.log
	grep -q "^kmapx/.*, $RELEASE, .*: installed" ../installed/status
	equal "kmapx $(<version)" "$(kmapx --version)"
	grep -q ' kmapx_view_create kmapx func elf$' symbols
}

@test "the README's commands work with that module" {
	grep -q '^kmapx 0x' readme.out
	grep -q ' vfs_read+0x0/' readme.out
	eu-elflint --gnu-ld -d vmlinux.syms
	contains "$(readelf -SW vmlinux.syms)" .debug_frame
	if has_config DEBUG_INFO_BTF; then
		equal "$(gdb-multiarch -nx -batch -ex 'whatis jiffies' vmlinux.syms)$(<readme.err)" "type = volatile unsigned long"
	else
		equal "$(cut -d : -f 1,2 readme.err)" "kmapx-elf: no types"
	fi
}
