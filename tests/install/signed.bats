#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A stock kernel under Secure Boot. OVMF's published test key, which its firmware
# trusts, signs both the kernel and the module.

load ../vm/guest

setup_file() {
	local dir=$BUILD/signed root
	rig_prepare "$KERNEL"
	tools_install "$SUITE" openssl ovmf sbsigntool
	root=$(tools_root "$SUITE")
	mkdir -p "$dir"
	cp "$BUILD/kmod/kmapx.ko" "$dir/signed.ko"
	cp "$root/usr/share/OVMF/OVMF_VARS_4M.snakeoil.fd" "$dir/variables"
	tools_run "$SUITE" sh -ec "cd '$dir'
		openssl rsa -in /usr/share/ovmf/PkKek-1-snakeoil.key -passin pass:snakeoil -out key
		sbsign --key key --cert /usr/share/ovmf/PkKek-1-snakeoil.pem --output kernel '$(kernel_image)'
		$HEADERS/scripts/sign-file sha256 key /usr/share/ovmf/PkKek-1-snakeoil.pem signed.ko"

	export OUT=$JOB_OUT
	GUEST_KERNEL=$dir/kernel GUEST_QEMU_ARGS="-M smm=on -global driver=cfi.pflash01,property=secure,value=on
		-drive if=pflash,format=raw,readonly=on,file=$root/usr/share/OVMF/OVMF_CODE_4M.secboot.fd
		-drive if=pflash,format=raw,file=$dir/variables" \
		"$VM/rig" run "$KERNEL" "$TOP/tests/install/signed.sh" "$OUT" "$dir/signed.ko"
}

@test "an unsigned module is refused, and kmapx check says how to enrol a key" {
	grep -q 'Secure boot enabled' dmesg
	failed unsigned "Key was rejected by service"
	grep -q '^note *signing .*mokutil --import' check-unsigned.out
}

@test "a signed one loads, and its tables open under the lockdown" {
	succeeded check-signed
	grep -q 'lockdown *integrity' check-signed.out
	grep -q '^ok *kallsyms' check-signed.out
}
