#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The cache of rows under memory pressure.

load guest

setup_file() {
	boot reclaim
}

@test "reclaim is told of every symbol that is cached" {
	contains "$(head -n 1 shrinker)" " cache items $(table symbols before | wc -l) "
}

@test "the memory is given back, and the small tables don't take it again" {
	gave_back before full dropped
}

@test "light pressure that goes on is enough" {
	gave_back before refilled pressed
}

# The outside truth is in "the symbols are kallsyms's" of tables.bats.
@test "against itself: the generation stays, when the rows go and when they are made again" {
	equal "$(title generation polled)" "$(title generation before)"
	equal "$(title revision polled)" "$(title revision before)"
	cmp before after
}

# Only s390's rule is put off by a kprobe.
# bats test_tags=s390x
@test "it moves, in every table, if they come out differently" {
	run -1 cmp -s <(table symbols unprobed) <(table symbols probed)
	(($(title generation probed) > $(title generation unprobed)))
	(($(title revision probed) > $(title revision unprobed)))
	equal "$(title generation probed.modules)" "$(title generation probed)"
	kmapx check --from probed
}
