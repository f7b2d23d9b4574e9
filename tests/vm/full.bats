#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# bats file_tags=amd64-5_10,amd64-6_12,amd64-7_3,s390x,arm64
# Full files, read on this machine, whatever the guest's is; and the running kernel's past.

load guest

setup_file() {
	kernel_fetch
	debug_fetch
	export VMLINUX
	boot full
}

@test "the full file has at most 8 MB, and tar lists it" {
	succeeded full
	(($(wc -c <full.tar.zst) <= 8000000))
	equal "$(tar -tf full.tar.zst | head -n 2 | xargs)" "kmapx/contents kmapx/tables"
}

@test "it gives the same ELF files here as the running kernel did there" {
	succeeded live
	kmapx-elf --from code.tar.zst --full | cmp - live.syms
	if has_config DEBUG_INFO_BTF; then
		kmapx-elf --from full.tar.zst --drgn | cmp - live.drgn
		kmapx-elf --from full.tar.zst --drgn --module kxt_fixture | cmp - module.drgn
	else
		run -1 kmapx-elf --from full.tar.zst --drgn -o none
		contains "$output" "no types: when full.tar.zst was saved, the kernel has no BTF"
	fi
}

@test "live, a module that has gone is a hint, and the log's timestamps tell before from after" {
	hint="0x$(<gone.address) unknown \(was kxt_a_hot\+0x0/0x[0-9a-f]+ in kxt_spin_a, unloaded at [0-9.]+\)"
	grep -Ex "$hint" gone.out
	equal "$(<gone.status)" 1
	succeeded decode
	cat decode.out
	sed -n 1p decode.out | grep -E 'starts at [0-9a-f]+ \((kxt_crash_init|init_module)\+0x0/0x[0-9a-f]+ \[kxt_crash\]\)$'
	sed -n 2p decode.out | grep -E 'says 0x[0-9a-f]+ \(kxt_a_hot\+0x0/0x[0-9a-f]+ \[kxt_spin_a\]\)$'
	sed -n 3p decode.out | grep -E 'says 0x[0-9a-f]+ \(unknown, was kxt_a_hot\+0x0/0x[0-9a-f]+ \[kxt_spin_a\], unloaded at'
	equal "$(sed 's/ [0-9]*$//' library.out | paste -sd ,)" "was kxt_a_hot kxt_spin_a,0 kxt_a_hot kxt_spin_a"
}

@test "no unwind rule differs from the compiler's, and under 1% of instructions lack one" {
	[[ $ARCH != amd64 ]] || skip "its rules are the kernel's own"
	run -0 "$TOP/build/rules" code.tar.zst "$VMLINUX"
	read -r same different missing _ <<<"${lines[-1]}"
	((same > 1000000 && different == 0 && missing * 100 < same))
}
