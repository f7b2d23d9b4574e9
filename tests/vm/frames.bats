#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The unwind tables that come from frame pointers, against the compiler's own.

load guest

setup_file() {
	use_vmlinux
	boot full
	kmapx-elf --from "$OUT/code.tar.zst" --unwind --no-modules -o "$OUT/unwind.syms"
}

# rules FILE WHOSE: "ADDRESS WHOSE RULE" for the caller's stack, with addresses counted from _stext.
# The body of an overridden weak function has no name and never runs, so it is left out.
rules() {
	readelf --debug-dump=frames-interp --debug-dump=no-follow-links "$1" | bigawk -v whose="$2" '
		function put(address, order, rule) {
			if (num(address) >= at["_stext"] && num(address) < at["_etext"])
				printf "%08x %s %s %d\n", num(address) - at["_stext"], whose, rule, order
		}
		FILENAME != "-" { at[$3] = num($1); named[$1] = 1; next }
		$4 == "CIE" { on = 0 }
		$4 == "FDE" {
			split($6, range, /[=.]+/)
			if ((on = whose == "ours" || range[2] in named)) {
				put(range[2], 1, "rsp+8")
				put(range[3], 0, "-")
			}
		}
		on && length($1) == 16 { put($1, 2, $NF == "u" ? "-" : $2) }' <(nm "$1") -
}

@test "the rules are the compiler's at 99.9% of the places where either changes" {
	run -0 awk -f "$TOP/tests/extent/frames.awk" <({ rules unwind.syms ours && rules "$VMLINUX" theirs; } | sort -k 1,1 -k 4,4)
	read -r both different missing realigned <<<"${lines[-1]}"
	((both > 50000 && (different + missing) * 1000 <= both && realigned * 100 <= both))
}
