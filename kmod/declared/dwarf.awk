# SPDX-License-Identifier: GPL-2.0-or-later
# Reads the output of "readelf --debug-dump=info", for another awk file that prints from its END.
# variables[] has the name of each variable's entry, and type[] the entry of each entry's type.

# " <1><2d>: Abbrev Number: 5 (DW_TAG_typedef)" starts an entry, with its depth and its offset.
$2 == "Abbrev" {
	if (NF < 5)
		next
	split($1, place, /[<>]+/)
	entry = place[3]
	open[place[2]] = entry
	tag[entry] = substr($5, 9, length($5) - 9)
	parent = open[place[2] - 1]
	if (tag[entry] ~ /^(member|subrange_type|formal_parameter|unspecified_parameters)$/)
		child[parent, ++children[parent]] = entry
	next
}

$2 == "DW_AT_name" {
	sub(/.*: /, "")
	name[entry] = $0
	if (tag[entry] == "variable")
		variables[entry] = $0
	next
}

$2 == "DW_AT_type" { type[entry] = substr($NF, 4, length($NF) - 4) }
$2 == "DW_AT_byte_size" { bytes[entry] = number($NF) }
$2 == "DW_AT_count" { elements[entry] = number($NF) }
$2 == "DW_AT_upper_bound" { elements[entry] = number($NF) + 1 }
/^ +Pointer Size:/ { pointer_size = $NF }

# readelf prints the larger numbers in hex.
function number(text,    value, i) {
	if (text !~ /^0x/)
		return text + 0
	for (i = 3; i <= length(text); i++)
		value = value * 16 + index("123456789abcdef", substr(text, i, 1))
	return value
}

function is_alias(t) {
	return tag[t] ~ /^(typedef|const_type|volatile_type|restrict_type)$/
}

function strip_aliases(t) {
	while (is_alias(t))
		t = type[t]
	return t
}

# Returns 0 for a type that is incomplete.
function size_of(t,    size, i) {
	t = strip_aliases(t)
	if (tag[t] == "pointer_type")
		return pointer_size
	if (tag[t] != "array_type")
		return bytes[t] + 0
	size = size_of(type[t])
	for (i = 1; i <= children[t]; i++)
		size *= elements[child[t, i]]
	return size
}

# Returns the type as docs/formats.md spells it, with "?" for one that has no name.
function spell(t,    kind, text, i) {
	if (t == "")
		return "void"
	kind = tag[t]
	sub(/(ure|eration)?_type$/, "", kind)
	if (kind == "pointer")
		return "* " spell(type[t])
	if (kind == "const" || kind == "volatile")
		return kind " " spell(type[t])
	if (kind == "array") {
		for (i = 1; i <= children[t]; i++)
			text = text sprintf("[%d] ", elements[child[t, i]])
		return text spell(type[t])
	}
	if (kind == "subroutine") {
		for (i = 1; i <= children[t]; i++)
			text = text " " spell(type[child[t, i]])
		return "(" children[t] + 0 ") " spell(type[t]) text
	}
	if (name[t] == "")
		return "?"
	text = name[t]
	gsub(/ /, "-", text)
	return sprintf("%s:%s:%d", kind, text, size_of(t))
}
