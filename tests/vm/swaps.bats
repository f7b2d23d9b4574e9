#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Lines that were logged just after a load and just before an unload. clocks.bats has more forms.

load swaps

export SWAP_LINES=8

setup_file() {
	boot swaps
}

@test "a saved file has the boot's date, its time zone, ftrace's clock, and that clock's lead" {
	has_true_boot_date saved.local
	equal "$(title utc_offset saved.local)" -18000:-18000
	equal "$(history_key trace_clocks saved.local)" local
	has_true_lead
}

@test "each line gets only its own module's name, from dmesg and from ftrace" {
	named exact saved.local dmesg.busybox
	named "$(rule_for_local)" saved.local trace.local
}
