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
		print "mmap 0xffffffff81000000 4096 0xffffffff81000000 [kernel.kallsyms]_stext"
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

# each TEMPLATE: a line for each of many_modules.awk's 3,000 pairs. In it, N is the pair's number, PAGE
# the page of stayN, and TENS the seconds of the pair's events, less their last digit.
each() {
	awk -v template="$1" 'BEGIN {
		for (i = 0; i < 3000; i++) {
			line = template
			gsub(/PAGE/, sprintf("ffffffffc%04x", i + 1), line)
			gsub(/TENS/, i + 1, line)
			gsub(/N/, i, line)
			print line
		}
	}'
}

@test "among 6,000 modules with a name in common, decode finds the one that each line means" {
	awk -v count=3000 -f "$TOP/tests/cli/many_modules.awk"
	# decodes TABLE LINE NOTE: both are templates.
	decodes() {
		each "$2" >log
		kmapx decode --from "$1" log 2>errors | identical - <(each "$2 ($3)")
	}
	shared=ffffffffc0000044 cleanup=cleanup_module+0x4/0x20
	decodes past.kmapx "[TENS3.000000] $shared" "$cleanup [goneN]"
	decodes past.kmapx "[TENS5.000000] $shared" "unknown, was $cleanup [goneN], unloaded at TENS4.000000"
	decodes past.kmapx "[TENS3.000000] $cleanup [goneN]" "0x$shared $cleanup [goneN]"
	decodes past.kmapx "[TENS3.000000] $shared cleanup_module+0x4" "0x$shared $cleanup [goneN]"
	decodes past.kmapx "[TENS3.000000] goneN_work+8" "0xffffffffc0000008 goneN_work+0x8/0x40 [goneN]"
	decodes now.kmapx "$cleanup [stayN]" "0xPAGE044 $cleanup [stayN]"
	decodes now.kmapx "cleanup_module at PAGE044" "$cleanup [stayN]"
	decodes now.kmapx "stayN_work+0x8" "0xPAGE008 stayN_work+0x8/0x40 [stayN]"

	# In another boot each module lay 256 MiB higher, as its own frame shows.
	{ each "[<PAGE044>] $cleanup [stayN]" && each "RAX: PAGE008"; } | sed s/ffffffffc/ffffffffd/ >log
	kmapx decode --from now.kmapx log 2>errors | tail -3000 |
		identical - <(each "RAX: PAGE008 (stayN_work+0x8/0x40 [stayN])" | sed s/ffffffffc/ffffffffd/)
}

@test "among 6,000 modules with a name in common, lookup finds the one that each query means" {
	awk -v count=3000 -f "$TOP/tests/cli/many_modules.awk"
	each stayN_work | kmapx lookup --from past.kmapx | identical - <(each "0xPAGE000 stayN_work+0x0/0x40 stayN")
	for query in stayN:cleanup_module "cleanup_module+0x0/0x20 [stayN]"; do
		each "$query" | kmapx lookup --from past.kmapx | identical - <(each "0xPAGE040 cleanup_module+0x0/0x20 stayN")
	done
	kmapx lookup --from past.kmapx --at 10013 cleanup_module >output
	equal "$(awk '{ print $3 }' output)" "$(seq -f stay%g 0 1000 && echo gone1000)"
	run -1 kmapx lookup --from past.kmapx --at 10015 0xffffffffc0000008
	equal "$output" "0xffffffffc0000008 unknown (was gone1000_work+0x8/0x40 in gone1000, unloaded at 10014.000000)"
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
