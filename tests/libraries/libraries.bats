#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Building the commands with other systems' C libraries and header paths, and with libraries missing.

load ../cli/cli

OPTIONAL=(libarchive libbpf libkdumpfile libkmod libmd libzstd libiberty)

# build ARG...: into ./out
build() {
	env -u MAKEFLAGS make -s -j"$(nproc)" -C "$TOP" O="$PWD/out" CFLAGS=-O0 WERROR=1 "$@"
}

# The commands in out/bin answer as the usual ones do.
same_answers() {
	local command
	for command in "kmapx symbols --raw --from $FIXTURES/s390-report" \
		"kmapx regions --raw --from $FIXTURES/v1/s390x-6.1.kmapx.gz" \
		"kmapx lookup f --from $SMALL 0x3ff80002080" "kmapx-elf --from $SMALL" "kmapx-perf mmap --from $SMALL"; do
		# shellcheck disable=SC2086 # a command and its arguments
		$command >expected
		# shellcheck disable=SC2086 # the same
		out/bin/$command >got
		identical expected got
	done
}

# library_headers: fills ./include with the libraries' and the kernel's headers, and none of glibc's.
library_headers() {
	mkdir include
	dpkg -L lib{archive,bpf,dw,elf,kdumpfile,kmod,md,zstd}-dev zlib1g-dev linux-libc-dev |
		grep -Ex "/usr/include/($(gcc -dumpmachine)/asm|[^/]+)" | xargs ln -sft include 2>/dev/null
	rm -f "include/$(gcc -dumpmachine)" include/sys
}

@test "with only libelf, libdw and zlib, each feature says at build time, in --version and on use that it is off" {
	run -0 build WITHOUT="${OPTIONAL[*]}"
	for name in "${OPTIONAL[@]}"; do
		contains "$output" "building without $name"
		contains "$(out/bin/kmapx-perf --version)" "built without $name"
	done
	equal "$(readelf -d out/bin/* | grep -Eo '\[lib[a-z]+' | sort -u | xargs)" "[libc [libelf [libz"
	same_answers

	refused "without libarchive" out/bin/kmapx modules --from <(xz <"$SMALL")
	equal "$(out/bin/kmapx lookup --demangle --from "$SMALL" f twin 2>&1 | grep -c 'without libiberty')" 1
	zstd -q -o packed out/bin/kmapx
	refused "without libarchive" out/bin/kmapx symbols --raw --from "$SMALL" --vmlinux packed
	printf 'KDUMP   %040d' 0 >vmcore
	refused "without libkdumpfile" out/bin/kmapx check --from "$SMALL" vmcore
	echo "sample 1500 0x3ff80002104 3" | "$TOP/build/fakeperf" big >recording
	printf '%s\n' "record 81" | "$TOP/build/fakeperf" big >compressed
	refused "without libzstd" out/bin/kmapx check --from "$SMALL" compressed
	refused "without libmd" out/bin/kmapx-perf inject --from "$SMALL" -i recording -o exact
	contains "$(out/bin/kmapx-perf mmap --text --from "$FIXTURES/s390-report" 2>&1)" "without libkmod"

	# A library that comes later is found by the next make.
	build WITHOUT=libarchive
	equal "$(out/bin/kmapx --version | grep -c without)" 1
	cat "$FIXTURES"/small.{kmapx,history} >saved
	refused "without libarchive" out/bin/kmapx-perf pack --force --buildid-dir cache --from saved -i recording -o pack.tar.gz
	[[ ! -e pack.tar.gz ]]
}

@test "without libelf, make says so and compiles nothing" {
	mkdir none
	PKG_CONFIG_LIBDIR=$PWD/none run -2 build
	contains "$output" "the development files of libelf"
	[[ ! -e out/obj ]]
}

# The outside truth is in "a saved folder has the rows of its files" of ../cli/system.bats.
@test "against itself: everything compiles with musl, and with libiberty's header where Fedora has it" {
	library_headers
	ln -s /usr/include/libiberty/* include
	mkdir libs
	for name in archive bpf dw elf kdumpfile kmod md z zstd; do
		ln -s "$(gcc -print-file-name="lib$name.so")" libs
	done
	# glibc's build of libiberty would need glibc to link.
	echo 'char *rust_demangle(const char *name, int options) { return 0; }' | musl-gcc -x c -c -o libs/demangle.o -
	ar rcs libs/libiberty.a libs/demangle.o
	musl=(CC=musl-gcc CPPFLAGS="-idirafter $PWD/include" LDFLAGS="-L$PWD/libs -Wl,--allow-shlib-undefined")
	run -0 build "${musl[@]}"
	[[ $output != *without* ]]
	grep -qF '<demangle.h>' out/lacking.h

	# Those three libraries can be made to load under musl.
	build "${musl[@]}" WITHOUT="${OPTIONAL[*]}"
	mkdir run
	for name in elf.so.1 dw.so.1 z.so.1 lzma.so.5 bz2.so.1.0 zstd.so.1; do
		ln -s "$(gcc -print-file-name="lib$name")" run
	done
	musl-gcc -shared -fPIC -o glibc.so "$TOP/tests/libraries/glibc.c"
	ln -s ../glibc.so "run/$(readelf -d run/libelf.so.1 | grep -Eo "ld[-0-9][^]]+")"
	for program in out/bin/*; do
		mv "$program" "$program.real"
		printf '#!/bin/sh\nLD_LIBRARY_PATH=%s LD_PRELOAD=%s exec %s "$@"\n' "$PWD"/{run,glibc.so,"$program.real"} >"$program"
		chmod +x "$program"
	done
	same_answers
}
