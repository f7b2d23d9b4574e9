#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Exact recordings in each of perf's modes, with their names held to the .ko files.

load guest
load perf

setup_file() {
	boot modes
	write_truth
}

@test "call chains, several events, a tracepoint and -k mono" {
	exact chains chains
}

@test "deferred call chains, which perf names after init and exit code has been freed" {
	[[ $(<perf.version) != *" "[56].* ]] || skip "this perf can't defer them"
	exact deferred deferred
	for name in '(kxt_b_init|init_module)' '(kxt_b_exit|cleanup_module)'; do
		grep -Eq "^ *deferred.edges .* $name " deferred.data.names
	done
	[[ $ARCH == amd64 ]] || return 0
	other_perf report --stats -i deferred.data | grep CALLCHAIN_DEFERRED
	# Each keeps its user part, which starts with the C library's function.
	awk -v RS= '/kxt_b_(init|exit)|(init|cleanup)_module *\n/ && /^ *deferred.edges/ { n++; lost += !/\n\t +7[0-9a-f]+ / }
		END { print n, lost; exit n < 50 || lost }' <(guest_perf script -F comm,ip,sym -i deferred.data)
}

@test "-z and, where the kernel has it, --buildid-mmap" {
	exact zipped zipped
}

@test "on a stable clock, record leaves perf its own" {
	equal "$(clock_of zipped.data) $(clock_of chains.data)" "default 1"
}

@test "pipe mode" {
	equal "$(od -An -j 8 -N 8 -t x1 piped.data | tr -d ' 0')" 1
	exact piped piped
}

@test "the workload's status, a signal and a bad event end it as they end perf" {
	equal "$(<status.status)" "$(<status.stock.status)"
	equal "$(<signal.status)" 143
	grep -aq /kmapx/kmapx.ko status.data
	grep -aq /kmapx/kmapx.ko signal.data
	(($(<bad-event.status) != 0))
	equal "$(find . -name 'bad-event.data*' -o -name 's*.data.raw-*')" ""
}

@test "inject takes a recording that was made under kptr_restrict, and says that it can't check the boot" {
	succeeded restricted-record
	succeeded restricted
	contains "$(<restricted.err)" "cannot check the boot of restricted.raw"
	[[ $(<forced.err) != *"cannot check"* ]]
}

@test "inject refuses a history that starts too late or has losses, unless forced" {
	failed late "the history starts too late" --force
	failed lossy "the history has lost"
	[[ ! -e late.data && ! -e lossy.data ]]
	succeeded forced
}
