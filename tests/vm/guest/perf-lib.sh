# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Workloads whose truth is known: each load runs under a label of its own, and
# leaves its file's name and its sections' addresses in /out/loads/LABEL.

# Enough for 50 samples.
SPIN_MS=400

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

steady() {
	spin outside b
	(
		printf stay >/proc/self/comm
		# A small kernel is through these rounds too soon for enough samples.
		round=0 end=$(($(date +%s) + 4))
		while [ $((round += 1)) -le 200 ] || [ "$(date +%s)" -lt $end ]; do
			for name in $(seq 50); do
				: >"/tmp/merged/$name"
			done
		done
	)
}

# Module a is loaded before it starts, as turns.0.
churn() {
	spin turns.0 a
	leave turns.0 a
	visit turns.b b
	turns turns

	# Small modules fill the holes until one takes the start of c's place, and the next lies within it.
	visit overlap.1 c
	local last=160 n=99
	while [ $n -lt $last ]; do
		n=$((n + 1))
		sed "s/kxt_spin_b/kxt_pad$n/g" /kmapx/kxt_spin_b.ko >/tmp/pad.ko
		labelled "overlap.$n" load /tmp/pad.ko ""
		note "overlap.$n" "kxt_pad$n" kxt_spin_b
		! grep -q "/\.text:$(cut -c 1-15 "/sys/module/kxt_pad$n/sections/.text")" /out/loads/overlap.1 || last=$((n + 1))
	done
	visit overlap.2 c
	labelled "overlap.$n" write "/sys/module/kxt_pad$n/parameters/run" $SPIN_MS
	grep -o '^kxt_pad...' /proc/modules | xargs rmmod
	visit overlap.3 c

	visit builds.1 a
	enter builds.2 r
	spin builds.2 a
	leave builds.2 a

	visit edges b edge_ms=$SPIN_MS
	enter during c
	spin during c
}
