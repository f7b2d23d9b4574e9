#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# "kmapx keep" where nothing goes wrong. keep-trouble.bats and crash.bats have the rest.

load guest

setup_file() {
	boot keep
}

@test "it keeps one file of at most 8 MB, for root alone and named after the boot, and says nothing" {
	equal "$(<modes)" "700 kept
600 kept/000001-$(tr -d - <boot_id).tar.zst"
	(($(cat kept/* | wc -c) <= 8000000))
	equal "$(<keep.err)" ""
}

@test "a load makes it write again, and the last file names the module that came and went" {
	contains "$(kmapx watch --from running.tar.zst)" "load   kxt_spin_a "
	run -1 kmapx lookup --from kept --boot 0 "$(<exit.address)"
	[[ $output =~ was\ (kxt_a_exit|cleanup_module|__pfx_[a-z_]+)\+0x0/.*\ in\ kxt_spin_a,\ unloaded ]]
}

@test "only the file of a keeper that was stopped tells of a clean end" {
	equal "$(tar -tf running.tar.zst | grep -c still-running) $(tar -tf kept/* | grep -c still-running)" "1 0"
}
