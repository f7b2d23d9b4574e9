# SPDX-License-Identifier: GPL-2.0-or-later
# Input: preprocessed C. Output: its declarations, one to a line, without the bodies of functions.
# After each extern variable comes a pointer to its type, which makes the compiler describe it.

# Returns the names of an extern declaration's variables, between blanks. A wrong one does
# no harm: the compiler rejects it, or types.awk finds that it is a function.
function variables_in(text,    count, declarators, names, i) {
	# "(*name)(" is a pointer to a function.
	if (match(text, /^[^(]*\( *\*[ a-zA-Z0-9_]+\) *\(/)) {
		text = substr(text, 1, RLENGTH)
		gsub(/[()]/, " ", text)
	}
	# From the inside out, each pair of brackets becomes one "@".
	while (gsub(/\([^()]*\)|[{][^{}]*[}]/, "@", text)) {}
	gsub(/\[[^]]*\]|__attribute__ *@|;/, " ", text)
	count = split(text, declarators, ",")
	for (i = 1; i <= count; i++)
		if (match(declarators[i], /[a-zA-Z_][a-zA-Z0-9_]* *$/))
			names = names " " substr(declarators[i], RSTART)
	return names
}

# A pointer shares its variable's line, so that if one is taken out both are.
function print_declaration(    names, count, i) {
	count = 0
	if (pending ~ /(^| )extern /)
		count = split(variables_in(pending), names, " ")
	for (i = 1; i <= count; i++)
		pending = pending " typeof(" names[i] ") *kmapx_declared_" names[i] ";"
	if (pending !~ /^ *(__extension__ +)?(_Static_assert|asm|__asm__)[ (]/)
		print pending
	pending = ""
}

# A "{" after a ")" opens a function's body, unless the ")" ends a struct's attribute.
function add_piece(piece, mark) {
	if (!in_body)
		pending = pending piece
	if (mark == "{") {
		if (!depth && pending !~ /(struct|union|enum) +__attribute__/)
			in_body = sub(/\)[ \t]*[{]$/, ");", pending)
		depth++
	}
	if (mark == "}" && depth)
		depth--
	if (!depth && (mark == ";" || in_body)) {
		print_declaration()
		in_body = 0
	}
}

/^#pragma pack/ { print }
/^#/ { next }

{
	# A string or a character may hold a brace or a semicolon.
	if (/["'].*[{};].*["']/)
		gsub(/"([^"\\]|\\.)*"|'([{};"]|\\")'/, "\"x\"")
	line = $0 " "
	while (match(line, depth ? "[{}]" : "[{};]")) {
		piece = substr(line, 1, RSTART)
		line = substr(line, RSTART + 1)
		add_piece(piece, substr(piece, length(piece)))
	}
	add_piece(line, "")
}
