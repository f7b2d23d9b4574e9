#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A stock recording of modules that stay, made exact afterwards.

load guest
load perf

setup_file() {
	boot steady
	write_truth
}

@test "modules that stay, from /lib/modules and from outside it" {
	exact steady stay
	exact steady outside
	md5sum -c steady.md5
}

@test "a report after rmmod" {
	exact gone stay
	exact gone outside
}

@test "a pack is reported on another machine, and is under a quarter of --kcore's size" {
	tar -xf steady.tar.gz -C "$BATS_TEST_TMPDIR"
	pack=$BATS_TEST_TMPDIR/steady
	other_perf script -F comm,ip,sym,dso -i steady.raw >elsewhere.raw.names
	other_perf --buildid-dir "$pack/debug" script -F comm,ip,sym,dso -i "$pack/perf.data" >elsewhere.data.names
	exact elsewhere stay
	exact elsewhere outside
	echo "pack: $(du -k steady.tar.gz | cut -f 1) KiB, --kcore $(<kcore.kib) KiB" | tee -a figures
	(($(stat -c %s steady.tar.gz) * 4 <= $(<kcore.kib) * 1024))
	# This machine's perf may be older than the one that recorded.
	perf --buildid-dir "$pack/debug" script -F comm,ip,sym,dso -i "$pack/perf.data" >older.data.names
	exact older stay
}

@test "the core's samples have a name that kallsyms has for the nearest address below" {
	{
		awk 'NF == 3 { print $1, 0, $3 }' kallsyms
		awk '$4 ~ /kernel|kmapx\/6b/ { print substr("0000000000000000" $2, length($2) + 1), 1, $3 }' steady.data.names
	} | sort | bigawk '!$2 { if ($1 "" != at) delete names; at = $1 ""; names[$3]; next }
		$3 == "[unknown]" { unknown++; next } { n++ } !($3 in names) { complain($0) }
		END { verdict(n > 500 && unknown * 200 < n) }'
}

@test "every other record and header feature passes through" {
	records() {
		other_perf report --stats -i "$1" | awk '/stats:/ { n++ } n == 1 && $1 !~ /MMAP|KSYMBOL|TOTAL/ { print $1, $3 }'
		other_perf script --show-mmap-events -F ip -i "$1" | grep -a 'PERF_RECORD_MMAP' | grep -av ' -1/0: '
		other_perf report --header-only -I -i "$1" | grep -av 'captured on\|offset\|data size'
	}
	same <(records steady.raw) <(records steady.data)
}

# The outside truth is in "modules that stay".
@test "against itself: this machine makes the same recording from the saved tables" {
	kmapx-perf inject --no-refine --buildid-dir "$BATS_TEST_TMPDIR" --from steady.kmapx -i steady.raw | cmp - steady.data
}
