# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the bats files that judge the dumps of a guest that crashes.

# crash_guest SCRIPT FILE...: runs a script that crashes its guest, with each FILE in /kmapx. $OUT,
# which must exist, gets what the capture kernel has left in /out.
crash_guest() {
	local dir=$BATS_FILE_TMPDIR
	cp "$(kernel_image)" "$dir/vmlinuz"
	guest_initramfs "$VM/guest/$1.sh" "$dir" "$dir/vmlinuz" "$VM/guest/kdump-lib.sh" "${@:2}"
	GUEST_CMDLINE=crashkernel=640M guest_boot "$dir" "$OUT/console.log"
	tar -xf "$dir/results" -C "$OUT" --no-same-owner
}

# Sets VMLINUX, and OUT to the folder with the dumps. The files of a job share one crash.
boot_kdump() {
	export OUT=$JOB_OUT
	use_vmlinux
	[[ ! -e $BATS_SUITE_TMPDIR/dumped ]] || return 0
	rig_prepare "$KERNEL"
	extra_fetch kdump trixie kexec-tools makedumpfile
	rm -rf "$OUT"
	mkdir -p "$OUT"
	crash_guest kdump
	[[ -s $OUT/log ]] || die "no dump: $(tail -n 40 "$OUT/console.log")"
	touch "$BATS_SUITE_TMPDIR/dumped"
}
