#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Large inputs give the right result, within a limit on memory. Their speed is the benchmark's to measure.

load cli

# A list of 300,000 symbols, its saved file, and the memory that saving it took.
setup_file() {
	export LARGE=$BATS_FILE_TMPDIR/large
	awk 'BEGIN { for (i = 0; i < 300000; i++) printf "ffffffff81%06x t function_%d\n", 16 * i, i }' >"$LARGE"
	/usr/bin/time -f %M -o "$LARGE.kib" kmapx save --from "$LARGE" >"$LARGE.saved"
}

@test "300,000 symbols are saved within 64 MiB" {
	equal "$(grep -c function_ "$LARGE.saved")" 300000
	(($(<"$LARGE.kib") < 64 * 1024))
}

# The outside truth is in "300,000 symbols are saved".
@test "against itself: a large table is printed within the memory that saving it needs" {
	for form in "" --json; do
		/usr/bin/time -f %M -o printed kmapx symbols --from "$LARGE" $form >output
		equal "$(grep -c function_ output)" 300000
		(($(<printed) < 2 * $(<"$LARGE.kib")))
	done
}

@test "10,000 modules are each read, drawn and bounded" {
	mkdir -p host/proc
	awk 'BEGIN { for (i = 9999; i >= 0; i--) printf "m%d 32768 0 - Live 0xffffffffc%04x000\n", i, 4 * i }' >host/proc/modules
	awk 'BEGIN { for (i = 0; i < 10000; i++) printf "ffffffffc%04x010 t f%d\t[m%d]\n", 4 * i, i, i }' | cat "$MAP" - >host/proc/kallsyms
	equal "$(kmapx symbols --from host -r -o size -m 'm*' | uniq -c | xargs)" "1 0x7ff0 9999 0x3ff0"
	equal "$(kmapx layout --from host | awk 'NR > 1 { print $NF }')" "$(seq -f m%g 0 9999)"
}

@test "check finds each bad map among 10,000 modules, with its own samples" {
	mkdir -p host/proc
	awk 'BEGIN { for (i = 0; i < 10000; i++) printf "m%d 16384 0 - Live 0xffffffffc%04x000\n", i, 4 * i }' >host/proc/modules
	awk 'BEGIN { for (i = 0; i < 10000; i++) printf "ffffffffc%04x010 t f%d\t[m%d]\n", 4 * i, i, i }' | cat "$MAP" - >host/proc/kallsyms
	# Each even map runs a page into the next module, where it has 1 to 7 samples. Each odd module
	# also has a sample past that page. The last map is of a module that was never there.
	awk 'BEGIN {
		for (i = 9999; i >= 0; i--) printf "mmap 0xffffffffc%04x000 %d 0 /m%d.ko\n", 4 * i, i % 2 ? 16384 : 20480, i
		print "mmap 0xffffffffd0000000 4096 0 /gone.ko"
		for (i = 1; i < 10000; i += 2) printf "sample 1000 0xffffffffc%04xfff %d\nsample 2000 0xffffffffc%04x000\n", 4 * i, 1 + i % 7, 4 * i + 1
		print "sample 3000 0xffffffffd0000000 3"
	}' | "$TOP/build/fakeperf" little >in.data
	run -1 kmapx check --from host in.data
	awk 'BEGIN {
		for (i = 9998; i >= 0; i -= 2) printf "overlapping /m%d.ko %d\noversized /m%d.ko %d\n", i, 1 + (i + 1) % 7, i, 1 + (i + 1) % 7
		print "stale /gone.ko 3"
	}' >expected
	same expected <(awk '{ print $2, $3, $(NF - 1) }' <<<"$output" | sed '$d')
	contains "$(tail -n 1 <<<"$output")" "$(awk '$1 != "oversized" { bad += $3 } END { print bad, "of", bad + 5000 }' expected) kernel samples"
}

@test "a full file's large, unknown member is not read into memory, first or last, listed or not" {
	tar -xf "$FIXTURES/v1/s390x-6.12.tar.zst"
	# Larger than all the memory that kmapx gets below.
	truncate -s 256M kmapx/vmcore
	pack() {
		tar -cb 128 "$@" | zstd --fast --single-thread
	}
	pack kmapx/vmcore kmapx/[b-u]* >first
	pack kmapx/[b-u]* kmapx/vmcore >last
	echo 'vmcore 0x10000000 0x0' >>kmapx/contents
	sed -i "1s/rows=[0-9]*/rows=$(grep -vc '^#' kmapx/contents)/" kmapx/contents
	pack kmapx >listed
	for from in first last listed kmapx; do
		contains "$(ulimit -v 250000 && kmapx lookup --from $from vfs_read)" " vfs_read+0x0/"
	done
	refused "unpack it first" kmapx modules --from <(tar -cb 128 kmapx/vmcore)
}
