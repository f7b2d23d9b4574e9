#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# bats file_tags=amd64-6_1,amd64-7_3,s390x-6_1,amd64-6_12-cachyos,amd64-6_12-ubuntu24

load guest

@test "dkms installs kmapx from a fresh clone, and that module works in a guest" {
	run -0 dkms_install
	[[ $output != *placeholder* ]]
	RELEASE=$(<"$KERNEL_DIR/release")
	grep -q "^kmapx/.*, $RELEASE, .*: installed" "$BUILD/dkms/status"

	readme_block 'cat /sys/kernel' >"$BUILD/dkms/readme"
	boot dkms "$BUILD/dkms/dkms-built.ko" "$BUILD/dkms/readme"
	grep -q '^kmapx 0x' "$OUT/readme.out"
	grep -q ' vfs_read+0x0/' "$OUT/readme.out"
	eu-elflint --gnu-ld -d "$OUT/vmlinux.syms"
	contains "$(readelf -SW "$OUT/vmlinux.syms")" .debug_frame
	if has_config DEBUG_INFO_BTF; then
		equal "$(gdb-multiarch -nx -batch -ex 'whatis jiffies' "$OUT/vmlinux.syms")$(<"$OUT/readme.err")" "type = volatile unsigned long"
	else
		equal "$(cut -d : -f 1,2 "$OUT/readme.err")" "kmapx-elf: no types"
	fi
	equal "kmapx $(<"$OUT/version")" "$(kmapx --version)"
	grep -q ' kmapx_view_create kmapx func elf$' "$OUT/symbols"
}

setup() {
	:
}
