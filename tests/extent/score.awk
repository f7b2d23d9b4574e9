# SPDX-License-Identifier: GPL-2.0-or-later
# Scores a symbols table against the debug vmlinux.
# Input: elf_symbols' output for that file, then the table's rows.
# Output, for "functions" and "data": the count; exact, too long and too short;
# then the same three for the distance to the next symbol.
# Then, for each basis that variables have: "basis", its name, the count, exact, too long, too short.
# "wrong" counts sizes that claim to be exact and are not. A variable that the linker script
# defines, such as jiffies, has a declaration but no size in the vmlinux to hold it to.

NR == FNR {
	value = num($1)
	truth[value, $5] = num($2)
	if ($5 == "_stext")
		linked = value
	if ($5 == "_etext")
		etext = value
	if ($2 != "0x0" && $5 !~ /^__(pfx|cfi)_/ && num($2) > size[$3, value]) {
		size[$3, value] = num($2)
		name[$3, value] = $5
	}
	next
}

$5 == "vmlinux" {
	row[++rows] = $0
	if ($4 == "_stext")
		slide = num($1) - linked
}

function tally(set, got, wanted) {
	if (got == wanted)
		count[set, "exact"]++
	else if (got > wanted)
		count[set, "long"]++
	else
		count[set, "short"]++
}

END {
	for (i = rows; i; i--) {
		$0 = row[i]
		if (num($1) != at)
			following = at
		at = num($1)
		value = (at - slide, $4) in truth ? at - slide : at
		if ($7 ~ /^(elf|kernel|btf)$/ && truth[value, $4] != num($2))
			wrong++
		if ($7 == "decl" && truth[value, $4] && truth[value, $4] != num($2))
			wrong++
		if (name["FUNC", value] == $4 && value >= linked && value < etext)
			set = "functions"
		else if (name["OBJECT", value] == $4 && $6 != "freed")
			set = "data"
		else
			continue
		wanted = size[set == "data" ? "OBJECT" : "FUNC", value]
		seen[set]++
		if (set == "data") {
			bases[$7]++
			tally("basis " $7, num($2), wanted)
		}
		tally(set, num($2), wanted)
		tally("next " set, following - at, wanted)
	}
	for (key in size) {
		split(key, part, SUBSEP)
		if (size[key] && part[1] == "FUNC" && part[2] + 0 >= linked && part[2] + 0 < etext)
			functions++
	}
	# A function that the table lacks counts as too short.
	count["functions", "short"] += functions - seen["functions"]
	seen["functions"] = functions
	split("functions data", sets)
	for (i = 1; i <= 2; i++) {
		set = sets[i]
		print set, seen[set] + 0, count[set, "exact"] + 0, count[set, "long"] + 0, count[set, "short"] + 0,
			count["next " set, "exact"] + 0, count["next " set, "long"] + 0, count["next " set, "short"] + 0
	}
	for (i = 1; i <= asorti(bases, sorted); i++) {
		set = "basis " sorted[i]
		print set, bases[sorted[i]], count[set, "exact"] + 0, count[set, "long"] + 0, count[set, "short"] + 0
	}
	print "wrong", wrong + 0
}
