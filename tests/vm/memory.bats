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

# "TID STATE" for each task that has not run from before the dump until after it.
sleepers() {
	grep -Fxf tasks.before tasks.after | awk -F '[/()]' '{ same[$5]++ } /State:/ { state[$5] = $7 }
		END { for (tid in same) if (same[tid] == 3 && state[tid] != "running") print tid, state[tid] }'
}

# bats test_tags=amd64,arm64,s390x
@test "kmapx gdb has each sleeping task of a dump, with the name, the state and the frames of /proc" {
	has_config DEBUG_INFO_BTF || skip "the kernel has no BTF"
	sleepers >slept
	(($(wc -l <slept) > 30))
	# shellcheck disable=SC2016 # for gdb
	kmapx gdb ../vmcore -- -nx -batch -ex 'thread apply all -ascending frame apply all -q printf "pc %lx\n", $pc' >threads
	sed -En 's/^Thread .* "(.*)" \(pid ([0-9]+), (.*)\)\):$/\2 \3:\1/p' threads >listed
	same slept <(cut -d : -f 1 listed | grep -Fxf slept)
	equal "$(grep -c ' sleeping:crowd$' listed)" 4
	# /proc has a longer name for some of the kernel's own threads.
	awk 'FILENAME == "slept" { slept[$1]; next } FILENAME == "listed" { tid = $1; sub(/^[^:]*:/, ""); name[tid] = $0; next }
		{ split($0, path, "/"); tid = path[5]; sub(/^[^:]*:/, "") }
		tid in slept && index($0, name[tid]) != 1 { print tid, name[tid], $0; wrong = 1 } END { exit wrong }' slept listed names

	# /proc leaves out the frames of the scheduler and of locks.
	# shellcheck disable=SC2016 # for awk
	bigawk 'function is_within(pc, part) { return pc >= mark["__" part "_text_start"] && pc < mark["__" part "_text_end"] }
		FILENAME ~ /kallsyms/ { is_symbol[$3, num("0x" $1)]; if ($3 ~ /^__(sched|lock)_text_/) mark[$3] = num("0x" $1); next }
		FILENAME == "stacks" { split($1, path, "/"); expected[path[5], ++nr_expected[path[5]]] = $2; next }
		FILENAME == "threads" && /^Thread / { tid = match($0, /\(pid [0-9]+/) ? substr($0, RSTART + 5, RLENGTH - 5) : "" }
		FILENAME == "threads" && $1 == "pc" && !is_within(num("0x" $2), "sched") && !is_within(num("0x" $2), "lock") {
			got[tid, ++nr_got[tid]] = num("0x" $2)
		}
		FILENAME == "slept" {
			if (!nr_got[$1] || nr_got[$1] != nr_expected[$1])
				complain("task " $1 " has " nr_got[$1] " frames, and not " nr_expected[$1])
			for (i = 1; i <= nr_expected[$1]; i++) {
				split(expected[$1, i], place, /[+\/]/)
				if (!((place[1], got[$1, i] - num(place[2])) in is_symbol))
					complain("task " $1 " has " hex(got[$1, i]) " for " expected[$1, i])
				nr_frames++
			}
		}
		END { verdict(nr_frames) }' system/proc/kallsyms stacks threads slept
}

# bats test_tags=amd64,arm64,s390x
@test "the hook's commands work on a dump alone" {
	has_variables || skip "the kernel has no BTF, or lists no variables"
	# shellcheck disable=SC2016 # for gdb
	kmapx gdb ../vmcore -- -nx -batch -ex kmapx-tasks -ex kmapx-modules -ex kmapx-log \
		-ex 'print $kmapx_per_cpu(runqueues, 1).idle->comm' -ex 'print runqueues.cpu' >answers 2>errors || true
	same <(sleepers | cut -d ' ' -f 1) <(awk '/^0x/ { print $2 }' answers | grep -Fxf <(sleepers | cut -d ' ' -f 1))
	same <(loaded) <(awk '/^0x/ && NF == 2 { print $2 }' answers | grep -Fxf <(loaded))
	equal "$(grep -m 1 '^\[' answers)" "$(head -n 1 before.log)"
	equal "$(grep '^\$' answers | cut -d "\\" -f 1)" "\$1 = \"swapper/1"
	contains "$(<errors)" "Cannot access memory"
}

@test "no command reads through /proc/kcore as if it were a file" {
	for command in check decode gdbserver; do
		failed $command "/proc/kcore is the running kernel"
	done
}

@test "with addresses hidden, /proc/kcore shows none either" {
	failed hidden kptr_restrict
}
