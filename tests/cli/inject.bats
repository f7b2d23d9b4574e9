#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kmapx-perf inject and pack, and kmapx check, on made-up recordings.

load cli
load recordings

export PIPE

@test "each sample keeps its own owner, in a file or a pipe" {
	for PIPE in '' 1; do
		recording "mmap 0x3ff80100000 0x9000 0 /lib/gone.ko" "sample 1000 0x1024" "sample 1999 0x3ff80100044" \
			"sample 2500 0x3ff80100044" "sample 3500 0x3ff80200004" "sample 3501 0x3ff80100044" "sample 4500 0x3ff80200004"
		kmapx-perf inject --from saved -i - < <(cat in.data) >out.data
		equal "$(names out.data)" "f gone_function [unknown] last_init last_function [unknown]"
	done
}

@test "rounds don't apply a change early or late" {
	sed -i 's/^unload 2000/unload 55000/; s/^load 3000/load 55000/; s/^live 4000/live 56000/; s/until_ns=9000/until_ns=999999/' saved
	recording "sample 1000 0x3ff80100044 100000"
	kmapx-perf inject --from saved -i in.data -o out.data
	equal "$(names out.data | tr ' ' '\n' | uniq -c | xargs)" "54000 gone_function 46000 last_function"
}

@test "a record that the kernel has made too long moves no change" {
	for record in "ksymbol 1100 0x3ff80600000 0x100 0" "bpf 1100" "poke 1100"; do
		recording "sample 1000 0x1024" "$record 0x3ff80002100" "sample 1200 0x1024" "sample 3500 0x3ff80100044"
		kmapx-perf inject --from saved -i in.data -o out.data
		equal "$(perf script -D -i out.data | awk '$2 ~ /^0x/ && /RECORD_SAMPLE|RECORD_MMAP2.*last.ko/ { printf "%8s %s\n", $2, $1 }' |
			sort | awk '{ print $2 }' | xargs)" "1000 1200 3000 3500"
	done
}

# The outside truth is in "each sample keeps its own owner".
@test "against itself: each record's type, size and build-id are its own, and a second inject changes nothing" {
	recording "id $(printf %040d 7) /lib/first.ko" "sample 5000 0x1024"
	kmapx-perf inject --from saved -i in.data -o out.data
	same <(perf buildid-list -i out.data | cut -d ' ' -f 1) <(perf_mmaps out.data | grep -Eo '[0-9a-f]{40}')
	equal "$(perf buildid-list -i out.data | cut -d ' ' -f 1 | sort -u | wc -l)" 5
	kmapx-perf inject --from saved -i out.data | cmp - out.data
}

@test "a recording of another kernel or boot is refused, naming both" {
	recording "id $(printf %040d 7) [kernel.kallsyms]" "sample 5000 0x1024"
	refused "in.data and saved are from different kernels: build-ids $(printf %040d 7) and 0011" \
		kmapx-perf inject --force --from saved -i in.data
	recording "mmap 0x2000 0x1000 0x2000 [kernel.kallsyms]_stext" "sample 5000 0x1024"
	refused "different boots: _stext is at 0x2000 and at 0x1000" kmapx-perf inject --force --from saved -i in.data
}

@test "a history with a reload of kmapx after the first sample is refused for that" {
	echo "sample 150 0x1024" | "$TOP/build/fakeperf" big >in.data
	cat "$FIXTURES"/small.{kmapx,history} | sed '/^lost /s/3$/0/' >reloaded
	refused "kmapx has been reloaded since the first sample" kmapx-perf inject --from reloaded -i in.data -o out.data
}

@test "a history that can't vouch for the samples is refused, unless forced" {
	for fault in "sample 50 0x1024:starts too late" "sample 150 0x1024:has lost 3 events" "sample 9001 0x1024:ends too early" \
		"mmap 0x3ff80002100 0x100 0 /other.ko:it has /other.ko at 0x3ff80002100"; do
		recording "${fault%:*}" "sample 5000 0x1024"
		refused "${fault#*:}" kmapx-perf inject --from saved -i in.data
		kmapx-perf inject --force --from saved -i in.data -o out.data
	done
}

@test "without a history it says so, and names only the modules that perf saw" {
	sed -i '/kmapx history/,$d; /^# kmapx/s/$/ since_ns=1 since_mono_ns=1/' saved
	recording "mmap 0x3ff80002100 0x9000 0 /first.ko" "sample 1 0x3ff80002104" "sample 2 0x3ff80100044"
	run -0 kmapx-perf inject --from saved -i in.data -o out.data
	contains "$output" "has no history"
	equal "$(names out.data)" "twin [unknown]"
}

@test "an unknown record passes through, and an AUX trace is refused by name" {
	recording "record 55" "record 200" "sample 5000 0x1024"
	kmapx-perf inject --from saved -i in.data -o out.data
	contains "$(od -An -v -t x1 out.data | tr -d ' \n')" "3700000000001800$(printf %032d 0)c800000000001800"
	recording "record 70"
	refused "AUX trace" kmapx-perf inject --from saved -i in.data
	refused "in a folder" kmapx-perf inject --from saved -i .
}

@test "a file that is cut anywhere, or corrupt, gives an error and no output" {
	recording "sample 5000 0x1024 4"
	whole=$(stat -c %s in.data)
	((whole > 270))
	for ((size = 0; size < whole; size += 13)); do
		head -c "$size" in.data >cut.data
		refused "cut.data: " kmapx-perf inject --from saved -i cut.data -o out.data
	done
	printf '\3\0' | dd of=in.data bs=1 seek=270 conv=notrunc status=none
	refused "in.data: offset 264: corrupt" kmapx-perf inject --from saved -i in.data -o out.data
	equal "$(find . -name 'out.data' -o -name '.kmapx-*')" ""
}

@test "it never alters its input" {
	recording "sample 5000 0x1024"
	cp in.data before
	ln in.data link
	kmapx-perf inject --from saved -i in.data -o out.data
	run -2 kmapx-perf inject --from saved -i in.data -o link
	run -2 kmapx-perf pack --from saved -i in.data -o in.data
	cmp before in.data
}

@test "memory doesn't grow with the recording, and a full disk or a signal leaves no file" {
	sed -i 's/ until_ns=.*//' saved
	for count in 1 1500000; do
		recording "sample 5000 0x1024 $count"
		/usr/bin/time -f %M -o kib kmapx-perf inject --from saved -i - -o - < <(cat in.data) | wc -c >written
		(($(<written) > $(stat -c %s in.data)))
		peaks+=("$(tail -n 1 kib)")
	done
	# Three bytes for each sample would be too much.
	((peaks[1] < 20000 && peaks[1] - peaks[0] < 4000))
	mkdir out
	refused "cannot write" bash -c 'ulimit -f 1000; kmapx-perf inject --from saved -i in.data -o out/file'
	# strace dies of the signal that killed the command.
	ulimit -c 0
	for signal in TERM ALRM XCPU; do
		run -$((128 + $(kill -l $signal))) strace -qq -o /dev/null -e trace=write -e inject=write:signal=$signal:when=20 \
			kmapx-perf inject --from saved -i in.data -o out/file
		equal "$(ls -A out)" ""
	done
}

@test "pack makes a recording exact, and perf needs nothing else" {
	recording "sample 1999 0x3ff80100044" "sample 2000 0x1024"
	kmapx-perf pack --from saved -i in.data -o web.tar.gz
	rm -r .debug
	tar -xf web.tar.gz
	equal "$(names web/perf.data --buildid-dir "$PWD/web/debug")" "gone_function f"
}

@test "record passes perf's options and the workload's on, and takes its own" {
	for option in --th:threads --threads=cpu:threads --kc:kcore --switch-o=1s:switch-output --switch-output-e=x:switch-output-event --timestamp-file:timestamp-filename; do
		run -2 kmapx-perf record -a "${option%:*}" -- true
		contains "$output" "perf's --${option#*:} "
	done
	run -2 kmapx-perf record --all-cpus gcc -o program x.c
	contains "$output" "is 'gcc' the command"
	run -2 kmapx-perf record -e cycles --from saved -- true --threads
	contains "$output" "use --from with inject"
}

@test "check counts the samples in overlapping, oversized and stale maps" {
	recording "mmap 0x1000 0x1000 0x1000 [kernel.kallsyms]_stext" \
		"mmap 0x3ff80002100 0x2000 0 /first.ko" "mmap 0x3ff80003000 0x1000 0 /middle.ko" "mmap 0x3ff80100000 0x200 0 /gone.ko" \
		"sample 1000 0x3ff80003004 3" "sample 1100 0x3ff80004004 2" "sample 1995 0x3ff80100044 9" "sample 3000 0x1024"
	run -1 kmapx check --from saved in.data
	equal "$(awk '{ print $2, $3, $(NF - 1) }' <<<"$output" | sed '$d' | xargs)" "overlapping /first.ko 3 oversized /first.ko 5 stale /gone.ko 4"
	contains "$output" "9 of 15 kernel samples"
	kmapx-perf inject --from saved -i in.data -o out.data
	kmapx check --from saved out.data
}

@test "check counts the samples that are in no map, and lists no map that has none" {
	recording "mmap 0x1000 0x1000 0x1000 [kernel.kallsyms]_stext" "mmap 0x3ff80002100 0x2000 0 /first.ko" "ksymbol 900 0x3ff80600000 0x100 0" "sample 5000 0x1024 2" \
		"sample 5100 0x3ff80600004" "sample 5200 0x3ff80100044 7"
	run -1 kmapx check --from saved in.data
	equal "$(awk '{ print $1, $2 }' <<<"$output" | xargs)" "problem unmapped problem samples"
	contains "$output" "7 of 10 kernel samples"
}

@test "a recording that was rewritten without the module, after unseen changes or by force is never called exact" {
	sed '/kmapx history/,$d; /^# kmapx/s/$/ bounds_only=1/' saved >plain
	sed '/kmapx history/,$d; /^# kmapx/s/$/ since_ns=6000 since_mono_ns=6000/' saved >changed
	sed 's/until_ns=9000/until_ns=4500/' saved >short
	for PIPE in '' 1; do
		recording "sample 5000 0x1024" "sample 5001 0x3ff80100044"
		for options in "--from plain" "--from changed" "--force --from short"; do
			# shellcheck disable=SC2086 # a list of options
			kmapx-perf inject $options -i in.data -o out.data
			equal "$(names out.data)" "f last_function"
			run -0 kmapx check out.data
			contains "$output" "without a whole history"
			[[ $output != *"made exact"* ]]
		done
		kmapx-perf inject --force --from saved -i in.data -o out.data
		contains "$(kmapx check out.data)" "has been made exact"
	done
	recording "sample 5000 0x1024" "sample 5001 0x3ff80700000"
	kmapx-perf inject --from plain -i in.data -o out.data
	run -1 kmapx check out.data
	contains "$output" "1 of 2 kernel samples"
}

@test "another build of a module is told by the table of build-ids" {
	recording "mmap 0x3ff80002100 0xf00 0 /first.ko" "id $(printf %040d 7) /first.ko" "sample 5000 0x3ff80002104"
	refused "it has /first.ko at 0x3ff80002100" kmapx-perf inject --from saved -i in.data
	run -1 kmapx check --from saved in.data
}

@test "an exact recording is not rewritten with other symbols" {
	recording "sample 1999 0x3ff80100044"
	kmapx-perf inject --from saved -i in.data -o out.data
	refused "exact already" kmapx-perf inject --from <(sed '/kmapx history/,$d' saved) -i out.data
	refused "exact already" kmapx-perf inject --from <(sed 's/build_id=00/build_id=ff/' saved) -i out.data
}

@test "an exact recording is not rewritten with a module that has moved since" {
	sed -i '/kmapx history/,$d' saved
	recording "sample 5000 0x3ff80100044"
	kmapx-perf inject --from saved -i in.data -o out.data
	kmapx-perf inject --from saved -i out.data | cmp - out.data
	refused "exact already" kmapx-perf inject --from <(sed 's/3ff801/3ff809/g' saved) -i out.data
}

@test "check reads a recording from a pipe by its path" {
	recording "sample 5000 0x1024"
	contains "$(kmapx check --from saved <(cat in.data))" "0 of 1 kernel samples"
}

@test "pack --code says when it has no code to pack" {
	recording "sample 5000 0x1024"
	contains "$(kmapx-perf pack --code --from saved -i in.data 2>&1)" "has no code for 5 of"
}

@test "a recording of another release is refused, in a file or a pipe, with no build-id to go by" {
	for PIPE in '' 1; do
		recording "release 6.2.0-other" "sample 5000 0x1024"
		contains "$(perf report --header-only -i - <in.data 2>&1 || perf report --header-only -i in.data)" 6.2.0-other
		refused "different kernels: releases 6.2.0-other and 6.1.0-test" kmapx-perf inject --force --from saved -i in.data
		recording "release 6.1.0-test" "sample 5000 0x1024"
		kmapx-perf inject --from saved -i in.data -o out.data
	done
}

@test "a recording that is too old or empty is not called something else" {
	recording "sample 5000 0x1024"
	printf PERFFILE | dd of=in.data conv=notrunc status=none
	refused "in.data: version 1 of perf's format" kmapx check --from saved in.data
	: >in.data
	refused "in.data: it is empty" kmapx-perf inject --from saved -i in.data
}

@test "check calls a module stale only by a table that lists modules" {
	make_host
	recording "mmap 0xffffffffc03fff00 0x4000 0 /jug.ko" "mmap 0xffffffffc0600000 0x1000 0 /vase.ko" \
		"sample 1000 0xffffffffc0400110" "sample 1001 0xffffffffc0600010"
	run -0 kmapx check --from "$MAP" in.data
	contains "$output" "lists no modules"
	run -1 kmapx check --from host/proc/kallsyms in.data
	equal "$(awk '/\.ko/ { print $2, $3 }' <<<"$output")" "stale /vase.ko"
	kmapx-elf --from host -o elf
	rm host/proc/modules
	kmapx check --from host elf
	cp "$MAP" host/proc/kallsyms
	contains "$(kmapx check --from host elf)" "lists no modules"
}

@test "each build of one name gets its own file, and starts when the one before it there went" {
	sed -i '/kmapx history/,$d' saved
	{
		sed -n '1{s/modules 1/history 1/; s/rows=5/rows=300/; s/$/ since_ns=1 since_mono_ns=1/p}' saved
		echo "# type time_ns mono_ns count"
		# They overlap in part, and each of 100 builds comes three times.
		for i in $(seq 300); do
			at=$(printf 0x%x $((0x3ff90000000 + i % 3 * 0x100)))
			printf '%s\n' "unload ${i}0 ${i}0 4" "gone $at $at 0x400 0x400 unloading $((100 + i)) -" 1 "gone text $at 0x400" \
				"$at 0x400 t build_$((i % 100)) gone func elf"
		done
	} >events
	cat events >>saved
	mapfile -t samples < <(seq -f 'sample %g5 0x3ff90000300' 0 299)
	recording "${samples[@]}"
	kmapx-perf inject --from saved -i in.data -o out.data
	equal "$(names out.data)" "$(seq 300 | awk '{ print "build_" $1 % 100 }' | xargs)"
	equal "$(perf buildid-list -i out.data | grep -c 'gone.*\.ko')" 100
}

@test "a recording that release 0.3.0 made exact gets its files again, and stays as it is" {
	kmapx-perf inject --from saved -i "$FIXTURES/exact-0.3.0.data" | cmp - "$FIXTURES/exact-0.3.0.data"
	cp "$FIXTURES/exact-0.3.0.data" old.data
	equal "$(names old.data)" "f gone_function last_init last_function"
}
