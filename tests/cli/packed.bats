#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Compressed files and archives.

load cli

PACKERS=(gzip xz zstd bzip2)

# A report as sos lays it out, with "uname" as a link.
make_report() {
	cp -r "$FIXTURES/s390-report" "$1"
	mkdir -p "$1"/{sos_commands/kernel,var/log}
	mv "$1/uname" "$1/sos_commands/kernel/uname_-a"
	ln -s sos_commands/kernel/uname_-a "$1/uname"
	seq 20000 >"$1/var/log/messages"
}

# steady_tar FOLDER: a tarball with the same bytes on every run, so that damage to it is the same too.
steady_tar() {
	tar -c --format=gnu --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner --mode=755 "$1"
}

@test "a compressed table, list, log, recording or ELF file is read like a plain one" {
	echo "sample 1500 0x1024" | "$TOP/build/fakeperf" big >perf.data
	echo "pc : 0000000000001024" >log
	kmapx-elf --from "$SMALL" -o elf
	for pack in "${PACKERS[@]}"; do
		$pack -c "$SMALL" | kmapx save --from - | cmp - "$SMALL"
		$pack <"$MAP" >packed
		kmapx save --from packed | identical - <(kmapx save --from "$MAP")
		$pack <log >packed
		equal "$(kmapx decode --from "$SMALL" packed)" "pc : 0000000000001024 (f+0x4/0x24 inexact=code)"
		$pack <perf.data >packed
		contains "$(kmapx check --from "$SMALL" packed)" "0 of 1 kernel samples"
		$pack <elf >packed
		contains "$(kmapx check --from "$SMALL" packed)" "is of this boot"
	done
}

# The outside truth is in "a saved folder has the rows of its files" of system.bats.
@test "against itself: a sosreport's tarball is read like its folder, in any order and from a pipe" {
	make_report sosreport-pot
	kmapx save --from "$FIXTURES/s390-report" -o clean
	[[ -s clean ]]
	for pack in cat "${PACKERS[@]}"; do
		tar -c sosreport-pot | $pack >report
		kmapx save --from report | cmp - clean
	done
	find sosreport-pot ! -type d | sort -r | tar -czT - | kmapx save --from - | cmp - clean
	tar -cC sosreport-pot . | kmapx save --from - | cmp - clean
}

@test "an archive of one file is that file" {
	tar -czf one.tar.gz -C "$FIXTURES" small.kmapx
	kmapx save --from one.tar.gz | cmp - "$SMALL"
}

@test "an archive with two reports or none, or with a bad file, is refused by name" {
	make_report one
	make_report two
	refused "more than one report" kmapx symbols --from <(tar -cz one two)
	refused "has neither proc/kallsyms nor proc/modules" kmapx symbols --from <(tar -cz one/var one/sys)
	sed -i '4i some words' one/proc/kallsyms
	tar -czf bad.tgz one
	refused "bad.tgz/one/proc/kallsyms:4: expected an address" kmapx symbols --from bad.tgz
}

@test "a compressed file that is cut short is refused, with no output" {
	make_report report
	steady_tar report >report.tar
	for pack in "${PACKERS[@]}"; do
		for file in "$SMALL" report/var/log/messages report.tar; do
			$pack <"$file" >whole
			head -c $(($(stat -c %s whole) * 2 / 3)) whole >short
			if [[ $file == *messages ]]; then
				refused "short: the compressed data is cut short" kmapx decode --from "$SMALL" short
			else
				refused "short: the compressed data is cut short" kmapx symbols --from short
			fi
		done
	done
}

# flip_bits FILE: writes flipped.1 to flipped.60, each with another bit changed. The last are in the trailer.
flip_bits() {
	python3 - "$1" <<-'END'
		import random, sys
		data = open(sys.argv[1], "rb").read()
		random.seed(1)
		places = random.sample(range(16, len(data)), 52) + list(range(len(data) - 8, len(data)))
		for number, place in enumerate(places, 1):
		    flipped = bytearray(data)
		    flipped[place] ^= 1 << random.randrange(8)
		    open(f"flipped.{number}", "wb").write(flipped)
	END
}

@test "a changed bit that the compressor's own test finds is refused, in a file, a tarball or a pipe" {
	make_report report
	steady_tar report >report.tar
	cp "$MAP" map
	for case in gzip:map gzip:report.tar xz:report.tar zstd:report.tar bzip2:report.tar; do
		"${case%:*}" <"${case#*:}" >whole
		flip_bits whole
		found=0
		for file in flipped.*; do
			"${case%:*}" -t <"$file" 2>/dev/null && continue
			found=$((found + 1))
			refused "$file" kmapx symbols --from "$file"
			[[ $case != gzip:map ]] || refused "cut short or corrupt" kmapx check --from - < <(cat "$file")
		done
		echo "$case: $found"
		((found > 50))
	done
}

@test "so is a damaged .gz within an archive, or under another compression, or as a log" {
	gzip <"$MAP" >whole
	flip_bits whole
	# Only its checksum is wrong.
	mv flipped.53 map.gz
	tar -cf wrapped.tar map.gz
	refused "incorrect data check" kmapx symbols --from wrapped.tar
	refused "compressed again after gzip" kmapx symbols --from <(xz <map.gz)
	refused "incorrect data check" kmapx decode --from "$SMALL" map.gz
}

# The outside truth is in "a saved folder has the rows of its files" of system.bats.
@test "against itself: a zip file's links are not taken for files" {
	make_report report
	python3 - <<-'END'
		import os, zipfile
		with zipfile.ZipFile("report.zip", "w", zipfile.ZIP_DEFLATED) as archive:
		    link = zipfile.ZipInfo("report/uname")
		    link.external_attr = 0o120777 << 16
		    archive.writestr(link, "sos_commands/kernel/uname_-a")
		    for folder, _, names in os.walk("report"):
		        for name in set(names) - {"uname"}:
		            archive.write(f"{folder}/{name}")
	END
	kmapx save --from report.zip | identical - <(kmapx save --from "$FIXTURES/s390-report")
}

# The outside truth is in "a saved folder has the rows of its files" of system.bats.
@test "against itself: a report may have a file called contents, bytes after its end, or be large and wrapped in another archive" {
	make_report report
	echo "what is in this report" >report/contents
	kmapx save --from "$FIXTURES/s390-report" -o clean
	[[ -s clean ]]
	tar -cf report.tar report
	echo >>report.tar
	kmapx save --from report.tar | cmp - clean
	truncate -s 70M report/var/log/messages
	tar -cf report.tar report
	tar -c report.tar | zstd -1 >wrapped
	kmapx save --from wrapped | cmp - clean
}
