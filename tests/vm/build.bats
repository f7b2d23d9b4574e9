#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later

load guest

setup() {
	:
}

# The outside truth is in "a saved folder has the rows of its files" of ../cli/system.bats.
@test "against itself: the commands build on Debian 11's libraries, whose libbpf is too old and which lack libkdumpfile" {
	tools_install bullseye gcc libc6-dev pkg-config lib{archive,bpf,dw,elf,iberty,kmod,md,zstd}-dev zlib1g-dev
	run -0 tools_run bullseye make -s -j"$(nproc)" -C "$TOP" O=build/bullseye CC=gcc CFLAGS=-O0 WERROR=1
	equal "$(grep -Eo 'without \w+' <<<"$output" | xargs)" "without libbpf without libkdumpfile"
	tools_run bullseye "$TOP/build/bullseye/bin/kmapx" symbols --from "$FIXTURES/small.kmapx" |
		cmp - <(kmapx symbols --from "$FIXTURES/small.kmapx")
	run -0 tools_run bullseye "$TOP/build/bullseye/bin/kmapx-elf" --version
	contains "$output" "without libbpf 1.0"
}

@test "the module compiles for a 32-bit architecture that has no extent rules" {
	kernel_select "$(kernel_list build)"
	kernel_build
	contains "$(readelf -h "$BUILD/kmod/kmapx.ko")" ELF32
}

@test "a tree that was built for one kernel reads the next one's headers, and builds though that fails" {
	kernel_build
	copy=$BUILD/second
	rm -rf "$copy"
	mkdir "$copy"
	cp -a "$BUILD"/{kmod,common,dkms.conf} "$copy"
	grep -q KMAPX_DECLARED_SIZES "$copy/kmod/declarations.h"
	kernel_select "$(kernel_list build)"
	kernel_fetch
	run -0 kernel_make "$copy/kmod" KMAPX_WERROR=1 kmapx-readelf=false modules
	contains "$output" "the kernel's headers gave no declarations"
	run -1 grep -q KMAPX_DECLARED_SIZES "$copy/kmod/declarations.h"
	contains "$(readelf -h "$copy/kmod/kmapx.ko")" ELF32
}

# as_old_kernel NAME: runs what dkms runs, with headers that don't declare NAME.
as_old_kernel() {
	local copy=$BUILD/old
	rm -rf "$copy"
	mkdir -p "$copy"
	(cd "$TOP" && git ls-files -z kmod common dkms dkms.conf | xargs -0 cp --parents -t "$copy")
	# The headers are read under the macro, so they declare another name.
	printf '%s\n' "#define $1 hidden_$1" '#include <linux/'{module,seq_file,uaccess}'.h>' "#undef $1" >"$copy/hide.h"
	tools_run "$SUITE" make -s -j4 -C "$copy/kmod" -f ../dkms/build.mk KDIR="$HEADERS" KCFLAGS="-include $copy/hide.h"
}

@test "a kernel before 5.10 gets the guard's message as its only error, and a placeholder that has it" {
	kernel_fetch
	for name in typetab copy_from_kernel_nofault seq_read_iter; do
		run -0 as_old_kernel $name
		equal "$(grep -c 'error:' "$BUILD/old/kmod/attempt.log")" 1
		contains "$(modinfo -F unsupported "$BUILD/old/kmod/kmapx.ko")" "needs Linux 5.10 or later: this kernel lacks $name"
	done
}
