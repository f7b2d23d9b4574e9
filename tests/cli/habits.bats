#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What all the commands do alike.

load cli

@test "-h and -V work, with the version of dkms.conf" {
	for program in kmapx kmapx-elf kmapx-perf; do
		contains "$($program -h)" "Usage:"
		equal "$($program -V)" "$program $(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$TOP/dkms.conf")"
	done
}

@test "wrong usage exits with 2 and a hint" {
	for command in kmapx "kmapx nonsense" "kmapx modules --nonsense" "kmapx modules --from" \
		"kmapx modules --json --raw" "kmapx-elf extra" "kmapx-elf -x" kmapx-perf; do
		# shellcheck disable=SC2086 # a command line
		run -2 $command
		contains "$output" "--help"
	done
}

@test "a misplaced argument is called what it is" {
	run -2 kmapx modules --json=yes
	contains "$output" "option '--json' takes no argument"
	kmapx save --from "$SMALL" | zstd -q >saved.zst
	tar -cf saved.tar saved.zst
	for file in "$SMALL" saved.zst saved.tar; do
		refused "to check a saved file, give it as --from" kmapx check "$file"
	done
}

@test "binary output to a terminal is refused" {
	for command in kmapx-elf "kmapx-perf mmap"; do
		run -2 script -qec "$command --from $SMALL" /dev/null
		contains "$output" terminal
	done
}

@test "an output file has mode 0600, whichever way it is made" {
	umask 0
	kmapx-elf --from "$SMALL" -o one
	kmapx-elf --from "$SMALL" >two
	equal "$(stat -c %a one two | xargs)" "600 600"
	identical one two
}

# The outside truth is in "the file has the snapshot's machine" of elf.bats.
@test "against itself: -o writes through a link, and into a pipe" {
	kmapx-elf --from "$SMALL" -o plain
	touch target
	ln -s target link
	kmapx-elf --from "$SMALL" -o link
	[[ -L link ]]
	identical plain target
	kmapx-elf --from "$SMALL" -o /dev/stdout | cmp - plain
}

@test "output to /dev/stdout keeps what the shell appends to, and a dead link is not replaced" {
	echo old >log
	kmapx save --from "$SMALL" -o /dev/stdout >>log
	equal "$(head -n 2 log | cut -c 1-15 | xargs)" "old # kmapx modules"
	ln -s nowhere link
	refused "leads nowhere" kmapx save --from "$SMALL" -o link
}

@test "a failed write leaves the old file, and nothing else" {
	mkdir out
	echo old >out/file
	refused "out/file: cannot write" bash -c "ulimit -f 1; kmapx-elf --from $SMALL -o out/file"
	equal "$(ls -A out) $(<out/file)" "file old"
	refused "No space left" bash -c "kmapx-elf --from $SMALL >/dev/full"
	refused "No space left" bash -c "kmapx modules --raw --from $SMALL >/dev/full"
}

@test "a closed pipe is not worth a message" {
	run -0 bash -c "kmapx symbols --raw --from $FIXTURES/v1/s390x-6.1.kmapx.gz | head -c 15"
	equal "$output" "# kmapx symbols"
}

@test "the module's source calls nothing through a looked-up address" {
	# These searches do reach the source.
	grep -rq MODULE_LICENSE --include='*.[ch]' "$TOP"/{kmod,common}
	run -1 grep -rnE 'register_k(ret)?probe|kallsyms_lookup_name|kallsyms_on_each|symbol_get|module_get\([^T]' \
		--include='*.[ch]' "$TOP"/{kmod,common}
	# A cast to a function pointer is the only way to call a number.
	run -1 grep -rnE '\([a-z_ ]+\(\*\)\(|_fn \*\)' --include='*.[ch]' "$TOP"/{kmod,common}
}

@test "no kernel version is tested, and only compat.h reads the probes" {
	run -1 grep -rnE 'LINUX_VERSION_CODE|KERNEL_VERSION' --include='*.[ch]' "$TOP"/{kmod,common}
	equal "$(grep -rlE 'if.*KMAPX_HAVE_' --include='*.[ch]' "$TOP"/{kmod,common})" "$TOP/kmod/compat.h"
}
