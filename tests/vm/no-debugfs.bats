#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A kernel that was booted with debugfs=off.

load guest

setup_file() {
	boot no-debugfs
}

@test "with debugfs=off the load fails with advice, and procfs=1 works" {
	failed plain
	grep -q 'kmapx: debugfs is not available.*procfs=1' dmesg
	succeeded procfs
}
