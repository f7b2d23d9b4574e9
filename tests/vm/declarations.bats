#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The table of declarations, on the image of a kernel whose series it was not made from. No guest boots.

load guest
load types

# For a series that the shipped table was made from: builds kmapx-elf in $OUT with a table that lacks it.
build_without_series() {
	local kernels
	kernels=$({ kernel_list stock && kernel_list types; } | grep -v -- "-${KERNEL#*-}$")
	# shellcheck disable=SC2086 # a list of names
	"$TOP/declarations/collect" $kernels >"$OUT/collected"
	env -u MAKEFLAGS -u MAKELEVEL make -s -C "$TOP" O="$OUT" CFLAGS=-O0 "$OUT/bin/kmapx-elf" \
		DECLARATIONS="declarations/starters $OUT/collected declarations/macros"
	PATH=$OUT/bin:$PATH
}

setup_file() {
	use_drgn
	export OUT=$JOB_OUT
	rm -rf "$OUT"
	mkdir -p "$OUT"
	cd "$OUT" || return
	if grep '^#' "$TOP/declarations/collected" | grep -qE -- "-${KERNEL#*-}( |$)"; then
		build_without_series
	fi
	kmapx-elf --types --from "$(kernel_image)" -o image.syms
	judge_types image.syms
}

@test "at least 60% of the core's variables have a type, and at most one in 5,000 a wrong one" {
	mostly_typed image.syms
}
