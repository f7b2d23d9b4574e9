#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# drgn with no flags, through the plugin: on a kernel that never had the kmapx module, and on its
# dump. The truth is what drgn says of that dump with the debug vmlinux and no plugin.

load guest
load kdump

# drgn ARGUMENT...: Debian 13's, on this machine, with the plugin as make installs it.
drgn() {
	root_command "$DRGN_ROOT" /usr/bin/python3
	PYTHONHOME=$DRGN_ROOT/usr PYTHONPATH=$OUT/plugin/site "${COMMAND[@]}" -B -m drgn "$@"
}

# ask_helpers DRGN-OPTION...: about the dump.
ask_helpers() {
	# shellcheck disable=SC2046 # three numbers
	drgn -c vmcore "$@" "$VM/guest/ask_helpers.py" $(<pids)
}

boot_drgn() {
	GUEST_FILES=("$VM/guest/ask_helpers.py")
	systemd_fetch
	rm -rf "$OUT"
	mkdir -p "$OUT"
	need_drgn_plugin
	GUEST_QEMU_ARGS="-m 1400M" crash_guest drgn "${GUEST_FILES[@]}"
	[[ ! -e $OUT/vmcore.zst ]] || zstd -qdf --rm "$OUT/vmcore.zst"
	[[ -s $OUT/vmcore ]] || die "no dump: $(tail -n 40 "$OUT/console.log")"
}

setup_file() {
	export OUT=$JOB_OUT DRGN_ROOT
	rig_prepare "$KERNEL"
	use_vmlinux
	ARCH=$HOST_ARCH systemd_fetch
	DRGN_ROOT=$EXTRA_ROOT
	boot_drgn
	cd "$OUT" || return
	DRGN_DISABLE_PLUGINS='*' ask_helpers -s "$VMLINUX" -s "$BUILD/fixtures/kxt_stall.ko" >expected
	ask_helpers >dumped.out 2>dumped.err
}

# same_questions WANTED FILE: FILE's answers to the questions that WANTED has.
same_questions() {
	awk 'NR == FNR { asked[$2]; next } $2 in asked' "$1" "$2"
}

# agrees KINDS FILE: at least 120 helpers of those kinds work with the debug vmlinux, and FILE has
# the same answer for each of those.
agrees() {
	local wanted=$BATS_TEST_TMPDIR/wanted count
	grep -E "^($1) " expected >"$wanted"
	count=$(cut -d ' ' -f 2 "$wanted" | sort -u | wc -l)
	echo "# $count helpers are compared" >&3
	((count >= 120))
	same "$wanted" <(same_questions "$wanted" "$2")
}

@test "on the dump, each of 120 or more stock helpers answers as with the debug vmlinux" {
	equal "$(<dumped.err)" ""
	agrees 'steady|moving' dumped.out
}

@test "so does each on the running kernel" {
	succeeded live
	equal "$(<live.err)" ""
	agrees steady live.out
}

@test "every module is there" {
	(($(wc -l <modules) > 100))
	for answers in live.out dumped.out; do
		same <(echo kernel && cut -d ' ' -f 1 modules) <(sed -n 's/^served //p' $answers | xargs -n 1)
	done
}

@test "a script finds the hung task, with the stack that /proc shows, through a module" {
	read -r hung _ <pids
	grep -q kxt_stall_sleep hung.stack
	# The kernel leaves out the scheduler's frames, and drgn goes on into user space.
	for answers in live.out dumped.out; do
		contains "$(sed -n "s/^script hung_tasks \[\[$hung //p" $answers | sed "s/@[^']*//g" | tr -d "'[]")" \
			"$(sed 's/^[^ ]* //; s/+.*//' hung.stack | xargs)"
	done
}

@test "scripts get whole types through a module's, names in init code, and user space's registers" {
	grep ^script expected >"$BATS_TEST_TMPDIR/wanted"
	grep -q '^script complete_types' expected
	grep -q '^script init_code' expected
	for answers in live.out dumped.out; do
		# kallsyms can't tell the labels within the system call's entry from functions, and has a clone's suffix.
		same "$BATS_TEST_TMPDIR/wanted" <(same_questions "$BATS_TEST_TMPDIR/wanted" $answers | sed 's/_after_hwframe@/@/; s/\.[a-z0-9.]*@/@/g')
	done
}

# Given 7.3's debug vmlinux, this drgn can't unwind at all.
# bats test_tags=amd64-6_12,arm64
@test "every task of the dump has the debug vmlinux's frames, down to user space's" {
	(($(grep -c ^stack expected) > 40))
	same <(grep ^stack expected) <(grep ^stack dumped.out)
}

@test "a module that is loaded again while drgn runs gets its new addresses" {
	succeeded reloaded
	[[ $(<reloaded.before) != "$(<reloaded.kallsyms)" ]] || die "set-up: the module came back to the same place"
	same reloaded.kallsyms reloaded.out
}

# The question whose answer was zeros when KASLR's offset was added twice.
COMM='print(prog["init_task"].comm.string_().decode())'

@test "drgn passes over a file that has run-time addresses, with the plugin or without" {
	succeeded given
	equal "$(<given.out)" swapper/0
	for option in '' --full; do
		kmapx-elf --from vmcore $option -o "$BATS_TEST_TMPDIR/syms"
		run -0 drgn -c vmcore -s "$BATS_TEST_TMPDIR/syms" -e "$COMM"
		equal "$output" swapper/0
		DRGN_DISABLE_PLUGINS='*' run -1 drgn -c vmcore -s "$BATS_TEST_TMPDIR/syms" -e 'prog.symbol("vfs_read")'
		contains "$output" "missing debugging symbols for kernel"
		contains "$output" "could not find symbol"
	done
}

@test "a folder's files give the same answers with no plugin" {
	kmapx-elf --from vmcore --drgn -o "$BATS_TEST_TMPDIR/files/"
	files=("$BATS_TEST_TMPDIR"/files/*)
	DRGN_DISABLE_PLUGINS='*' ask_helpers --no-default-symbols "${files[@]/#/--symbols=}" >from-folder
	agrees 'steady|moving' from-folder
	# Each module's file would have megabytes if it repeated the core's types.
	(($(cat "$BATS_TEST_TMPDIR"/files/*.ko.drgn | wc -c) < 100000 * ${#files[@]}))
}

# mock_kmapx_elf COMMAND: puts a kmapx-elf in PATH that counts its runs in $RUNS, and runs COMMAND.
mock_kmapx_elf() {
	RUNS=$BATS_TEST_TMPDIR/runs
	: >"$RUNS"
	printf '#!/bin/sh\necho run >>%s\n%s\n' "$RUNS" "$1" >"$BATS_TEST_TMPDIR/kmapx-elf"
	chmod +x "$BATS_TEST_TMPDIR/kmapx-elf"
	PATH=$BATS_TEST_TMPDIR:$PATH
}

@test "kmapx-elf runs once and creates no file; with a debug vmlinux it doesn't run" {
	mock_kmapx_elf "exec strace -fo $BATS_TEST_TMPDIR/calls -e trace=%file $TOP/build/bin/kmapx-elf \"\$@\""
	run -0 drgn -c vmcore -e "$COMM"
	equal "$output $(wc -l <"$RUNS")" "swapper/0 1"
	grep -q O_RDONLY "$BATS_TEST_TMPDIR/calls"
	run -1 grep -E 'O_CREAT|O_TMPFILE|mkdir' "$BATS_TEST_TMPDIR/calls"

	mock_kmapx_elf false
	mkdir "$BATS_TEST_TMPDIR/package"
	ln -s "$VMLINUX" "$BATS_TEST_TMPDIR/package/vmlinux"
	ask=(drgn -c vmcore --kernel-directory "$BATS_TEST_TMPDIR/package" -e "$COMM")
	run -0 "${ask[@]}"
	contains "$output" swapper/0
	equal "$output" "$(DRGN_DISABLE_PLUGINS='*' "${ask[@]}" 2>&1)"
	equal "$(<"$RUNS")" ""
}

@test "a process gets no finder" {
	run -0 drgn -q -p 0 --no-default-symbols -e 'import sys; print("kmapx_drgn" in sys.modules, *prog.registered_debug_info_finders())'
	contains "$output" True
	[[ $output != *kmapx* ]]
}

@test "if kmapx-elf fails, one line says why" {
	# shellcheck disable=SC2016 # for the mock
	mock_kmapx_elf 'echo "kmapx-elf: no types: $4 has no BTF" >&2; exit 1'
	run -0 drgn -c vmcore -e pass
	equal "$(grep -e kmapx -e Traceback <<<"$output")" "warning: kmapx: no types: the dump has no BTF"
}

@test "of two dumps that are open at once, each gets its own files" {
	mock_kmapx_elf "readlink \$4 >>$BATS_TEST_TMPDIR/read; exec $TOP/build/bin/kmapx-elf \"\$@\""
	cp vmcore "$BATS_TEST_TMPDIR/second"
	run -0 drgn -c vmcore --no-default-symbols -e "
second = drgn.Program()
second.set_core_dump('$BATS_TEST_TMPDIR/second')
second.load_default_debug_info()
prog.load_default_debug_info()"
	equal "$(xargs <"$BATS_TEST_TMPDIR/read")" "$BATS_TEST_TMPDIR/second $OUT/vmcore"

	# This drgn doesn't say which file it has opened.
	run -0 drgn -c vmcore -e pass 8<"$BATS_TEST_TMPDIR/second"
	contains "$output" "kmapx: cannot tell which open file is this dump"
}
