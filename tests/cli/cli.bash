# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the tests that run the commands on saved files. None reads this machine's kernel.

# shellcheck source=tests/common.bash
. "${BASH_SOURCE[0]%/*}/../common.bash"

export SMALL=$FIXTURES/small.kmapx

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# edited SED-SCRIPT: a changed copy of the small snapshot, as "edited".
edited() {
	sed -E "$1" "$SMALL" >edited
	! cmp -s "$SMALL" edited
}

# refused TEXT COMMAND...: it exits with 1, prints nothing, and says TEXT.
refused() {
	local status=0
	"${@:2}" >refused.out 2>refused.err || status=$?
	contains "$(<refused.err)" "$1"
	equal "$status $(wc -c <refused.out)" "1 0"
}
