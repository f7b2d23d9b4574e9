#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later

load debug

setup_file() {
	# It ends with the steps of vm/guest/lifecycle.sh.
	boot_debug faults
}

@test "each allocation in kmapx's init and in each open can fail cleanly, and the next read works" {
	for name in load modules events snapshot; do
		succeeded starve.$name
		read -r tried failed <starve.$name.out
		((tried >= failed && failed >= 2))
	done
	kmapx check --from after-starving
}

@test "no allocation of kmapx's fails another module's load" {
	succeeded starve.churn
	read -r tried failed <starve.churn.out
	((tried > 10 && failed == 0))
}

@test "a forced unload leaves an open file whole, and is logged" {
	grep -q ' kxt_exported kxt_fixture ' forced
	kmapx check --from forced
	grep -A 1 '^unload ' forced.events | grep -q '^kxt_fixture '
}

@test "a module that hangs in its init or exit, or fails its init, is seen as it is" {
	grep -q '^kxt_stall .* loading ' loading
	grep -q '^kxt_stall .* unloading ' unloading
	run -1 grep kxt_stall after-failure
}

@test "1,000 open files and a stalled events reader reach the bound, and then are refused" {
	read -r opened _ <hoarded
	((opened > 100 && opened < 1000))
	kmapx check --from after-hoarding
}

@test "nothing has leaked, and lockdep was on to the end" {
	no_leaks
}
