# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Two modules take turns at one address, and log it. A line's tag is ROUND.STAY.LETTER.MOMENT.

export TRACING=/sys/kernel/tracing

# stay LETTER SECONDS: a stay of any length has a line in its middle too.
stay() {
	stays=$((stays + 1))
	labelled stay load "/kmapx/kxt_say_$1.ko" "tag=$round.$stays.$1"
	text_address "kxt_say_$1"
	if [ "$2" != 0 ]; then
		sleep $(($2 / 2))
		echo 1 >"/sys/module/kxt_say_$1/parameters/say"
		sleep $(($2 / 2))
	fi
	labelled stay unload "kxt_say_$1"
}

# one_round SECONDS...: a turn of that length for each module. Prints the lowest and highest place.
one_round() {
	local seconds stays=0
	round=$((round + 1))
	for seconds; do
		stay a "$seconds"
		stay b "$seconds"
	done >/tmp/round
	sort /tmp/round | sed -n '1p; $p'
}

# swap SECONDS...: only the last round had one address throughout, so its number is left in "round".
swap() {
	local round=0
	until_reused one_round "$@"
	echo $round >round
}

# trace_lines FOLDER CLOCK: that buffer of ftrace's gets every line of printk's, with its own time.
trace_lines() {
	echo "$2" >"$1/trace_clock"
	echo 1 >"$1/events/printk/console/enable"
	echo 1 >"$1/tracing_on"
}
