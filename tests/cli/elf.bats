#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kmapx-elf, read by elflint, readelf and gdb.

load cli

# names ADDRESS...: what gdb calls them in the small snapshot's ELF.
names() {
	kmapx-elf --from "${FROM:-$SMALL}" -o elf
	gdb_symbols elf "$@" | paste -sd ,
}

@test "the file has the snapshot's machine, byte order and word size" {
	check() {
		edited "s/arch=s390x/arch=$1/; s/endian=big bits=64/endian=$2 bits=$3/; s/0x000003ff8/0x000000008/g"
		kmapx-elf --from edited >elf
		eu-elflint --gnu-ld -d elf
		header=$(readelf -h elf)
		contains "$header" "ELF$3"
		contains "$header" "$2 endian"
		contains "$header" "$4"
		contains "$(readelf -n elf)" 00112233445566778899aabbccddeeff00112233
		equal "$(gdb_symbols elf 0x80100044)" "last_function + 4"
	}
	check s390x big 64 S/390
	check x86_64 little 64 X86-64
	check aarch64 little 64 AArch64
	check ppc64le little 64 PowerPC64
	check riscv64 little 64 RISC-V
	check armv7l little 32 ARM
	check ppc big 32 PowerPC
}

@test "an unknown architecture is refused by name" {
	edited s/arch=s390x/arch=pdp11/
	refused "arch 'pdp11'" kmapx-elf --from edited
}

@test "code before _stext and at low addresses is named; per-CPU values are not" {
	equal "$(names 0x80 0x100 0)" "iplstart,iplstart + 128,none"
	contains "$(elf_symbols elf)" "0x100 0x8 OBJECT ABS counter"
}

@test "interleaved and touching regions keep their owners" {
	equal "$(names 0x3ff80002fff 0x3ff80003000 0x3ff80002080)" "first_tail + 15,twin,f@plt"
	contains "$(gdb-multiarch -nx -batch -ex 'info symbol 0x3ff80003000' elf)" .text.middle
}

@test "a label, a big array, padding and a hole each get the right answer" {
	equal "$(names 0x3ff80003100 0x3ff8002ffff 0x3ff80030000 0x3ff80003040 0x3ff80100200 0x7ff80000000)" \
		"none,array + 131071,none,none,none,none"
	contains "$(elf_symbols elf)" "0x3ff80003100 0x0 NOTYPE ABS label"
}

@test "a function wins over the labels and prefixes around it" {
	equal "$(names 0x1020 0x1028 0x1030 0x1043 0x1044)" "f,f + 8,f + 16,f + 35,none"
	equal "$(addr2line -fe elf 0x1020 0x1030 | paste -sd ,)" "f,??:?,f,??:?"
}

@test "duplicate names are all there, and freed ones are not" {
	equal "$(names 0x3ff80002100 0x3ff80002200 0x3ff80003000 0x5000)" twin,twin,twin,none
	run -1 grep start_kernel elf
}

@test "modules and symbols are enough, without regions" {
	sed '/^# kmapx regions/,/^# kmapx symbols/{/^# kmapx symbols/!d}' "$SMALL" >two
	equal "$(FROM=two names 0x1024 0x3ff80003004 0x3ff80010004 0x3ff80003040)" "f + 4,twin + 4,array + 4,none"
	eu-elflint --gnu-ld -d elf
}

@test "more than 65,279 sections" {
	awk 'function head(name, columns) { print "# kmapx " name " 1 generation=1 rows=66000 arch=x86_64\n# " columns }
		BEGIN {
			head("regions", "owner kind start size")
			for (i = 1; i <= 66000; i++) printf "m%d text 0x%x000 0x100\n", i, i
			head("symbols", "address size type name owner kind basis")
			for (i = 1; i <= 66000; i++) printf "0x%x000 0x10 t f%d m%d func elf\n", i, i, i
		}' >many
	kmapx-elf --from many -o elf
	contains "$(eu-readelf -h elf)" "(66007 in [0].sh_size)"
	equal "$(eu-readelf -s elf | awk '$8 ~ /^f(1|65521|66000)$/ { print $7 }' | xargs)" "1 65521 66000"
	contains "$(eu-readelf -S elf | grep -F '[65521]')" .text.m65521
}

@test "with no option the file has unwind tables and types, and each option still adds only its own" {
	full=$FIXTURES/v1/s390x-6.12.tar.zst
	for case in ":.debug_frame .debug_info" --symbols-only: --types:.debug_info --unwind:.debug_frame \
		"--no-modules:.debug_frame .debug_info" --no-refine:.debug_frame; do
		option=${case%:*}
		run -0 kmapx-elf --from "$full" ${option:+"$option"} -o elf
		readelf -SW elf >sections
		grep -F .symtab sections
		equal "$option:$(grep -Eo '\.debug_(frame|info)' sections | sort | xargs)$output" "$case"
	done
	kmapx-elf --from "$full" >elf
	eu-elflint --gnu-ld -d elf
	equal "$(gdb-multiarch -nx -batch -ex 'whatis jiffies' elf)" "type = volatile unsigned long"
	run -2 kmapx-elf --from "$full" --symbols-only --types -o elf
}

@test "what the source lacks takes one line, and costs no symbol" {
	run -0 kmapx-elf --from "$SMALL" -o elf
	equal "${#lines[@]}" 1
	contains "$output" "no unwind tables or types"
	run -0 kmapx-elf --from "$SMALL" --symbols-only -o plain
	equal "$output" ""
	same <(elf_symbols plain) <(elf_symbols elf)
}
