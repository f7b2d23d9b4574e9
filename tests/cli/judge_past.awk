# SPDX-License-Identifier: GPL-2.0-or-later
# Takes random_past.awk's truth and log, and then decode's output. Prints how many lines had to get
# one name alone.

function fail(why) {
	printf "%s, on line %d, which shows %s:\n%s\n", why, FNR, name[FNR], $0 >"/dev/stderr"
	failed = 1
}

FILENAME == ARGV[1] {
	name[FNR] = $1
	is_alone[FNR] = $2
	next
}

FILENAME == ARGV[2] {
	given[++nr_given] = $0
	next
}

{
	nr_copied++
	note = match($0, / \((fn_|unknown)[^()]*\)/) ? substr($0, RSTART, RLENGTH) : ""
	if ((note ? substr($0, 1, RSTART - 1) substr($0, RSTART + RLENGTH) : $0) != given[FNR])
		fail("changed text")
	if (note ? !index(note, name[FNR] "+") : $0 ~ /ffffffffc0400[0-9a-f]{3} RBX: 1$/)
		fail("the name is missing")
	if (is_alone[FNR] && note !~ "^ \\(" name[FNR] "[^ ]* [^ ]*$")
		fail("the name is not alone")
	nr_alone += is_alone[FNR]
}

END {
	print nr_alone + 0
	exit failed || nr_copied != nr_given
}
