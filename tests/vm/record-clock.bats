#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The clock that "kmapx-perf record" chooses where perf's own is unstable, and where a history ends.
# modes.bats has the stable clock.

load guest
load perf

setup_file() {
	boot record-clock
	write_truth
}

@test "on an unstable clock, record chooses the monotonic one" {
	grep -q 'Marking TSC unstable' ../dmesg
	equal "$(clock_of chosen.data)" 1
	exact chosen chosen
}

@test "a clock that the user has chosen stays, and an event that can't take one gets none" {
	equal "$(clock_of declined.data)" default
	exact declined declined
	succeeded given
	equal "$(clock_of given.data)" 1
	succeeded other
	equal "$(clock_of other.data)" 4
	contains "$(<traced.out)" " record -T -o traced.data -e intel_pt//k -- true"
}

@test "a recording in the pipe format that ends later than now is refused, stored or piped" {
	failed stored "the history ends too early"
	failed replayed "the history ends too early"
	[[ ! -e stored.data && ! -e replayed.data ]]
}

@test "a recording that perf pipes into inject as it runs is exact" {
	exact live live
}
