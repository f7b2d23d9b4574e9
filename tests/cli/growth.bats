#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Large inputs give the right result, within a limit on memory. Their speed is the benchmark's to measure.

load cli

@test "a large table is printed within the memory that saving it needs" {
	awk 'BEGIN { for (i = 0; i < 300000; i++) printf "ffffffff81%06x t function_%d\n", 16 * i, i }' >list
	/usr/bin/time -f %M -o kib kmapx save --from list >/dev/null
	for form in "" --json; do
		/usr/bin/time -f %M -o printed kmapx symbols --from list $form >output
		equal "$(grep -c function_ output)" 300000
		(($(<printed) < 2 * $(<kib)))
	done
}

@test "10,000 modules are each read, drawn and bounded" {
	mkdir -p host/proc
	awk 'BEGIN { for (i = 9999; i >= 0; i--) printf "m%d 32768 0 - Live 0xffffffffc%04x000\n", i, 4 * i }' >host/proc/modules
	awk 'BEGIN { for (i = 0; i < 10000; i++) printf "ffffffffc%04x010 t f%d\t[m%d]\n", 4 * i, i, i }' | cat "$MAP" - >host/proc/kallsyms
	equal "$(kmapx symbols --from host -r -o size -m 'm*' | uniq -c | xargs)" "1 0x7ff0 9999 0x3ff0"
	equal "$(kmapx layout --from host | awk 'NR > 1 { print $NF }')" "$(seq -f m%g 0 9999)"
}
