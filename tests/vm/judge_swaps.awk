# SPDX-License-Identifier: GPL-2.0-or-later
# Judges decode's notes on the lines of guest/swaps-lib.sh, by their tags. Each note must have the
# true name. Set "round", "expected" for the number of its lines, and "rule":
#   exact	no note has another name
#   rough	no note from the middle of a stay has
#   untimed	each note has both names
#   any		nothing more

function complain(problem) {
	print problem ": " substr($0, index($0, "kxt-line"), 200)
	failed = 1
}

match($0, "kxt-line " round "\\.[0-9]+\\.[ab]\\.[a-z]+ at 0x[0-9a-f]+") {
	split(substr($0, RSTART, RLENGTH), tag, /[ .]/)
	truth = "kxt_" tag[4] "_speaks+0x0/"
	note = substr($0, RSTART + RLENGTH)
	has_truth = has_other = has_twin = 0
	seen++

	if (sub(/^ \(/, "", note) && sub(/\).*/, "", note)) {
		for (i = split(note, candidates, / or /); i > 0; i--) {
			if (index(candidates[i], truth) == 1)
				has_truth = 1
			else if (!index(candidates[i], truth) && candidates[i] ~ /\+0x/)
				has_other = 1
			if (candidates[i] ~ /^kxt_._speaks\+0x0\// && !index(candidates[i], truth))
				has_twin = 1
		}
	}
	if (!has_truth)
		complain("without its name")
	else if (has_other && (rule == "exact" || rule == "rough" && tag[5] == "middle"))
		complain("with another name")
	else if (rule == "untimed" && !has_twin)
		complain("with only one name")
}

END {
	if (seen != expected)
		print seen + 0 " lines, and not " expected
	exit failed || seen != expected
}
