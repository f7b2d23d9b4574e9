#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Nothing holds a module still while /proc/kcore is read.

load guest

setup_file() {
	boot torn
}

# functions NAME: "SIZE NAME" for those in the module's file, less its init.
functions() {
	elf_symbols "$(ko "$1")" | awk '$3 == "FUNC" && $2 != "0x0" && $5 ~ /^kxt_/ && $5 !~ /init/ { print $2, $5 }'
}

@test "each table has every module that stayed, and any other one whole or not at all" {
	local nr_walked=0 module
	for run in run.? run.??; do
		if [[ $(<"$run.status") != 0 ]]; then
			equal "$(wc -c <"$run")" 0
			contains "$(<"$run.err")" "keep"
			continue
		fi
		equal "$(table modules "$run" | cut -d ' ' -f 1 | grep -v '^kxt_spin_' | sort)" "$(sort stayers)"
		! grep -q 'are upper bounds' "$run.err" || continue
		for module in $(table modules "$run" | awk '$1 ~ /^kxt_spin_/ { print $1 }'); do
			nr_walked=$((nr_walked + 1))
			same <(functions "$module") <(table symbols "$run" |
				awk -v module="$module" '$5 == module && $6 == "func" && $4 ~ /^kxt_/ && $4 !~ /init/ { print $2, $4 }')
		done
	done
	((nr_walked))
}
