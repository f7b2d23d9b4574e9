#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The step of the module's build that reads the kernel's headers, on made-up headers.

load cli

# header NAME LINE...
header() {
	mkdir -p include/linux arch
	touch include/linux/module.h
	printf '%s\n' "${@:2}" >"include/linux/$1.h"
}

# declared [FLAG...]: "NAME SIZE" for each variable.
declared() {
	sh "$TOP/kmod/declared/collect" "$PWD/work" readelf include arch gcc -Iinclude "$@" >declarations.h
	zcat work/rows.gz | awk '$1 != "#" { print $1, $2 }' | xargs
}

@test "a variable has the size of its type, unless that is incomplete or may go on" {
	header a 'struct open { int count; char bytes[]; };' 'struct holder { int a; struct open last; };' \
		'extern int one, many[3][5];' 'extern char endless[];' 'extern struct unknown incomplete;' \
		'extern struct open flexible;' 'extern struct holder nested;' 'extern void function(int);' \
		'static inline int inner(void) { extern short local; return local; }'
	equal "$(declared)" "endless 0 flexible 0 incomplete 0 many 60 nested 0 one 4"
}

@test "an open array in a member doesn't count where a union has room for it" {
	header a 'struct open { int count; char bytes[]; };' 'union roomy { struct open open; char room[64]; };' \
		'union tight { struct open open; char room[2]; };' 'extern union roomy bare;' \
		'extern struct { int a; union roomy last; } task;' 'extern struct { int a; union tight last; } cramped;'
	equal "$(declared)" "bare 0 cramped 0 task 68"
}

@test "a header that doesn't compile costs only its own variables" {
	header a '#include <linux/missing.h>' 'extern int first;'
	header b 'extern no_such_t second;' 'extern short third;'
	header c '#error not for this machine' 'extern int fourth;'
	equal "$(declared)" "third 2"
}

@test "where two headers clash, no variable gets the other one's type" {
	header a 'struct s { int a; };' 'enum { N = 2 };' 'typedef char t;' 'struct twice { int a; };' \
		'extern struct s first;' 'extern int both;'
	header b 'struct s { int a[8]; };' 'enum { N = 16 };' 'typedef int t;' 'struct twice { int a; };' \
		'extern struct s second;' 'extern int third[N];' 'extern t fourth;' 'extern short both;' \
		'extern struct twice fifth;'
	equal "$(declared)" "fifth 4 first 4"
}

@test "the title tells whether a plain char is signed" {
	header a 'extern char letter;'
	for sign in signed unsigned; do
		equal "$(declared "-f$sign-char")" "letter 1"
		equal "$(zcat work/rows.gz | head -n 1)" "# kmapx declarations 0 char=$sign"
	done
}
