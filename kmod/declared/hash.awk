# SPDX-License-Identifier: GPL-2.0-or-later
# Input: what split.awk wrote, then the rows of types.awk. Output: a line of C for each row that has
# a size: two hashes that stand for its name, the size, and whether it is a per-CPU variable.
# declared.c works out the same hashes. awk's numbers have only 53 bits.

BEGIN {
	for (i = 1; i < 128; i++)
		code[sprintf("%c", i)] = i
}

function hash(text, factor,    value, i) {
	for (i = 1; i <= length(text); i++)
		value = (value * factor + code[substr(text, i, 1)]) % 4294967296
	return value
}

FILENAME == ARGV[1] {
	if (index($0, "\".data..percpu") && sub(/.*kmapx_declared_/, "") && sub(/;.*/, ""))
		percpu[$0] = 1
	next
}

$2 > 0 && $2 < 2 ^ 31 {
	printf "{ %10.0fU, %10.0fU, %s, %d },\n", hash($1, 65599), hash($1, 1000003), $2, ($1 in percpu)
}
