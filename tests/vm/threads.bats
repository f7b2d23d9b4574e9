#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The library under ThreadSanitizer.

load guest

setup_file() {
	boot threads
}

@test "four threads share a source and its snapshots without a race" {
	succeeded threads
	contains "$(nm "$TOP/build/vm/$ARCH-tsan/guest/threads")" __tsan_read8
	equal "$(<threads.err)" ""
	equal "$(grep -cx enough threads.out)" 4
}
