#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The core's sizes where the kernel has patched its thunks and returns away.

load guest
load sizes

setup_file() {
	use_vmlinux
	boot snapshot.mitigations
}

@test "the functions' sizes hold with mitigations=off" {
	grep -qw mitigations=off cmdline
	meets_target "$(score snapshot)"
}
