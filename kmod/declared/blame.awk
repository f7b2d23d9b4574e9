# SPDX-License-Identifier: GPL-2.0-or-later
# Input: the compiler's messages, then the file that it read. Output: that file without the lines
# that led to an error. A macro that is defined twice counts as one, since it may change sizes.
#
# Where two headers define one name differently, a later line may mean either, so it goes too.

FILENAME == ARGV[1] {
	# Before an error in a header, the compiler says which line included it.
	if (match($0, /kmapx-[a-z]+\.[ci]:[0-9]+/)) {
		line = substr($0, RSTART, RLENGTH)
		sub(/.*:/, "", line)
	}
	if (/ error: / || / warning: .* redefined/)
		blamed[line] = 1
	if (/kmapx-split.* error: .*(redefin|redeclar|conflicting type)/) {
		# The name is in the first quotes, except in clang's message for a typedef.
		split($0, quoted, "'")
		clashing = quoted[2]
		if (/ vs /)
			clashing = "?"
		clashes[line] = clashes[line] "," clashing
	}
	next
}

# Notes each of the names, which start with commas. A "?" stands for the name that this line defines.
function mark_ambiguous(names,    count, list, i) {
	count = split(names, list, ",")
	for (i = 2; i <= count; i++) {
		if (list[i] == "?" && match($0, /[a-zA-Z0-9_]+ *;/))
			list[i] = substr($0, RSTART, RLENGTH - 1)
		if (list[i] ~ /^[a-zA-Z0-9_ ]+$/)
			ambiguous[list[i]] = 1
	}
}

function mentions_ambiguous(    name) {
	for (name in ambiguous)
		if (index($0, name) && match(" " $0, "[^a-zA-Z0-9_]" name "[^a-zA-Z0-9_]"))
			return 1
	return 0
}

FNR in clashes && !($0 in seen) { mark_ambiguous(clashes[FNR]) }
FNR in blamed || mentions_ambiguous() { next }

{
	kept[++count] = $0
	seen[$0] = 1
}

# A variable that has two types has neither, wherever it was declared first.
END {
	for (i = 1; i <= count; i++) {
		name = kept[i]
		is_variable = sub(/.*kmapx_declared_/, "", name) && sub(/;.*/, "", name)
		if (!is_variable || !(name in ambiguous))
			print kept[i]
	}
}
