#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later

load debug

setup_file() {
	boot_debug churn
}

@test "10,000 loads and unloads all succeed" {
	succeeded churn.fixture
	succeeded churn.small
	equal "$(cat churn.{fixture,small}.out | wc -l)" 10000
}

@test "meanwhile, readers that take a byte at a time, seek, stall and get killed see nothing torn" {
	for how in bytes seek stall killed; do
		succeeded reader.$how
		(($(<reader.$how.out) > 20))
	done
}

@test "kmapx comes and goes 200 times during the churn" {
	[[ ! -e churn.failed ]]
	(($(wc -l <churn.beside) > 100))
	equal "$(grep -c 'is whole' reloaded)" 10
}

@test "nothing has leaked, and lockdep was on to the end" {
	no_leaks
}
