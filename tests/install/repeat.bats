#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later

load ../vm/guest

setup() {
	:
}

@test "make dkms-install and dkms-uninstall can be repeated, also after an install from git" {
	dkms_install dkms-install dkms-install dkms-uninstall dkms-uninstall
	equal "$(xargs <"$JOB_OUT/installed/made")" "dkms-install: 1 2 dkms-install: 1 2 dkms-uninstall: 0 0 dkms-uninstall: 0 0"
}
