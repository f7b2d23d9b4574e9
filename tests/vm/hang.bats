#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The README's commands for a dump, on the crash that it shows.

load guest
load kdump

setup_file() {
	export OUT=$JOB_OUT
	rig_prepare "$KERNEL"
	extra_fetch kdump trixie kexec-tools makedumpfile
	rm -rf "$OUT"
	mkdir -p "$OUT"
	crash_guest hang
	[[ -s $OUT/vmcore ]] || die "no dump: $(tail -n 40 "$OUT/console.log")"
}

@test "the README's commands for a dump print what it shows" {
	readme_block 'kmapx decode' >shown
	bash <(session_of <shown) >printed
	has_shape shown printed
}
