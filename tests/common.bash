# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For every bats file.

bats_require_minimum_version 1.5.0
set -o pipefail

TOP=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd -P)
export TOP FIXTURES=$TOP/tests/fixtures PATH=$TOP/build/bin:$PATH:/usr/sbin LC_ALL=C
# No tool may look for debug files on the network.
export DEBUGINFOD_URLS=

# shellcheck source=tests/oracle.bash
. "$TOP/tests/oracle.bash"
# shellcheck source=tests/pages.bash
. "$TOP/tests/pages.bash"

# title KEY FILE: from the first title.
title() {
	sed -n "1s/.* $1=\([^ ]*\).*/\1/p" "$2"
}

# same EXPECTED ACTUAL: files with the same lines in any order, and not none.
same() {
	local expected
	expected=$(sort "$1")
	[[ $expected ]] || { echo "nothing was expected" && return 1; }
	diff <(echo "$expected") <(sort "$2") | cut -c 1-200 | sed -n 1,20p
}

# equal ACTUAL EXPECTED
equal() {
	[[ $1 == "$2" ]] || { printf 'got:      %s\nexpected: %s\n' "$1" "$2" && return 1; }
}

# contains TEXT PART
contains() {
	[[ $1 == *"$2"* ]] || { printf 'got:     %s\nwithout: %s\n' "$1" "$2" && return 1; }
}

# build_id ELF
build_id() {
	readelf -n "$1" 2>/dev/null | sed -n 's/.*Build ID: //p'
}

# gdb_symbols ELF ADDRESS...: "name + offset" or "none" for each.
gdb_symbols() {
	printf 'info symbol %s\n' "${@:2}" >"$BATS_TEST_TMPDIR/gdb-commands"
	# gdb takes "f.part.0" and "a__b" for Ada.
	gdb-multiarch -nx -batch -ex 'set print demangle off' -x "$BATS_TEST_TMPDIR/gdb-commands" "$1" |
		sed 's/ in section .*//; s/^No symbol matches.*/none/'
}

# perf_mmaps FILE: the records as stock perf reads them.
perf_mmaps() {
	perf report -D -i "$1" 2>/dev/null | grep -ao 'PERF_RECORD_MMAP.*'
}

# same_mmaps TEXT FILE: perf 6.1 doesn't swap a foreign MMAP2's protection, so
# that is compared only in a little-endian file.
same_mmaps() {
	local script=
	[[ $(head -c 8 "$2") == PERFILE2 ]] || script='s/: ...p /: /'
	diff <(sed "$script" "$1") <(perf_mmaps "$2" | sed "$script") | sed -n 1,10p
}
