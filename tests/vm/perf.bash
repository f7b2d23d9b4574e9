# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the bats files whose guests record the workloads of guest/perf-lib.sh.

# Leaves "truth", for score.awk, in the guest's output folder, and goes there.
write_truth() {
	local file module build
	cd "$OUT" || return
	for file in loads/*; do
		read -r module build <"$file"
		sed '1d; s|.*/||; s/:/ /' "$file" | ko_functions "$build" | sed "s/^/${file#*/} $module /"
	done >truth
	: >figures
}

# score NAMES SCENARIO [OWNERS]: "SAMPLES RIGHT WRONG UNKNOWN"
score() {
	bigawk -v owners="${3-0}" -f "$TOP/tests/perf/score.awk" truth "$1" | sed -n "s/^$2 //p"
}

# exact RECORDING SCENARIO: no wrong name, and 99.9% right. Stock perf's figures go beside it.
exact() {
	local samples right wrong unknown stock=-
	[[ -e $1.data.names ]] || guest_perf script -G -F comm,ip,sym,dso -i "$1.data" >"$1.data.names"
	read -r samples right wrong unknown < <(score "$1.data.names" "$2" 1)
	[[ ! -e $1.raw.names ]] || stock=$(score "$1.raw.names" "$2")
	echo "$1 $2: kmapx $samples $right $wrong $unknown, stock $stock" | tee -a figures
	((samples >= 50 && wrong == 0 && right * 1000 >= samples * 999))
}

# Sets COMMAND to the guest's version of perf, or PERF_SUITE's, for this machine.
choose_perf() {
	local suite root
	suite=${PERF_SUITE:-$(perf_suite)}
	root=$CACHE/extra/perf-$suite-$HOST_ARCH
	debian_install "$suite" "$HOST_ARCH" "$root" "linux-perf/$suite"
	root_command "$root" /usr/bin/perf
}

# Runs that perf here, with no kmapx and none of the guest's files but those in PERF_HOME.
other_perf() {
	local COMMAND
	choose_perf
	HOME=${PERF_HOME:-$BATS_TEST_TMPDIR} "${COMMAND[@]}" "$@"
}

# Runs it with the cache that the guest has left.
guest_perf() {
	PERF_HOME=$OUT/home other_perf "$@"
}

# clock_of RECORDING: the number of its events' clock, or "default".
# perf doesn't swap that field of a recording in the other byte order, so the number is then in its top byte.
clock_of() {
	guest_perf evlist -v -i "$1" | awk '
		/^#/ { next }
		!match($0, / clockid: [0-9]+/) { print "default"; next }
		{
			id = substr($0, RSTART + 10, RLENGTH - 10) + 0
			print id % 2 ^ 24 ? id : id / 2 ^ 24
		}' | sort -u
}

# perf_archive HOME: runs that perf's script for "perf archive", which calls perf by name.
perf_archive() {
	local COMMAND bin=$BATS_TEST_TMPDIR/bin
	choose_perf
	mkdir -p "$bin"
	printf '#!/bin/bash\nexec %s "$@"\n' "${COMMAND[*]@Q}" >"$bin/perf"
	# bzip2 would take minutes over a debug vmlinux.
	printf '#!/bin/sh\nexec cat\n' >"$bin/bzip2"
	chmod +x "$bin"/*
	HOME=$1 PATH=$bin:$PATH "${COMMAND[-1]%/bin/perf}/lib/perf-core/perf-archive"
}
