#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# "make demo", as the README has it. The names that it must show are those of the fixture modules.

load guest

setup_file() {
	export OUT=$JOB_OUT
	rm -rf "$OUT"
	mkdir -p "$OUT"
	# make takes KERNEL from the environment.
	(cd "$TOP" && bash -e <(readme_block 'make demo' | commands_of)) >"$OUT/printed" 3>&-
}

# part NUMBER
part() {
	awk -v wanted="$1." '/^[0-9]\. / { is_in = $1 == wanted; next } is_in' printed | tee /dev/stderr
}

@test "two modules take one address, and only the exact profile names their functions" {
	for number in 1 2; do
		equal "$(part $number | grep '^ *0x' | uniq -c | awk '{ print $1 }')" 2
	done
	equal "$(part 1 | grep -c %)" 4
	equal "$(part 1 | grep -c kxt_)" 0
	same <(printf '%s\n' '[kxt_spin_a] kxt_a_'{hot,cold} '[kxt_spin_b] kxt_b_'{hot,cold}) <(part 2 | awk '/%/ { print $2, $4 }')
}

@test "the tables have a module's function, and on s390x its GOT and PLT" {
	part 3 | grep -E ' kxt_a_hot +kxt_spin_a +func +elf$'
	[[ $ARCH != s390x ]] || equal "$(part 3 | awk '$1 == "qeth" { print $2 }' | xargs)" ".got .plt .text"
}

@test "gdb has no name without the file, and with it goes from the module into the core" {
	equal "$(part 4 | awk '/#/ { print $4 }' | uniq)" '??'
	contains "$(part 5 | awk '/#/ { print $4 }' | xargs)" "kxt_stop kxt_record kxt_run param_attr_store"
}
