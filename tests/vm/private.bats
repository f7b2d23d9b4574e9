#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A kernel that changes a private layout costs precision. An oops would fail the guest.

load guest

setup_file() {
	boot private
}

# sections FLAW: the names that the fixture's rows have, without s390's own two.
sections() {
	awk 'NF == 5 && $2 ~ /^\./ && $5 == "gap" { print $2 }' "flaw.$1" | sort | xargs
}

@test "made-up section attributes of the known layout are believed" {
	equal "$(sections none)" ".first .second"
}

@test "with a wild pointer at any step, a module has no sections, and keeps its regions and symbols" {
	for flaw in group group-name other-group list entry entry-name address; do
		equal "$flaw: $(sections $flaw)" "$flaw: "
		grep -q '^kxt_sections 0x[0-9a-f]* - - ' flaw.$flaw
		grep -q '^kxt_sections text ' flaw.$flaw
		grep -q ' set_flaw kxt_sections func elf$' flaw.$flaw
	done
	equal "$(grep -c 'kmapx: .*sections in an unknown way' dmesg)" 7
}

@test "check gives the unknown layout as the cause" {
	grep '^problem sysfs .* lack the sections of kxt_sections, because this kernel keeps them in a way' check.out
}

@test "a kallsyms that is no seq_file is refused, and the modules table still opens" {
	failed symbols "Operation not supported"
	equal "$(grep -c 'kmapx: .*symbols in an unknown way' dmesg)" 1
	grep -q '^kxt_kallsyms 0x' modules.out
}

@test "the commands then say why, and work without it" {
	for name in lookup save elf; do
		succeeded $name
		contains "$(<$name.err)" "cannot read this kernel's own symbols"
	done
	contains "$(<lookup.out)" "$(awk '$4 == "vfs_read" { print $1 }' real.symbols) vfs_read+0x0/"
	equal "$(title bounds_only save.out)" "$(has_config DEBUG_INFO_BTF || echo 1)"
	run -1 grep '^# kmapx history ' save.out
}

# The outside truth is in "the symbols are kallsyms's" of tables.bats.
@test "against itself: a kallsyms that the kernel may read gives the same symbols as ever" {
	same <(awk '$5 == "vmlinux"' real.symbols) <(awk '$5 == "vmlinux"' iter.symbols)
}

@test "freed memory between _einittext and _stext is not taken for text" {
	equal "$(grep '^vmlinux text ' init-first)" "vmlinux text 0xffffffffffff4000 0x1000"
	grep -q ' 0x1000 T schedule vmlinux func gap$' init-first
}

# slots LAYOUT: "offset size name" for each stub, from the start of that made-up PLT.
slots() {
	bigawk -v table="kxt_$1_plt" 'NR == FNR { if ($4 == table) start = num($1); next }
		$6 == "stub" { print num($1) - start, num($2), $4 }' "plt.$1" "plt.$1" | paste -sd ,
}

# bats test_tags=s390x
@test "s390's PLT slots are named whether they have 20 bytes or 22, and others are not" {
	equal "$(slots short)" "20 20 kxt_first@plt,40 20 kxt_second@plt"
	equal "$(slots long)" "22 22 kxt_first@plt,44 22 kxt_second@plt"
	grep -q kxt_unknown_plt plt.unknown
	equal "$(slots unknown)" ""
}
