# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the tests on made-up recordings. Each has a home of its own, and the file "saved".

setup() {
	begin_test
	export HOME=$PWD
	# perf before 7.x reads a foreign file's KSYMBOL records without swapping them.
	cat "$SMALL" "$FIXTURES/small.history" | sed 's/arch=s390x/arch=x86_64/; s/endian=big/endian=little/' >saved
}

# recording LINE...: see tests/perf/fakeperf.c.
recording() {
	printf '%s\n' "$@" | "$TOP/build/fakeperf" little ${PIPE:+pipe} ${RICH:+rich} >in.data
}

names() {
	perf "${@:2}" script -F ip,sym -i "$1" | awk '{ print $2 }' | xargs
}
