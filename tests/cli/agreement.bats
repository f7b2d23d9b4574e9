#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The steps that make the table of declarations, on made-up kernels.

load cli

# agreed "SERIES NAME SPELLING"...
agreed() {
	printf '%s\n' '# A comment.' 'starter base:int' >starters
	printf '%s\n' 'made_* [?] base:char' >macros
	printf '%s\n' "$@" | awk -f "$TOP/declarations/agree.awk" starters macros - | sort | paste -sd ,
}

@test "a row needs two series, and every kernel must agree on it" {
	equal "$(agreed {1,2}" both base:int" {1,1}" one_series base:int" {1,2}" changed base:int" "3 changed typedef:bool")" \
		"both base:int"
}

@test "a length is kept if all agree on it, and const if any has it" {
	equal "$(agreed {1,2}" same [4] [2] base:int" "1 grown [4] base:int" "2 grown [5] base:int" \
		"1 inner [4] [2] base:int" "2 inner [4] [3] base:int" "1 locked const struct:s" "2 locked struct:s")" \
		"grown [?] base:int,locked const struct:s,same [4?] [2] base:int"
}

@test "unnamed types, starters and what a prefix types get no row, but an exception to a prefix does" {
	equal "$(agreed {1,2}" "{"unnamed * ?","starter base:int","made_a [3] base:char","made_b base:int"})" "made_b base:int"
}

@test "variables are spelt without sizes, and an array is not const itself" {
	gcc -xc - -g -c -o object <<<'struct s { int a; }; const struct s *const names[2] = { 0 }; unsigned long (*hook)(struct s *, ...);'
	run -0 awk -f "$TOP/kmod/declared/dwarf.awk" -f "$TOP/declarations/variables.awk" <(readelf --debug-dump=info object)
	equal "$(sort <<<"$output")" "hook * (2) base:long-unsigned-int * struct:s void
names [2] const * const struct:s"
}

@test "the collected rows leave out every starter" {
	equal "$(awk '/^#/ || !NF { next } NR == FNR { starter[$1]; next } $1 in starter' "$TOP"/declarations/{starters,collected})" ""
	(($(wc -l <"$TOP/declarations/collected") > 10000))
}
