#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Machines whose name doesn't tell their byte order, or their word size.

load cli
load recordings

# board ARCH PREFIX: a folder with no more than its machine's name. PREFIX starts each address.
board() {
	rm -rf board .debug
	mkdir -p board/proc/sys/kernel board/sys/kernel board/sys/module/jug/notes
	printf "${2}%s\n" '80001000 T _stext' '80001000 T kiln_fire' '80400000 T _etext' >board/proc/kallsyms
	echo "jug 4096 0 - Live 0x${2}c0000000" >board/proc/modules
	echo "$1" >board/proc/sys/kernel/arch
	START=0x${2}80001000
}

# record_in ORDER
record_in() {
	printf '%s\n' "mmap $START 0x3ff000 $START [kernel.kallsyms]_stext" "sample 5000 ${START%0}8" | "$TOP/build/fakeperf" "$1" >in.data
}

@test "a recording settles the byte order of a MIPS folder, and of a file that was saved from it" {
	for pair in mips: mips64:ffffffff; do
		board "${pair%:*}" "${pair#*:}"
		kmapx save --from board -o table
		equal "$(title endian table)" -
		sed 's/endian=-/endian=big/' table >earlier
		for order in little big; do
			record_in $order
			for from in board table earlier "board/proc/kallsyms --arch ${pair%:*}"; do
				rm -rf .debug
				# shellcheck disable=SC2086 # perhaps with an option
				kmapx-perf inject --from $from -i in.data -o out.data
				equal "$(names out.data)" kiln_fire
				equal "$(readelf -h .debug/.build-id/*/*/elf | grep -Eo '\w+ endian' | sort -u)" "$order endian"
			done
			[[ $(kmapx check --from board in.data) != *"byte order"* ]]
			kmapx-perf pack --from board -i in.data -o web.tar.gz
		done
	done
}

@test "any of a folder's notes settle it, also in an archive, and a recording of the other order is refused" {
	for evidence in 'kernel/cpu_byteorder little\n little' 'kernel/cpu_byteorder big\n big' \
		'kernel/notes \06\0\0\0\0\0\0\0\0\01\0\0Linux\0\0\0 little' 'kernel/notes \0\0\0\06\0\0\0\0\0\0\01\0Linux\0\0\0 big' \
		'module/jug/notes/.note.gnu.build-id \04\0\0\0\04\0\0\0\03\0\0\0GNU\0abcd little'; do
		read -r file bytes order <<<"$evidence"
		board mips ''
		printf %b "$bytes" >"board/sys/$file"
		tar -cf board.tar board
		for from in board board.tar "board --arch mips"; do
			# shellcheck disable=SC2086 # perhaps with an option
			kmapx-elf --from $from -o elf
			contains "$(readelf -h elf)" "$order endian"
		done
		kmapx-perf mmap --from board -o data
		equal "$(head -c 8 data | grep -c PERFILE2)" "$([[ $order == big ]] && echo 0 || echo 1)"
		record_in "$([[ $order == big ]] && echo little || echo big)"
		refused "different byte order" kmapx-perf inject --from board -i in.data
	done
}

@test "where nothing tells the byte order, an ELF file needs --arch, and MMAP records say so" {
	board mips64 ffffffff
	kmapx save --from board -o table
	for from in board table; do
		refused "big-endian (mips64) or little-endian (mips64el)" kmapx-elf --from $from -o elf
		for pair in mips64el:little mips64:big; do
			kmapx-elf --from $from --arch "${pair%:*}" -o elf
			contains "$(readelf -h elf)" "${pair#*:} endian"
		done
		contains "$(kmapx-perf mmap --from $from -o data 2>&1)" "doesn't tell its byte order"
		contains "$(perf_mmaps data)" "[$START(0x3ff000)"
	done
}

@test "--arch gives a saved file its byte order, and not another machine" {
	board mips64 ffffffff
	kmapx save --from board -o table
	kmapx save --from table --arch x86_64 | identical - table
}

@test "64-bit addresses overrule the name that uname gives under linux32" {
	for pair in i686:X86-64 armv8l:AArch64 ppc:PowerPC64; do
		board "${pair%:*}" ffffffff
		kmapx-elf --from board -o elf
		contains "$(readelf -h elf)" "${pair#*:}"
	done
}
