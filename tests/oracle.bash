# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Reading kmapx's output, and the truth to hold it to. Needs TOP.

# awk with whole 64-bit numbers, and the functions of common.awk.
bigawk() {
	gawk -M -i "$TOP/tests/common.awk" "$@"
}

# table NAME FILE: that table's rows.
table() {
	awk -v name="$1" '$1 == "#" { if ($2 == "kmapx") on = $3 == name; next } on' "$2"
}

# elf_symbols FILE: "value size type section name", as readelf has them.
elf_symbols() {
	readelf -sW --sym-base=16 "$1" |
		sed -E 's/ \[<localentry>: [0-9]+\]//' |
		bigawk '$1 ~ /^[0-9]+:$/ && NF >= 8 { print hex(num($2)), hex(num($3)), $4, $7, rest(8) }'
}

# score_sizes VMLINUX TABLES: see extent/score.awk.
score_sizes() {
	[[ $1.symbols -nt $1 ]] || { elf_symbols "$1" >"$1.$$" && mv "$1.$$" "$1.symbols"; }
	table symbols "$2" | bigawk -f "$TOP/tests/extent/score.awk" "$1.symbols" -
}
