#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# "kmapx-perf record" leaves an exact recording, or says that it has not.

load guest
load perf

setup_file() {
	boot record
}

# files NAME: what is in that try's folder, with the random part of a name left out.
files() {
	find "$1" -mindepth 1 -maxdepth 1 -printf '%f\n' | sed -E 's/raw-.{6}$/raw/; s/\.[0-9]{10,}$/.TIME/' | sort | xargs
}

is_exact() {
	contains "$(kmapx check "$1")" "has been made exact"
}

# named NAME: the module's samples have its function's name, and hardly any in the kernel has none.
named() {
	awk '$1 !~ /^ffff/ { next } $2 == "kxt_busy_loop" { module++ } $2 == "[unknown]" { unknown++ } { all++ }
		END { print all, module, unknown; exit module < 20 || all - module < 20 || unknown * 100 > all }' "$1.names"
}

@test "an abbreviated --output is the output, the old one is kept, and no message has another name" {
	succeeded abbreviated
	equal "$(files abbreviated) $(<abbreviated/x.old)" "ran x x.old previous"
	is_exact abbreviated/x
	equal "$(tail -n 1 abbreviated.err)" "kmapx-perf: x is exact"
	grep -q 'Captured and wrote .* x (' abbreviated.err
}

@test "through a link, the old file is kept too; and a pipe needs no folder to write in" {
	succeeded linked
	equal "$(readlink linked/link) $(<linked/x.old)" "x previous"
	is_exact linked/x
	succeeded piped
	is_exact piped.out
}

@test "the hangup of a terminal reaches perf" {
	# perf dies of it, as it would by itself, and its recording is unfinished.
	equal "$(files hangup)" perf.data.raw
}

@test "on success it adds one line to perf's, also without a vmlinux, and none if it is quiet" {
	equal "$(grep '^kmapx-perf: ' abbreviated.err)" "kmapx-perf: x is exact"
	succeeded quiet
	equal "$(<quiet.err)" ""
	is_exact quiet/perf.data
}

@test "a dry run succeeds, and leaves nothing" {
	succeeded dry-run
	equal "$(files dry-run)" ""
}

@test "what would stop the rewrite is refused before the workload runs" {
	failed folder "x: Is a directory"
	failed no-vmlinux "missing"
	for name in boottime boottime-long untimed untimed-event; do
		equal "$name $(<$name.status)" "$name 2"
	done
	contains "$(cat boottime.err boottime-long.err)" "clock 'boottime'"
	contains "$(<untimed.err)" "--no-timestamp"
	equal "$(find folder/x no-vmlinux boottime{,-long} untimed{,-event} -mindepth 1)$(files folder)" x
	succeeded forced
	contains "$(tail -n 1 forced.err)" "may have wrong or missing names"
}

@test "a file that perf has written elsewhere is a failure" {
	failed hidden-output "perf has written no recording to perf.data"
	equal "$(files hidden-output)" "elsewhere ran"
	failed hidden-timestamp "perf has written no recording to perf.data"
	equal "$(files hidden-timestamp)" "perf.data.TIME ran"
}

@test "if the rewrite fails, perf's own recording is kept and named" {
	failed hidden-clock "it is on clock 4" "perf's own recording is kept as $(basename hidden-clock/perf.data.raw-*)"
	equal "$(files hidden-clock)" "perf.data.raw ran"
}

@test "after a signal in the rewrite, it says where the data is, and the old file doesn't pass for it" {
	for signal in INT:130 TERM:143; do
		name=${signal%:*}
		equal "$(<"$name.status") $(files "$name")" "${signal#*:} perf.data.old perf.data.raw ran"
		contains "$(grep -vx Terminated "$name.err" | tail -n 1)" "perf's own recording is kept as $(basename "$name"/perf.data.raw-*)"
		[[ -s $(echo "$name"/perf.data.raw-*) ]]
	done
}

@test "perf doesn't outlive a kmapx-perf that is killed, or leave a recording that looks whole" {
	equal "$(<killed.status)" 137
	[[ -s perf.pid ]]
	equal "$(<killed-check.status)" 1
}

@test "with a read-only home, plain perf has the names" {
	succeeded read-only
	contains "$(<read-only.err)" "the symbols go into /out/read-only/perf.data.debug"
	named read-only
	# annotate has the core's code.
	grep -m 1 -w ret <(objdump -d read-only.code)
	succeeded read-only-check
	run -1 grep lacks read-only-check.out
	tar -xf read-only.tar.gz -C "$BATS_TEST_TMPDIR"
	other_perf --buildid-dir "$BATS_TEST_TMPDIR/read-only/debug" script -F ip,sym -i "$BATS_TEST_TMPDIR/read-only/perf.data" >packed.names
	named packed
}

@test "a vmlinux that is named or found goes into the recording, and perf's --vmlinux works" {
	id=$(build_id "$KERNEL_DIR/vmlinux.lines")
	for name in named found found-read-only; do
		succeeded $name
		named $name
		contains "$(od -An -v -t x1 $name/perf.data | tr -d ' \n')" "$id"
	done
}
