#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Full files, read on this machine, whatever the guest's is.

load guest

setup_file() {
	boot live
}

@test "the full file has at most 8 MB, and tar lists it" {
	succeeded full
	(($(wc -c <full.tar.zst) <= 8000000))
	equal "$(tar -tf full.tar.zst | head -n 2 | xargs)" "kmapx/contents kmapx/tables"
}

# The outside truth is in "500 or more structs have" of elf.bats.
@test "against itself: it gives the same ELF files here as the running kernel did there" {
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
