#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Where the running kernel's variables get their sizes and types: the module, BTF, or a reduced vmlinux.

load guest
load sizes
load types

setup_file() {
	use_drgn
	boot fleet
	cd "$OUT" || return
	# shellcheck disable=SC2035 # no name starts with a dash
	judge_types *.syms
}

@test "every type that the live --types claims is the debug vmlinux's, and lookup names members" {
	succeeded types
	equal "$(<types.err)" ""
	typed types.syms 1000
	succeeded members
	contains "$(<members.out)" "member=init_uts_ns."
}

@test "without the module, most variables have a type all the same, and none a wrong one" {
	succeeded unloaded
	equal "$(<unloaded.err)" ""
	typed unloaded.syms 10000
}

@test "a module that was built for another build of the kernel declares nothing" {
	grep -q ' decl$' snapshot
	equal "$(grep -c ' decl$' misfit.symbols) $(wc -c <misfit.declarations)" "0 0"
	grep -q ' data$' misfit.symbols
	grep -q '^note *sizes .*no declarations for this build' misfit-check.out
}

# The outside truth is in "so do the variables'" of sizes.bats.
@test "against itself: kmapx check counts the variables by how their sizes are known" {
	count() {
		table symbols snapshot | grep -c " vmlinux object $1$"
	}
	grep -Eq "^ok +sizes .*variables: 0 from a vmlinux, $(count decl) from their declarations, $(count data) from their bytes" check.out
	equal "$(grep -c 'no declarations' check.out)" 0
}

# bats test_tags=amd64-6_1
@test "where BTF lists the global variables, they have their sizes and types from it" {
	score=$(score_sizes "$VMLINUX" btf.symbols)
	echo "$score"
	contains "$score" "wrong 0"
	(($(awk '$1 == "basis" && $2 == "btf" { print $3 }' <<<"$score") > 10000))
	# BTF has only the number of all elements for an array of several dimensions.
	typed btf.syms 10000 different
}

@test "in its standard place it makes every size exact, for the commands and for the library" {
	all_exact fleet.symbols
	equal "$(cut -d ' ' -f 2- fleet.library)" "vm_swappiness+0x0/0x4 vmlinux elf"
	truth=$(awk '$5 == "vmlinux" && $7 == "elf" && $6 == "func" { print $2, $4 }' fleet.symbols | sort -u)
	files=(fleet.syms)
	# Of the files that kmapx-perf gives perf, the largest is the core's.
	[[ $ARCH != amd64 ]] || files+=("$(find fleet.cache -name elf -printf '%s %p\n' | sort -n | sed -n '$s/.* //p')")
	for file in "${files[@]}"; do
		equal "$(elf_symbols "$file" | awk '{ print $2, $5 }' | sort -u | comm -13 - <(echo "$truth") | head)" ""
	done
}

@test "and it gives every listed variable its type" {
	succeeded fleet
	typed fleet.syms 10000
	equal "$(awk 'NR == FNR { if ($5 == "vmlinux" && $6 ~ /object|percpu/) listed[$4]; next }
		$1 == "fleet.syms" && $2 == "missing" && $3 in listed' fleet.symbols verdicts | head)" ""
}
