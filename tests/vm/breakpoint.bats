#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The events of "kmapx breakpoint", as perf takes them.

load guest
load perf
load types

setup_file() {
	use_drgn
	boot breakpoint
}

# writers NAME: the CPU of each write in that recording.
writers() {
	PERF_SUITE=trixie-backports other_perf script -F cpu -i "$1.data" | awk '{ print $1 }'
}

@test "breakpoint watches a variable by its name alone, an element of a member, and one CPU's copy" {
	equal "$(<swappiness.event)" "mem:$(address vm_swappiness)/$(ask_vmlinux "drgn.sizeof(prog['vm_swappiness'])"):w"
	equal "$(writers swappiness | wc -l)" 3
	offset=$(offset_of uts_namespace 'name.nodename[2]')
	equal "$(<hostname.event)" "$(printf 'mem:0x%x/1:w' $(($(address init_uts_ns) + offset)))"
	[[ $(writers hostname) ]]
	equal "$(writers forks | sort -u)" "[001]"
}

@test "breakpoint says what is wrong with a name" {
	failed no-cpu "give --cpu"
	failed no-member "has no member" nothing
	failed past-end 16
}
