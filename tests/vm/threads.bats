#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# bats file_tags=amd64-6_1
# The library under ThreadSanitizer.

load guest

setup_file() {
	guest_fetch
	guest_make "$ARCH-tsan" CFLAGS="-O1 -g -fsanitize=thread" LDFLAGS=-static-libtsan "build/vm/$ARCH-tsan/guest/threads"
	GUEST_THREADS=multi boot threads "$TOP/build/vm/$ARCH-tsan/guest/threads"
}

@test "four threads share a source and its snapshots without a race" {
	succeeded threads
	contains "$(nm "$TOP/build/vm/$ARCH-tsan/guest/threads")" __tsan_read8
	equal "$(<threads.err)" ""
	equal "$(awk '$1 + 0 >= 5' threads.out | wc -l)" 4
}
