# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the tests that run the commands on saved files. None reads this machine's kernel.

# shellcheck source=tests/common.bash
. "${BASH_SOURCE[0]%/*}/../common.bash"

export SMALL=$FIXTURES/small.kmapx

# Every setup starts with this. bats notes where it is before each command, which costs more than
# most commands do. Here it does so only in the test's own lines, and names those if one fails.
begin_test() {
	set +o functrace
	declare -ft "$BATS_TEST_NAME"
	# Without this, bats names line 1 when a [[ ]] or (( )) fails.
	declare -ft bats_error_trap bats_check_status_from_trap bats_teardown_trap || true
	cd "$BATS_TEST_TMPDIR" || return
}

setup() {
	begin_test
}

# edited SED-SCRIPT: a changed copy of the small snapshot, as "edited".
edited() {
	sed -E "$1" "$SMALL" >edited
	! cmp -s "$SMALL" edited
}

# refused TEXT COMMAND...: it exits with 1, prints nothing, and says TEXT. Sets REFUSAL to all that it said.
refused() {
	local status=0
	REFUSAL=$("${@:2}" 2>&1 >refused.out) || status=$?
	contains "$REFUSAL" "$1" && equal "status $status" "status 1" || return
	[[ ! -s refused.out ]] || { echo "it printed:" && head refused.out && return 1; }
}

# identical FILE FILE: the same bytes, and not none. Either may be a pipe, or "-".
identical() {
	cat "$1" >identical.first
	[[ -s identical.first ]] || { echo "$1 is empty" && return 1; }
	cmp identical.first "$2"
}

export MAP=$FIXTURES/System.map

# make_host: the folder "host", with the core of System.map and two modules.
make_host() {
	mkdir -p host/proc/sys/kernel/random
	{
		cat "$MAP"
		printf 'ffffffffc0%s\t[%s]\n' '400000 t jug_fill' jug '400080 t jug_pour' jug '400100 t jug_end' jug \
			'402000 d jug_level' jug '402080 d jug_lid' jug '500000 t mug_fill' mug '500080 t mug_end' mug
	} >host/proc/kallsyms
	printf '%s 16384 0 - Live 0xffffffffc0%s00000\n' jug 4 mug 5 >host/proc/modules
	echo x86_64 >host/proc/sys/kernel/arch
	echo 6.1.0-pot >host/proc/sys/kernel/osrelease
	echo 99999999-2222-3333-4444-555555555555 >host/proc/sys/kernel/random/boot_id
}
