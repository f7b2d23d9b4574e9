# SPDX-License-Identifier: GPL-2.0-or-later

# Hex, with or without 0x.
function num(text) {
	return strtonum(text ~ /^0x/ ? text : "0x" text)
}

function hex(number) {
	return sprintf("0x%x", number)
}

# Field n and those after it.
function rest(n,  text) {
	for (text = $n; ++n <= NF;)
		text = text " " $n
	return text
}

# Undoes the tables' octal escapes.
function unescape(name,  out) {
	for (out = ""; match(name, /\\[0-7]{3}/); name = substr(name, RSTART + 4))
		out = out substr(name, 1, RSTART - 1) sprintf("%c", strtonum("0" substr(name, RSTART + 1, 3)))
	return out name
}

function complain(text) {
	if (complaints++ < 20)
		print text
}

# Ends a check, which must have looked at something.
function verdict(checked) {
	if (!checked)
		print "nothing was checked"
	exit complaints || !checked
}
