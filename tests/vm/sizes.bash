# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the bats files that hold the core's sizes to the debug vmlinux's.

# score TABLES: see extent/score.awk.
score() {
	score_sizes "$VMLINUX" "$1"
}

# meets_target SCORE [TENTHS-OF-A-PERCENT]: enough are exact, at most 0.05%
# are too short, and no size that claims to be exact is wrong.
meets_target() {
	local -A targets=([amd64]=999 [s390x]=999 [arm64]=997 [ppc64el]=994 [riscv64]=980
		[amd64-5.10-ubuntu22]=998 [amd64-6.1-cos]=998 [amd64-6.12-cachyos]=998 [arm64-6.12-android]=995)
	local count exact short least=25000
	! from_source || least=15000
	echo "$1"
	read -r _ count exact _ short _ <<<"$1"
	((count > least && exact * 1000 >= count * ${2:-${targets[$KERNEL]-${targets[$ARCH]}}} && short * 2000 <= count))
	contains "$1" "wrong 0"
}

# all_exact TABLES: so are the sizes of all of the core's functions and variables.
all_exact() {
	local score
	score=$(score "$1")
	echo "$score"
	grep -q '^functions [1-9]' <<<"$score"
	equal "$(awk '$1 == "basis" && $2 != "elf" || $1 ~ /^(functions|data)$/ && $2 != $3 || $1 == "wrong" && $2' <<<"$score")" ""
}
