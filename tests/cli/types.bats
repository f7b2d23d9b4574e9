#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Variables' types from a vmlinux, which here is a small file that the compiler has made.

load cli

# compile_vmlinux [FLAG...] <SOURCE: "vmlinux", whose one variable must be the snapshot's jiffies_64.
compile_vmlinux() {
	{
		echo '__asm__(".text; _stext: .skip 0x20");'
		cat
	} | gcc -xc - -g -fno-zero-initialized-in-bss -nostdlib -static "$@" -o vmlinux \
		-Wl,-e0,-Ttext=0x101000,-Tdata=0x104000,--build-id=0x00112233445566778899aabbccddeeff00112233
	edited 's/arch=s390x/arch=x86_64/'
}

member() {
	kmapx lookup --json --members --from edited --vmlinux vmlinux "$1" | jq -r '.answers[0].member'
}

@test "lookup names the member at an address or an offset, and none for a bare name" {
	compile_vmlinux <<<'struct { int first; char text[4]; } jiffies_64 = { 0 };'
	equal "$(member jiffies_64+6), $(member jiffies_64)" "jiffies_64.text[2], null"
	contains "$(member 0x4000)" .first
}

@test "a vmlinux with no DWARF is named as the reason for having no types" {
	compile_vmlinux -g0 <<<'long jiffies_64 = 0;'
	run -0 kmapx-elf --types --from edited --vmlinux vmlinux -o out
	contains "$output" "vmlinux: it has no DWARF"
}

@test "a struct whose offsets BTF can't hold gives no type, rather than a wrong one" {
	compile_vmlinux <<<'struct huge { int bit : 1; char filler[3 << 20]; int last; };
		struct { struct huge *pointer; } jiffies_64 = { 0 };'
	kmapx-elf --types --from edited --vmlinux vmlinux -o out
	equal "$(gdb-multiarch -nx -batch -ex 'print sizeof(jiffies_64)' -ex 'ptype struct huge' out 2>&1)" "\$1 = 8
No struct type named huge."
}

@test "unnamed structs that double at each of 40 levels don't hang it" {
	ulimit -v 1000000
	for levels in 3 40; do
		type='int'
		for ((level = 0; level < levels; level++)); do
			type="struct { $type *left, *right; }"
		done
		compile_vmlinux <<<"struct { $type *tree; } jiffies_64 = { 0 };"
		timeout 60 kmapx-elf --types --from edited --vmlinux vmlinux -o out$levels
	done
	# Such types are read. The deep one may be left out, but its variable stays.
	contains "$(readelf -SW out3)" .debug_info
	contains "$(elf_symbols out40)" jiffies_64
}

@test "--debuginfod leaves no reduced vmlinux where gdb looks for the real one, and finds it again" {
	id=00112233445566778899aabbccddeeff00112233
	compile_vmlinux <<<'struct { int first; char text[4]; } jiffies_64 = { 0 };'
	mkdir -p server/buildid/$id
	kmapx-elf --reduce vmlinux -o server/buildid/$id/debuginfo
	export DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache
	for _ in served cached; do
		contains "$(kmapx lookup --members --from edited --debuginfod jiffies_64+6)" "member=jiffies_64.text[2]"
		rm -f server/buildid/$id/debuginfo
	done
	cp vmlinux server/buildid/$id/debuginfo
	cmp vmlinux "$(debuginfod-find debuginfo $id)"
}
