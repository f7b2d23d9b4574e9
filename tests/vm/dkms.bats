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
	head -n 60 printed
	grep -q '^kmapx  *0x' printed
	grep -q ' vfs_read+0x10/' printed
	said=$(sed '1,/^\$ sudo kmapx-elf/d' printed)
	eu-elflint --gnu-ld -d vmlinux.syms
	contains "$(readelf -SW vmlinux.syms)" .debug_frame
	if has_config DEBUG_INFO_BTF; then
		equal "$(gdb-multiarch -nx -batch -ex 'whatis jiffies' vmlinux.syms)$said" "type = volatile unsigned long"
	else
		equal "$(cut -d : -f 1,2 <<<"$said")" "kmapx-elf: no types"
	fi
}

# bats test_tags=amd64-6_1,amd64-7_3
@test "they print what the README shows" {
	has_shape <(readme_block 'sudo kmapx modules') printed
}
