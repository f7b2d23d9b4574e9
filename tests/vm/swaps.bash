# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the tests of what guest/swaps-lib.sh has logged. Each sets SWAP_LINES to the lines of a round.

# shellcheck source=tests/vm/guest.bash
. "${BASH_SOURCE[0]%/*}/guest.bash"

# The guest's own zone.
export TZ=UTC

# judge RULE: the decoded text on standard input. See judge_swaps.awk.
judge() {
	awk -v rule="$1" -v round="$(<round)" -v expected="$SWAP_LINES" -f "$VM/judge_swaps.awk"
}

# named RULE SAVED TEXT...: decodes and judges each, and tells of all that fail.
named() {
	local text status=0
	for text in "${@:3}"; do
		kmapx decode --from "$2" "$text" | judge "$1" | sed "s/^/$text with $2: /" || status=1
	done
	return $status
}

# The rule for ftrace's clock "local". On an unstable clock it drifts from printk's by tens of
# milliseconds, so a line that close to a swap has to get both names.
rule_for_local() {
	if grep -Eq 'Unstable clock|Marking unstable' dmesg.busybox; then
		echo rough
	else
		echo exact
	fi
}

# history_key KEY SAVED
history_key() {
	title "$1" <(grep '^# kmapx history' "$2")
}

# line_times TEXT: "TAG MICROSECONDS" for each line of the last round, in dmesg's or ftrace's form.
line_times() {
	sed -En "s/^(.*[[ ])([0-9]+)\.([0-9]{6})[]:] .*kxt-line ($(<round)\.[^ ]*) .*/\4 \2\3/p" "$1"
}

# How many microseconds ftrace's "local" clock was ahead of printk's. ftrace stamps a line second, so
# the least difference is the truest.
measured_lead() {
	awk 'NR == FNR { logged[$1] = $2; next }
		FNR == 1 || $2 - logged[$1] < least { least = $2 - logged[$1] }
		END { print least }' <(line_times dmesg.busybox) <(line_times trace.local)
}

has_true_lead() {
	local range lead slack=5000
	range=$(history_key sched_lead_ns saved.local) lead=$(measured_lead)
	echo "the lines show $lead us, and the history has $range ns"
	[[ $range && $lead ]] && ((${range%:*} / 1000 - slack < lead && lead < ${range#*:} / 1000 + slack))
}

# has_true_boot_date SAVED
has_true_boot_date() {
	equal "btime $(title boot_date_ns "$1")" "$(<boot-date)000000000"
}
