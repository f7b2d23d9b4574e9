#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A guest's own lines, on each clock and from each tool, are named rightly across swaps at one address.
# needs.bash makes amd64-7.3's clock unstable.

load swaps

export SWAP_LINES=14

setup_file() {
	boot clocks
}

# made_time SAVED: when the BPF program at the address in "program" was made.
made_time() {
	table regions "$1" | awk -v start="$(cut -d ' ' -f 1 program)" '$1 == "[bpf]" && $3 == start { print $5 }'
}

# programs_are_named: in the decoded text on standard input.
programs_are_named() {
	local lines
	lines=$(grep kxt-program)
	echo "$lines"
	[[ $lines == *"kxt-program one"*"kxt-program two"*_kxt_later+0x0/* && ${lines%%kxt-program two*} != *kxt_later* ]]
}

# bats test_tags=amd64-6_1,amd64-6_12
@test "set-up: the clock is stable, and ftrace's is so far from printk's that it would mislead" {
	grep 'sched_clock: Marking stable' dmesg.busybox
	run ! grep 'sched_clock: Marking unstable' dmesg.busybox
	# A module's last line comes well within a millisecond of its unload.
	lead=$(measured_lead)
	echo "the lead is $lead us"
	((lead > 5000))
}

# bats test_tags=amd64-7_3
@test "set-up: the clock is unstable" {
	grep 'Unstable clock detected' dmesg.busybox
}

@test "a history has the lead of ftrace's local clock" {
	has_true_lead
}

@test "a history has the clocks that ftrace was on, wherever tracefs is mounted, and mounts none" {
	for clock in local global mono; do
		equal "$(history_key trace_clocks saved.$clock)" $clock
	done
	equal "$(history_key trace_clocks saved.counter)" other
	equal "$(history_key trace_clocks saved.all)" local,global,mono,other
	equal "$(history_key trace_clocks <(kmapx save --from elsewhere.tar.zst))" local
	equal "$(history_key trace_clocks saved.none)" ""
	grep -q debugfs mounts.none
	run ! grep tracefs mounts.none
}

@test "a saved file has the boot's date, with the module or without" {
	has_true_boot_date saved.local
	has_true_boot_date saved.without
	has_true_boot_date <(kmapx save --from elsewhere.tar.zst)
}

# bats test_tags=amd64
@test "a saved file has the time when a BPF program was made, with the module or without" {
	read -r _ before after <program
	for saved in saved.local saved.without <(kmapx save --from elsewhere.tar.zst); do
		made=$(made_time "$saved")
		echo "$saved has $made, for $before to $after"
		((before <= made && made <= after))
	done
}

# bats test_tags=amd64
@test "a BPF program is not named on a line from the time of the one that it replaced" {
	kmapx decode --from saved.local dmesg.default | programs_are_named
	programs_are_named <live.dmesg
	programs_are_named <followed
}

@test "on printk's clock each line gets only its own module's name" {
	named exact saved.local kmsg dmesg.{busybox,default,r,x,d,json}
}

@test "on ftrace's clocks each line gets only its own module's name" {
	named "$(rule_for_local)" saved.local trace.local
	for clock in global mono; do
		named exact saved.$clock trace.$clock
	done
}

@test "so it does live, and from a decode that ran throughout" {
	judge exact <live.dmesg
	judge exact <followed
	judge "$(rule_for_local)" <live.trace
}

@test "where ftrace's clock is in doubt, and from perf, the true name is among those given" {
	named any saved.all trace.{local,global,mono,counter}
	named any saved.none trace.{local,global,mono,counter}
	for clock in local global mono; do
		named rough saved.$clock perf.script
	done
}

@test "with dmesg's dates, only a line near a swap gets both names" {
	named rough saved.local dmesg.{T,xT,dT,iso}
	# It gives a minute now and then, and otherwise only the time since the line before.
	named any saved.local dmesg.e
}

@test "with journalctl's times, only a line near a swap gets both names" {
	mapfile -t forms < <(printf '%s\n' journal.* | grep -vx journal.cat)
	((${#forms[@]} >= 15))
	named rough saved.local "${forms[@]}"
}

@test "a line with no time gets both names" {
	named untimed saved.local dmesg.{t,delta} journal.cat
	named untimed saved.counter trace.counter
}
