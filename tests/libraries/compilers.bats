#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# --lines on the small kernel of cli/srclines.bats, as other compilers make it for other machines.
# shellcheck disable=SC2034 # compile reads CC and LD

load ../cli/cli
load ../cli/srclines
# shellcheck source=tests/vm/lib/rig.sh
. "$TOP/tests/vm/lib/rig.sh"

# each_dwarf ARCH: with the commands in CC and LD.
each_dwarf() {
	local options
	use_new_addr2line "$1"
	for options in -gdwarf-4 -gdwarf-5 "-gdwarf-5 -O2 -gz"; do
		echo "$1 $options"
		# shellcheck disable=SC2086 # a list of options
		make_kernel $options
		addr2line_says places >expected
		all_lines_are_right --vmlinux tree/vmlinux
	done
}

# The tools' root has only the checkout and the cache at their usual paths.
setup() {
	begin_test
	mkdir -p "$TOP/build/compilers"
	cd "$TOP/build/compilers" || return
}

# shellcheck disable=SC2317 # compile calls it
in_root() {
	tools_run trixie env -C "$PWD" "$@"
}

@test "gcc's files for x86-64, s390x and arm64 have addr2line's lines" {
	for arch in amd64 s390x arm64; do
		CC=(in_root "$(arch_triplet $arch)-$(suite_gcc trixie)") LD=(in_root "$(arch_triplet $arch)-ld")
		each_dwarf $arch
	done
}

@test "so have clang's, whose C files are in no .debug_aranges" {
	tools_install trixie clang lld
	for arch in amd64 s390x arm64; do
		CC=(in_root clang "--target=$(arch_triplet $arch)") LD=(in_root ld.lld)
		each_dwarf $arch
	done
}
