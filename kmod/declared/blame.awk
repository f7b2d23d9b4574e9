# SPDX-License-Identifier: GPL-2.0-or-later
# Input: the compiler's messages, then the file that it read. Output: that file without the lines
# that led to an error. A macro that is defined twice counts as one, since it may change sizes.

FILENAME == ARGV[1] {
	# Before an error in a header, the compiler says which line included it.
	if (match($0, /kmapx-[a-z]+\.[ci]:[0-9]+/)) {
		line = substr($0, RSTART, RLENGTH)
		sub(/.*:/, "", line)
	}
	if (/ error: / || / warning: .* redefined/)
		blamed[line] = 1
	next
}

!(FNR in blamed)
