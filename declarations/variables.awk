# SPDX-License-Identifier: GPL-2.0-or-later
# Input, through dwarf.awk: a kernel's debug information.
# Output: "NAME SPELLING" for each variable but the statics of functions.

END {
	for (entry in variables) {
		variable = variables[entry]
		spelling = " " spell(type[entry]) " "
		# A struct's size depends on the kernel's configuration.
		gsub(/:[0-9]+ /, " ", spelling)
		# gcc says "const" both of an array and of its elements.
		while (match(spelling, / (const |volatile )+\[/))
			spelling = substr(spelling, 1, RSTART) substr(spelling, RSTART + RLENGTH - 1)
		if (variable !~ /\./)
			print variable substr(spelling, 1, length(spelling) - 1)
	}
}
