# SPDX-License-Identifier: GPL-2.0-or-later
# Input, through dwarf.awk: the debug information that split.awk has asked for.
# Output: a row for each variable, as docs/formats.md describes the file "declarations.gz".

# A variable whose type ends in an array with no length can be longer than its type. But not if the
# array is in a member that is a union with room for it, as x86's task_struct has for FPU registers.
function is_flexible(t, is_member,    i, part) {
	t = strip_aliases(t)
	if (tag[t] == "array_type")
		return !size_of(t)
	if (tag[t] == "structure_type" && children[t])
		return is_flexible(type[child[t, children[t]]], 1)
	for (i = 1; tag[t] == "union_type" && i <= children[t]; i++) {
		part = type[child[t, i]]
		if (is_flexible(part, 1) && !(is_member && size_of(part) < size_of(t)))
			return 1
	}
	return 0
}

END {
	for (entry in variables) {
		variable = variables[entry]
		t = type[type[entry]]
		if (sub(/^kmapx_declared_/, "", variable) && t != "" && tag[strip_aliases(t)] != "subroutine_type")
			printf "%s %d %s\n", variable, is_flexible(t, 0) ? 0 : size_of(t), spell(t)
	}
}
