#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The core's sizes on a kernel that was booted with cfi=fineibt.

load guest
load sizes

setup_file() {
	use_vmlinux
	boot snapshot.fineibt
}

@test "the functions' sizes hold once FineIBT has rewritten each one's prefix" {
	grep -q 'Using FineIBT' ../dmesg
	meets_target "$(score snapshot)"
}
