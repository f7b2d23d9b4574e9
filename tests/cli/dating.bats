#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The facts by which a line is dated, in saved files: ftrace's clocks, when generated code was made,
# and the boot's date. tests/vm/clocks.bats holds them to a kernel.

load cli

DATE=boot_date_ns=1798761500000000000

# with_history_keys KEYS: the small snapshot and a history whose title has those too, as "edited".
with_history_keys() {
	sed "1s/\$/ $1/" "$FIXTURES/past.history" | cat "$SMALL" - >edited
}

# with_program TIME: the small snapshot and a BPF program that was made then, as "edited".
with_program() {
	awk -v time="$1" '/^# kmapx/ { table = $3 }
		table != "regions" { print; next }
		/^# kmapx/ { sub(/rows=10/, "rows=11"); print; next }
		/^# owner/ { print $0, "made_mono_ns"; next }
		!NF { next }
		{ print $0, "-" }
		++rows == 10 { print "[bpf] text 0x000003ff80900000 0x40", time }' "$SMALL" >edited
}

# saved_key KEY SOURCE: its values in what "save" writes, each once.
saved_key() {
	kmapx save --from "$2" 2>/dev/null | { grep -o " $1=[^ ]*" || true; } | cut -d = -f 2 | sort -u
}

@test "ftrace's clocks survive a round trip" {
	for lead in 0:0 1800000000:1800000250 -7:-3 -2305843009213693952:2305843009213693952; do
		with_history_keys "sched_lead_ns=$lead trace_clocks=local,global,mono,other"
		kmapx save --from edited | identical - edited
	done
	with_history_keys trace_clocks=mono,perf,sundial
	equal "$(saved_key trace_clocks edited)" global,mono,other
	equal "$(saved_key sched_lead_ns edited)" ""
	with_history_keys "sched_lead_ns=- trace_clocks=-"
	kmapx save --from edited | identical - <(cat "$SMALL" "$FIXTURES/past.history")
}

@test "a bad lead is refused" {
	for lead in '' 5 5: :5 6:5 -3:-7 +1:2 --1:2 1:2:3 0x1:0x2 0:2305843009213693953 -9223372036854775808:0; do
		with_history_keys "sched_lead_ns=$lead"
		refused "the title has a bad value for sched_lead_ns: '$lead'" kmapx save --from edited
	done
}

@test "the time when generated code was made survives a round trip, and lists don't show it" {
	with_program 45500000001
	kmapx save --from edited | identical - edited
	kmapx regions --raw --from edited >raw
	equal "$(sed -n '2p; $p' raw)" "# owner kind start size
[bpf] text 0x000003ff80900000 0x40"
	equal "$(kmapx regions --json --from edited | jq -c '.regions[-1] | keys')" '["kind","owner","size","start"]'
}

@test "a column is a time only under that name, and must then be a number" {
	with_program 45500000001
	sed -i 's/made_mono_ns/weight/' edited
	equal "$(kmapx save --from edited | grep -F '[bpf]')" "[bpf] text 0x000003ff80900000 0x40"
	for time in soon -1 0x10 18446744073709551616; do
		with_program $time
		refused "made_mono_ns '$time' is not a decimal number" kmapx save --from edited
	done
	with_program ''
	refused "the row is cut short: 4 fields, where regions has 5" kmapx save --from edited
}

@test "the boot's date survives a round trip, and gets into no list or ELF file" {
	edited "s/^# kmapx .*/& $DATE/"
	kmapx save --from edited | identical - edited
	kmapx modules --raw --from edited | identical - <(kmapx modules --raw --from "$SMALL")
	kmapx-elf --from edited -o dated.elf
	kmapx-elf --from "$SMALL" -o plain.elf
	identical dated.elf plain.elf

	edited "8s/\$/ $DATE/"
	equal "boot_date_ns=$(saved_key boot_date_ns edited)" $DATE
	edited '1s/$/ boot_date_ns=yesterday/'
	refused "edited:1: the title has a bad value for boot_date_ns" kmapx save --from edited
}

@test "the machine's distance from UTC survives a round trip, and must be a range of under 26 hours" {
	edited 's/^# kmapx .*/& utc_offset=-18000:-14400/'
	kmapx save --from edited | identical - edited
	for bad in 3600 7200:3600 0:99999 east:west; do
		edited "1s/\$/ utc_offset=$bad/"
		refused "edited:1: the title has a bad value for utc_offset" kmapx save --from edited
	done
}

@test "a folder or a tarball has the boot's date from proc/stat, however long its lines are" {
	make_host
	equal "$(saved_key boot_date_ns host)" ""
	printf '%s\n' 'cpu  1 2 3 4' "intr 9$(printf ' 0%.0s' {1..40000})" 'ctxt 77' 'btime 1798761500' 'processes 5' >host/proc/stat
	tar -czf host.tar.gz host
	for source in host host.tar.gz; do
		equal "boot_date_ns=$(saved_key boot_date_ns $source)" $DATE
	done
	sed -i 's/$/\r/' host/proc/stat
	equal "boot_date_ns=$(saved_key boot_date_ns host)" $DATE
}

@test "a proc/stat that is cut or damaged leaves the date unknown" {
	make_host
	for text in '' 'ctxt 7\nbtime 179876' 'ctxt 7\nbtime \n' 'ctxt 7\nbtime -5\n' 'ctxt 7\nbtime 99999999999\n' 'ctxt 7\nabtime 5\n'; do
		printf %b "$text" >host/proc/stat
		kmapx save --from host -o saved 2>/dev/null
		equal "$(grep -c boot_date_ns saved)" 0
	done
}
