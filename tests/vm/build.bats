#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# bats file_tags=amd64-6_1

load guest

setup() {
	:
}

@test "the module compiles for a 32-bit architecture that has no extent rules" {
	kernel_select "$(kernel_list build)"
	kernel_build
	contains "$(readelf -h "$BUILD/kmod/kmapx.ko")" ELF32
}
