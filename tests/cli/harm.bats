#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# No command destroys an input, runs away, or writes where it was not told to.

load cli

# spared FILE COMMAND: the shell command is refused as wrong usage, and FILE stays as it was.
spared() {
	cp "$1" before
	run -2 bash -c "ulimit -f 2000; $2"
	contains "$output" "never altered"
	cmp before "$1"
}

@test "an output that is the --from file is refused, under any of its names" {
	cp "$SMALL" saved
	ln saved hard
	ln -s saved soft
	echo "sample 1500 0x1024" | "$TOP/build/fakeperf" big >perf.data
	for command in kmapx-elf "kmapx save" "kmapx-perf mmap" "kmapx-perf "{inject,pack}" --buildid-dir cache"; do
		for output in "-o saved" "-o hard" "-o soft" "-o - >>saved" "-o /dev/stdout >>saved"; do
			spared saved "$command --from saved $output"
		done
		spared saved "$command --from - -o saved <saved"
	done
	for command in symbols "lookup f" layout watch check "check perf.data" "decode /dev/null"; do
		spared saved "kmapx $command --from saved >>saved"
	done
}

@test "an output that is a file of the --from folder, or the --vmlinux file, is refused" {
	cp -r "$FIXTURES/s390-report" report
	for file in report/{proc/kallsyms,proc/modules,uname,sys/module/qeth/sections/.text}; do
		spared "$file" "kmapx save --from report $file"
	done
	kmapx save --from report report/saved
	cp "$(command -v kmapx)" vmlinux
	spared vmlinux "kmapx-elf --from $SMALL --vmlinux vmlinux -o vmlinux"
}

@test "a text that is also the output is refused" {
	echo 0x0000000000001024 >log
	for command in "decode log" "decode /dev/null log" "decode <log" "lookup <log" "check log"; do
		spared log "kmapx --from $SMALL $command >>log"
	done
}

@test "a closed standard output is a failure, and no matter with -o" {
	for command in "kmapx save" kmapx-elf "kmapx-perf mmap" "kmapx watch"; do
		run -1 bash -c "ulimit -f 2000; $command --from $SMALL >&-"
		contains "$output" "standard output is not open"
	done
	for command in "kmapx symbols" "kmapx lookup f" "kmapx save -o /dev/stdout"; do
		run -1 bash -c "ulimit -f 2000; $command --from $SMALL >&-"
		contains "$output" "Bad file descriptor"
	done
	kmapx save --from "$SMALL" -o saved <&- >&- 2>&-
	cmp saved "$SMALL"
	refused "cannot read standard input" bash -c "kmapx decode --from $SMALL <&-"
}

@test "an empty path is refused, and not taken for the root folder" {
	echo "sample 1500 0x1024" | "$TOP/build/fakeperf" big >perf.data
	for option in --buildid-dir -o -i --from --vmlinux; do
		run -2 kmapx-perf inject --from "$SMALL" --buildid-dir cache -o out "$option" ''
		contains "$output" "is empty"
	done
	run -2 kmapx save --from "$SMALL" ''
	HOME='' refused "--buildid-dir" kmapx-perf inject --from "$SMALL" -o out
}
