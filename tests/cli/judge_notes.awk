# SPDX-License-Identifier: GPL-2.0-or-later
# Takes random_log.awk's truth and log, and then decode's output. Prints how many notes it had.

function fail(why) {
	printf "%s, on line %d:\n%s\n", why, FNR, $0 >"/dev/stderr"
	failed = 1
}

FILENAME == ARGV[1] {
	name[FNR] = $1
	address[FNR] = $2
	next
}

FILENAME == ARGV[2] {
	given[++nr_given] = $0
	next
}

{
	text = $0
	nr_copied++
	if (match(text, / \((0x([0-9a-f]{16}) )?(fn_[0-9]+)\+0x[0-9a-f]+\/0x[0-9a-f]+ inexact=gap\)/, note)) {
		nr_notes++
		text = substr(text, 1, RSTART - 1) substr(text, RSTART + RLENGTH)
		if (note[3] != name[FNR] || (note[2] != "" && note[2] "" != address[FNR] ""))
			fail("a wrong note")
	}
	if (text != given[FNR])
		fail("changed text, or a second note")
}

END {
	print nr_notes + 0
	exit failed || nr_copied != nr_given
}
