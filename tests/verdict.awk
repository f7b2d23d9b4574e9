# SPDX-License-Identifier: GPL-2.0-or-later
# Copies a job's TAP, and makes a failure of each way to pass without running.
# The first file is tests/skips. It needs -v kernel=NAME and -v status=EXIT-STATUS.

FILENAME == ARGV[1] {
	if (/^#/ || !NF)
		next
	reason = $0
	sub(/^[^\t]*\t+/, "", reason)
	if (index("," $1 ",", "," kernel ","))
		is_expected[reason] = 1
	next
}

/^ok / && match(tolower($0), / # skip ?/) && !(substr($0, RSTART + RLENGTH) in is_expected) {
	$0 = "not " $0 " (tests/skips doesn't expect that on " kernel ")"
}

/^ok / { passed++ }
/^not ok/ { failed++ }
{ print }

END {
	if (status && !failed)
		print "not ok - the job exited with status " status
	else if (!passed && !failed)
		print "not ok - the job ran no test"
}
