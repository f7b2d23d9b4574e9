# SPDX-License-Identifier: GPL-2.0-or-later
# Input, through dwarf.awk: the debug information that split.awk has asked for.
# Output: a row for each variable, as docs/formats.md describes the file "declarations.gz".

# A variable whose type ends in an array with no length can be longer than its type.
function is_flexible(t,    i) {
	t = strip_aliases(t)
	if (tag[t] == "array_type")
		return !size_of(t)
	if (tag[t] == "structure_type" && children[t])
		return is_flexible(type[child[t, children[t]]])
	for (i = 1; tag[t] == "union_type" && i <= children[t]; i++)
		if (is_flexible(type[child[t, i]]))
			return 1
	return 0
}

END {
	for (variable in variables) {
		t = type[type[variables[variable]]]
		if (sub(/^kmapx_declared_/, "", variable) && t != "" && tag[strip_aliases(t)] != "subroutine_type")
			printf "%s %d %s\n", variable, is_flexible(t) ? 0 : size_of(t), spell(t)
	}
}
