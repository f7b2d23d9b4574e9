# SPDX-License-Identifier: GPL-2.0-or-later
# Input: the files "starters" and "macros", then "SERIES NAME SPELLING" for each kernel's variables.
# Output: a row for each name that two series or more have, with the same type in every kernel.

# Splits a spelling into the first array's length, the other dimensions, a "const", and the rest.
function split_spelling(spelling) {
	array_length = dimensions = ""
	if (match(spelling, /^\[[0-9?]+\] /)) {
		array_length = substr(spelling, 2, RLENGTH - 3)
		spelling = substr(spelling, RLENGTH + 1)
	}
	if (match(spelling, /^(\[[0-9]+\] )+/)) {
		dimensions = substr(spelling, 1, RLENGTH)
		spelling = substr(spelling, RLENGTH + 1)
	}
	is_const = sub(/^const /, "", spelling)
	element = spelling
	# Kernels agree on a variable if they agree on this. The reader checks the length and the "const".
	shape = (array_length == "" ? "" : "[] ") dimensions element
}

function is_from_macro(name, its_shape,    prefix) {
	for (prefix in macro_shape)
		if (index(name, prefix) == 1 && macro_shape[prefix] == its_shape)
			return 1
	return 0
}

function row_of(name,    row) {
	row = name " "
	if (length_of[name] != "")
		row = row "[" (name in lengths_differ ? "" : length_of[name]) "?] " dimensions_of[name]
	return row (name in ever_const ? "const " : "") element_of[name]
}

/^#/ || !NF { next }

FILENAME == ARGV[1] {
	starter[$1] = 1
	next
}

FILENAME == ARGV[2] {
	split_spelling(substr($0, length($1) + 2))
	macro_shape[substr($1, 1, length($1) - 1)] = shape
	next
}

{
	name = $2
	split_spelling(substr($0, length($1 $2) + 3))
	if (!seen[name, $1]++)
		nr_series[name]++
	if (is_const)
		ever_const[name] = 1
	if (!(name in shape_of)) {
		shape_of[name] = shape
		length_of[name] = array_length
		dimensions_of[name] = dimensions
		element_of[name] = element
	}
	if (shape_of[name] != shape)
		disputed[name] = 1
	if (length_of[name] != array_length)
		lengths_differ[name] = 1
}

END {
	for (name in shape_of) {
		# A "?" is a type that has no name, and so can't be found in BTF.
		if (nr_series[name] < 2 || name in disputed || index(shape_of[name], "?"))
			continue
		if (!(name in starter) && !is_from_macro(name, shape_of[name]))
			print row_of(name)
	}
}
