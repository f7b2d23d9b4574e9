# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the bats files that judge the dumps of guest/kdump.sh.

# Sets VMLINUX, and OUT to the folder with the dumps. The files of a job share one crash.
boot_kdump() {
	local dir=$BATS_FILE_TMPDIR
	export OUT=$JOB_OUT
	use_vmlinux
	[[ ! -e $BATS_SUITE_TMPDIR/dumped ]] || return 0
	rig_prepare "$KERNEL"
	extra_fetch kdump trixie kexec-tools makedumpfile
	rm -rf "$OUT"
	mkdir -p "$OUT"
	cp "$(kernel_image)" "$dir/vmlinuz"
	guest_initramfs "$VM/guest/kdump.sh" "$dir" "$dir/vmlinuz"
	GUEST_CMDLINE=crashkernel=640M guest_boot "$dir" "$OUT/console.log"
	tar -xf "$dir/results" -C "$OUT" --no-same-owner
	[[ -s $OUT/log ]] || die "no dump: $(tail -n 40 "$OUT/console.log")"
	touch "$BATS_SUITE_TMPDIR/dumped"
}
