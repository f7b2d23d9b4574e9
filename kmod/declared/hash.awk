# SPDX-License-Identifier: GPL-2.0-or-later
# Input: the rows of types.awk. Output: a line of C for each that has a size, with two hashes that
# stand for its name. declared.c works out the same hashes. awk's numbers have only 53 bits.

BEGIN {
	for (i = 1; i < 128; i++)
		code[sprintf("%c", i)] = i
}

function hash(text, factor,    value, i) {
	for (i = 1; i <= length(text); i++)
		value = (value * factor + code[substr(text, i, 1)]) % 4294967296
	return value
}

$2 > 0 { printf "{ %10.0fU, %10.0fU, %s },\n", hash($1, 65599), hash($1, 1000003), $2 }
