#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The tables from /proc/kcore and from QEMU's dumps, beside the module's of the same moment.

load guest
load walked

setup_file() {
	boot memory
}

# judge TABLES
judge() {
	if has_config DEBUG_INFO_BTF; then
		same_tables module "$1"
	else
		same_functions module "$1"
	fi
}

# The outside truth is in "every module function and object has readelf's" of tables.bats.
@test "against itself: /proc/kcore gives the module's tables" {
	succeeded kcore
	LIVE=1 judge kcore.out
	equal "$(title boot_id kcore.out)" "$(title boot_id module)"
}

# The outside truth is in "every module function and object has readelf's" of tables.bats.
@test "against itself: so does a dump, compressed or ELF, with VMCOREINFO's note or without" {
	kmapx save --from ../vmcore >dumped
	judge dumped
	for dump in no-note.elf no-note.kdump; do
		kmapx save --from ../$dump | cmp - dumped
	done
}

@test "a flattened dump is read, or the message has the command that converts it" {
	if kmapx save --from ../flattened >flattened.out 2>flattened.err; then
		kmapx save --from ../vmcore | cmp - flattened.out
	else
		contains "$(<flattened.err)" "makedumpfile -R"
	fi
}

@test "a module in its init has the sections of sysfs, and generated code the names of kallsyms" {
	has_config DEBUG_INFO_BTF || skip "the kernel has no BTF"
	kmapx save --from ../vmcore >dumped
	for tables in dumped kcore.out; do
		equal "$(table sections $tables | awk '$1 == "kxt_stall" && $2 == ".text" { print $3 }')" \
			"$(<system/sys/module/kxt_stall/sections/.text)"
	done
	diff <(awk '$4 ~ /^\[(bpf|__builtin__ftrace)\]$/ && !seen[$1]++ { print "0x" $1, $3 }' system/proc/kallsyms | sort) \
		<(table symbols dumped | awk '$5 ~ /^\[(bpf|__builtin__ftrace)\]$/ { print $1, $4 }' | sort)
}

@test "decode prints the kernel's log from a dump" {
	kmapx decode ../vmcore >decoded
	(($(wc -l <before.log) > 100))
	diff <(grep -Eo '^\[[ 0-9.]+\] .{0,12}' before.log) <(grep -Eo '^\[[ 0-9.]+\] .{0,12}' decoded | head -n "$(grep -c '^\[' before.log)")
}

# bats test_tags=amd64,arm64,s390x
@test "gdb has each CPU of a dump, and the kernel's memory, with no saved file" {
	kmapx-elf --from ../vmcore -o dumped.syms
	run -0 gdb-multiarch -nx -batch -ix "$TOP/gdb/kmapx_hook.py" dumped.syms -ex 'target remote | kmapx gdbserver ../vmcore' \
		-ex 'info threads' -ex 'x/32xb vfs_write'
	equal "$(grep -Ec '^[* ] [12] +Thread ' <<<"$output")" 2
	equal "$(grep '^0x.*<vfs_write.*>:' <<<"$output" | cut -f 2- | xargs)" "$(od -An -v -N 32 -t x1 vfs_write | sed 's/ / 0x/g' | xargs)"
}

@test "no command reads through /proc/kcore as if it were a file" {
	for command in check decode gdbserver; do
		failed $command "/proc/kcore is the running kernel"
	done
}

@test "with addresses hidden, /proc/kcore shows none either" {
	failed hidden kptr_restrict
}
