# SPDX-License-Identifier: GPL-2.0-or-later
# Holds perf's names to the truth, and prints "SCENARIO SAMPLES RIGHT WRONG UNKNOWN".
#
# The first file has "LABEL MODULE START SIZE NAME" for each function of each
# load. The second is perf script's "COMM IP SYMBOL (FILE)", where the command
# name is the label: "SCENARIO.N". With -v owners=1, FILE must name the module too.

FILENAME == ARGV[1] {
	n = ++count[$1]
	module[$1] = $2
	start[$1][n] = num($3)
	end[$1][n] = num($3) + num($4)
	name[$1][n] = $5
	next
}

$1 in count {
	if (!(($1, $2) in names)) {
		names[$1, $2] = ""
		ip = num($2)
		for (n = 1; n <= count[$1]; n++)
			if (ip >= start[$1][n] && ip < end[$1][n])
				names[$1, $2] = names[$1, $2] " " name[$1][n] " "
	}
	if (names[$1, $2] == "")
		next
	scenario = gensub(/\..*/, "", 1, $1)
	samples[scenario]++
	if ($3 == "[unknown]")
		unknown[scenario]++
	else if (index(names[$1, $2], " " $3 " ") && (!owners || index($4, module[$1])))
		right[scenario]++
	else
		wrong[scenario]++
}

END {
	for (scenario in samples)
		print scenario, samples[scenario], right[scenario] + 0, wrong[scenario] + 0, unknown[scenario] + 0
}
