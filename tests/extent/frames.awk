# SPDX-License-Identifier: GPL-2.0-or-later
# Holds our unwind rules to the compiler's, wherever either changes within the core's text.
# Input, sorted: "ADDRESS ours|theirs RULE", where a rule of "-" ends a function.
# Output: how many places both have a rule for, how many differ, and how many only the compiler has.
# Last comes the count of places in functions that realign their stack. The compiler's rule leads to the
# return address there, and ours to its copy, as the kernel's unwinder does, so they can't be compared.

function judge() {
	if (rule["theirs"] == "" || rule["theirs"] == "-")
		return
	if (rule["theirs"] !~ /^r[sb]p/)
		realigned++
	else if (rule["ours"] == "-")
		missing++
	else {
		both++
		if (rule["ours"] != rule["theirs"] && ++different <= 20)
			print at, rule["ours"], "for", rule["theirs"]
	}
}

$1 != at { judge(); at = $1 }
{ rule[$2] = $3 }
END { print both + 0, different + 0, missing + 0, realigned + 0 }
