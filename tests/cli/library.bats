#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# libkmapx as another program finds it: installed, and through pkg-config.

load cli

setup_file() {
	export ROOT=$BATS_FILE_TMPDIR/root
	make -s -C "$TOP" install-library PREFIX="$ROOT"
	export PKG_CONFIG_PATH=$ROOT/lib/pkgconfig LD_LIBRARY_PATH=$ROOT/lib
}

# compile SOURCE [FLAG...]: from a copy, so that it can find nothing of the checkout.
compile() {
	local name=${1##*/}
	cp "$1" .
	# shellcheck disable=SC2046 # a list of flags
	cc -Wall -Wextra -Werror "${@:2}" -o "${name%.c}" "$name" $(pkg-config --cflags --libs libkmapx)
}

@test "it exports the header's functions and nothing else, each with a version and a manual page" {
	cc -E -P -x c "$ROOT/include/kmapx.h" | grep -Eo '\bkmapx_\w+\(' | tr -d '(' >declared
	same <(sed -E 's/_(snapshot_at|lookup_gone)$/&@@KMAPX_2/; t; s/$/@@KMAPX_1/' declared) \
		<(nm -D --defined-only "$ROOT/lib/libkmapx.so" | awk '$2 != "A" { print $3 }')
	contains "$(readelf -d "$ROOT/lib/libkmapx.so")" "soname: [libkmapx.so.1]"
	while read -r name; do
		grep -qF "\\fB$name\\fR(" "$ROOT/share/man/man3/$name.3"
	done <declared
	equal "kmapx $(pkg-config --modversion libkmapx)" "$(kmapx --version | head -n 1)"
}

@test "the header stands alone, in strict C99 and in C++" {
	printf '%s\n' '#include <kmapx.h>' 'int main(void) { kmapx_close(0); return 0; }' >empty.c
	for compiler in "cc -std=c99" "c++ -x c++"; do
		# shellcheck disable=SC2046 # a list of flags
		$compiler -pedantic -Wall -Wextra -Werror empty.c $(pkg-config --cflags --libs libkmapx)
		./a.out
	done
}

@test "the examples in C and Python name a saved file's addresses as its rows do" {
	compile "$TOP/examples/lookup.c"
	zcat "$FIXTURES/v1/s390x-6.1.kmapx.gz" >saved
	# The last byte of every 50th function that has its address to itself, and then a hole.
	table symbols saved | bigawk '$6 == "func" && num($2) { row[$1] = $0; count[$1]++ }
		END { for (at in row) if (count[at] == 1 && n++ % 50 == 0) {
			$0 = row[at]
			print hex(num($1) + num($2) - 1), $4 "+" hex(num($2) - 1) "/" $2, $5, $7
		} print "0x7fff00000000 unknown" }' >expected
	(($(wc -l <expected) > 10))
	for example in ./lookup "$TOP/examples/lookup.py"; do
		# shellcheck disable=SC2046 # a list of addresses
		run -1 "$example" saved $(cut -d ' ' -f 1 expected)
		diff expected - <<<"$output"
		head -c 2000 saved >short
		refused "short:" "$example" short 0x1000
	done
}

@test "the profiler builds" {
	compile "$TOP/examples/profile.c" -std=c11
	contains "$(readelf -d profile)" "[libkmapx.so.1]"
}

@test "walking a snapshot gives the rows of its file" {
	compile "$TOP/tests/library/walk.c"
	zcat "$FIXTURES/v1/s390x-6.1.kmapx.gz" >saved
	./walk saved >walked
	same <(for name in modules regions symbols; do table $name saved; done) walked
}

@test "the library answers as of a moment on each clock, and tells what has gone" {
	compile "$TOP/tests/vm/programs/past.c"
	cat "$FIXTURES"/{small.kmapx,past.history} >saved
	# The log's clock is 0, CLOCK_MONOTONIC 1, and the time of day 2.
	run -0 ./past saved 3ff80500010 0 39900000000 1 40600000000 2 1798761595000000000 0 5000000000 2 1 3 1
	equal "$output" "was newer_function brief 55000000000
0 brief_function brief
0 was brief_function brief 40000000000
0 newer_function brief
1 unknown
-34
-22"
	run -0 ./past "$SMALL" 3ff80500010 0 1
	equal "$output" $'unknown\n-61'
}
