# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Workloads whose truth is known: each load runs under a label of its own, and
# leaves its file's name and its sections' addresses in /out/loads/LABEL.

# shellcheck source=tests/vm/guest/lib.sh
. /kmapx/lib.sh

# That is 60 ticks or more, each with a sample.
SPIN_MS=600

start_perf() {
	use_extra perf
	export HOME=/out/home
	mkdir $HOME
	perf version >perf.version
	load kmapx
}

# names FILE: leaves FILE.names.
names() {
	perf script -G -F comm,ip,sym,dso -i "$1" >"$1.names"
}

# names_if_big_endian FILE: perf 6.1 can read such a recording only on such a machine. Others are read outside.
names_if_big_endian() {
	[ "$(uname -m)" != s390x ] || names "$1"
}

# exact OUTPUT WORKLOAD OPTION...
exact() {
	local output="$1" workload="$2"
	shift 2
	kmapx-perf record -o "$output" -a -e cpu-clock -F 999 "$@" -- sh -ec ". /kmapx/perf-lib.sh; $workload"
}

# note LABEL MODULE FILE
note() {
	mkdir -p /out/loads
	{
		echo "$2 $3"
		grep -r . "/sys/module/$2/sections"
	} >"/out/loads/$1"
}

# enter LABEL a|b|c [PARAMETERS]. Build "r" is c under a's name.
enter() {
	if [ "$2" = r ]; then
		labelled "$1" load /tmp/renamed.ko ""
		note "$1" kxt_spin_a kxt_spin_c
	else
		labelled "$1" load "/kmapx/kxt_spin_$2.ko" "${3-}"
		note "$1" "kxt_spin_$2" "kxt_spin_$2"
	fi
}

# spin LABEL a|b|c
spin() {
	labelled "$1" write "/sys/module/kxt_spin_$2/parameters/run" $SPIN_MS
}

leave() {
	labelled "$1" unload "kxt_spin_$2"
}

# visit LABEL a|b|c [PARAMETERS]
visit() {
	enter "$@"
	spin "$1" "$2"
	leave "$1" "$2"
}

# turns SCENARIO
turns() {
	visit "$1.1" a
	visit "$1.2" b
	visit "$1.3" a
}

# steady ROUNDS: a module from outside /lib/modules, a stock one, and the core.
steady() {
	spin outside b
	(
		printf stay >/proc/self/comm
		for _ in $(seq "$1"); do
			for name in $(seq 50); do
				: >"/tmp/merged/$name"
			done
		done
	)
}

# Modules a and b take a turn each, under labels that no earlier turn had. Prints where they were.
take_turns() {
	local name label
	for name in a b; do
		label=turns.$name$(find /out/loads -name 'turns.*' | wc -l)
		enter "$label" $name
		text_address kxt_spin_$name
		spin "$label" $name
		leave "$label" $name
	done
}

# base_address MODULE
base_address() {
	awk -v name="$1" '$1 == name { print $6 }' /proc/modules
}

# lies_in_c ADDRESS START: whether it is past the START of c's text, which has 0xc000 bytes or more.
# The shell's numbers are signed, so only the low halves are compared.
lies_in_c() {
	local offset=$((0x${1#0x????????} - 0x${2#0x????????}))
	[ $offset -gt 0 ] && [ $offset -lt $((0xc000)) ]
}

# Small modules fill the holes until the text of one starts within what was c's.
overlap() {
	local n=99 start
	enter overlap.1 c
	start=$(base_address kxt_spin_c)
	spin overlap.1 c
	leave overlap.1 c
	while true; do
		[ $((n += 1)) -lt 400 ] || fail "set-up: none of 300 small modules started within the text of kxt_spin_c"
		sed "s/kxt_spin_b/kxt_pad$n/g" /kmapx/kxt_spin_b.ko >/tmp/pad.ko
		labelled "overlap.$n" load /tmp/pad.ko ""
		note "overlap.$n" "kxt_pad$n" kxt_spin_b
		! lies_in_c "$(base_address "kxt_pad$n")" "$start" || break
	done
	visit overlap.2 c
	labelled "overlap.$n" write "/sys/module/kxt_pad$n/parameters/run" $SPIN_MS
	grep -o '^kxt_pad...' /proc/modules | xargs rmmod
	visit overlap.3 c
}

# Module a is loaded before it starts, as turns.0.
churn() {
	spin turns.0 a
	leave turns.0 a
	until_reused take_turns
	visit turns.1 a
	overlap

	visit builds.1 a
	enter builds.2 r
	spin builds.2 a
	leave builds.2 a

	labelled core write /sys/module/kxt_busy/parameters/core $SPIN_MS
	visit edges b edge_ms=$SPIN_MS
	enter during c
	spin during c
}
