#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The tables under lockdown.

load guest

setup_file() {
	boot lockdown
}

@test "every file opens under both lockdown modes" {
	for mode in integrity confidentiality; do
		grep -qF "[$mode]" $mode.mode
		equal "$(grep -c '^# kmapx ' $mode.titles)" 5
	done
}
