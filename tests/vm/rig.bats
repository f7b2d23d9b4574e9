#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A rig that can't fail proves nothing.

load guest

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# run_script TEXT
run_script() {
	echo "$1" >script
	run -1 "$VM/rig" run "$KERNEL" script out
}

@test "a script that fails, a warning in the log and a silent guest each fail the run" {
	run_script 'false; true'
	contains "$output" "the script failed"
	run_script 'echo "<7>WARNING: planted" >/dev/kmsg'
	contains "$output" "log has a warning"
	run_script 'poweroff -f'
	contains "$output" "without a verdict"
}

@test "a config that can't be read is an error, so that no test is skipped for an option that the kernel has" {
	kernel_fetch
	unset RELEASE
	run -0 has_config MODULES
	run -1 has_config NO_SUCH_OPTION
	equal "$output" ""
	skips() {
		has_config MODULES || echo skipped
	}
	echo missing >release
	KERNEL_DIR=$PWD run -1 skips
	contains "$output" "can't read the kernel's config"
}

@test "only a QEMU that dies before init is tried again, and the rig says so" {
	unset RIG_PROGRESS_FD
	GUEST_QEMU_ARGS=-no-such-option run_script true
	equal "$(grep -c 'before init started, so it is tried again' <<<"$output")" 2
	run_script 'echo c >/proc/sysrq-trigger'
	contains "$output" "without a verdict"
	[[ $output != *"tried again"* ]]
}
