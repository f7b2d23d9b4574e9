#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kmapx-perf mmap, read by stock perf.

load cli

@test "each record has its exact range; no code means no record" {
	diff - <(kmapx-perf mmap --text --from "$SMALL") <<-'END'
		PERF_RECORD_MMAP -1/0: [0(0x3000) @ 0]: x [kernel.kallsyms]_text
		PERF_RECORD_MMAP -1/0: [0x3ff80002100(0xf00) @ 0]: x /lib/modules/6.1.0-test/first.ko
		PERF_RECORD_MMAP -1/0: [0x3ff80003000(0x1000) @ 0]: x /lib/modules/6.1.0-test/middle.ko
		PERF_RECORD_MMAP -1/0: [0x3ff80006000(0x1000) @ 0]: x /lib/modules/6.1.0-test/notext.ko
		PERF_RECORD_MMAP -1/0: [0x3ff80100040(0x1c0) @ 0]: x /lib/modules/6.1.0-test/last.ko
	END
}

@test "without _text, the reference is _stext" {
	edited 's/ _text / _other /'
	contains "$(kmapx-perf mmap --text --from edited)" "[0(0x3000) @ 0x1000]: x [kernel.kallsyms]_stext"
}

# The outside truth is in "each record has its exact range".
@test "against itself: perf reads both kinds of record in both byte orders" {
	edited 's/arch=s390x/arch=x86_64/; s/endian=big/endian=little/'
	for from in "$SMALL" edited; do
		for kind in "" --mmap2; do
			kmapx-perf mmap $kind --from "$from" -o data
			kmapx-perf mmap $kind --text --from "$from" >text
			equal "$(grep -c ^PERF_RECORD_MMAP text)" 5
			same_mmaps text data
			contains "$(perf evlist -v -i data)" "sample_type: IP|TID|TIME, mmap: 1, sample_id_all: 1${kind:+, mmap2: 1}"
			contains "$(perf report --header-only -i data)" "arch : $(title arch "$from")"
		done
	done
}

@test "a record's size is its fields, its padded name and the attr's trailer" {
	for kind in 40: 72:--mmap2; do
		# shellcheck disable=SC2086 # an option or nothing
		kmapx-perf mmap ${kind#*:} --from "$SMALL" -o data
		perf report -D -i data | grep -a PERF_RECORD_MMAP | tr -d '[]:' | bigawk -v fields="${kind%:*}" '
			{ name = length($NF) + ($NF ~ /^kernel/ ? 2 : 0) }
			num($3) != fields + int((name + 8) / 8) * 8 + 16 { complain($0) }
			END { verdict(NR == 5) }'
	done
}

@test "a module with no build-id takes nothing from its neighbours" {
	kmapx-perf mmap --mmap2 --from "$SMALL" -o data
	mapfile -t records < <(perf_mmaps data)
	contains "${records[1]}" "<aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa>"
	contains "${records[2]}" "@ 0 00:00 0 0]"
	contains "${records[3]}" "<dddddddddddddddddddddddddddddddddddddddd>"
	equal "$(perf buildid-list -i data | grep -o '^[0-9a-f]\{4\}' | sort | xargs)" "0011 aaaa dddd eeee"
}

@test "a module's name stays one component of the path" {
	edited 's#(^| )last #\1../../x #'
	contains "$(kmapx-perf mmap --text --from edited)" '/6.1.0-test/..\057..\057x.ko'
}

@test "records that would overlap are refused" {
	edited '3s/0xf00/0xf01/'
	refused "overlaps at 0x3ff80003000" kmapx-perf mmap --from edited
}
