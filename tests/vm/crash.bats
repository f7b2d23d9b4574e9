#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A real crash under systemd, with kmapx's unit running: kexec, makedumpfile, and the next boot.
# Afterwards this machine has only the dump and the kept file, and the debug vmlinux to judge by.

load guest

# boot_systemd SCRIPT [DISK-OPTION]: with the disk "var", until the guest ends or is killed.
boot_systemd() {
	local dir=$BATS_FILE_TMPDIR/$1
	guest_initramfs "$VM/guest/$1.sh" "$dir" "$VM"/guest/{systemd-init,crash-lib.sh,capture.sh} "$BATS_FILE_TMPDIR"/{kmapx.service,vmlinuz}
	GUEST_CMDLINE="rdinit=/kmapx/systemd-init crashkernel=256M systemd.mask=ldconfig.service" \
		GUEST_QEMU_ARGS="-m 1G -pidfile $dir/pid -drive if=none,id=var,format=raw,cache=unsafe,file=$BATS_FILE_TMPDIR/var${2:+,$2}
			-device $VIRTIO,drive=var,serial=var" guest_boot "$dir" "$OUT/$1.log"
}

# ask_dump ARGUMENT...: in the drgn of Debian 13.
ask_dump() {
	root_command "$EXTRA_ROOT" /usr/bin/python3
	PYTHONHOME=$EXTRA_ROOT/usr "${COMMAND[@]}" "$VM/ask_dump.py" "$@"
}

# ask_gdb VMCORE COMMAND...: as docs/crash.md has it.
ask_gdb() {
	printf '%s\n' "${@:2}" >"$BATS_TEST_TMPDIR/commands"
	gdb-multiarch -nx -batch -ix "$TOP/gdb/kmapx_hook.py" crash.syms \
		-ex "target remote | kmapx gdbserver --from $CRASHED $1" -x "$BATS_TEST_TMPDIR/commands"
}

# The addresses that drgn finds with the debug vmlinux.
crashed_stack() {
	awk -v pid="$(<crashed.pid)" '$1 == "frame" && $2 == pid { print $3 }' expected
}

setup_file() {
	local var=$BATS_FILE_TMPDIR/var guest
	export OUT=$JOB_OUT
	rig_prepare "$KERNEL"
	debug_fetch
	systemd_fetch
	rm -rf "$OUT"
	mkdir -p "$OUT"
	cp "$(kernel_image)" "$BATS_FILE_TMPDIR/vmlinuz"
	make -s -C "$TOP" O="$BATS_FILE_TMPDIR" BINDIR=/kmapx/bin "$BATS_FILE_TMPDIR/kmapx.service"
	mke2fs -q -t ext4 -O ^metadata_csum "$var" 2G

	# After the crash, the capture kernel runs capture.sh.
	boot_systemd crash
	grep -aq 'The dumpfile is saved' "$OUT/crash.log" || die "no dump: $(tail -n 40 "$OUT/crash.log")"
	# On so slow a disk, a write lasts long enough to be caught in the middle.
	boot_systemd burst throttling.bps-write=2000000 3>&- &
	guest=$!
	until grep -aqs '^ready to be killed' "$OUT/burst.log"; do
		kill -0 $guest || die "no burst: $(tail -n 40 "$OUT/burst.log")"
		sleep 0.1
	done
	kill -KILL "$(<"$BATS_FILE_TMPDIR/burst/pid")"
	wait $guest || true

	cd "$OUT" || return
	e2fsck -y -E journal_only "$var"
	debugfs -R 'rdump /out /lib/kmapx .' "$var"
	mv out/* .
	CRASHED=$OUT/$(echo kmapx/000001-*)
	export CRASHED VMLINUX
	kmapx-elf --from "$CRASHED" -o crash.syms
	ask_dump vmcore "$VMLINUX" "$BUILD/fixtures/kxt_crash.ko" >expected
	(($(crashed_stack | wc -l) > 5))
}

@test "the unit keeps a file of at most 8 MB for root alone, and sleeps while nothing happens" {
	equal "$(sort unit | xargs)" "ActiveState=active NRestarts=0"
	equal "$(<modes)" "700 root /var/lib/kmapx
600 root /var/lib/kmapx/000001-$(tr -d - <boot_id).tar.zst"
	(($(wc -c <"$CRASHED") <= 8000000))
	same idle.before <(grep ctxt idle.after)
	(($(awk '$1 == "VmRSS:" { print $2 }' idle.after) < 10000))
}

@test "the unit comes after sysctls and local file systems, stops cleanly, and is upgraded while it runs" {
	equal "$(xargs -n 1 <after | grep -cx -e systemd-sysctl.service -e local-fs.target)" 2
	equal "$(sort stopped | xargs)" "ActiveState=inactive Result=success"
	equal "$(tar -tf stopped.tar.zst | grep -c still-running) $(tar -tf "$CRASHED" | grep -c still-running)" "0 1"
	equal "$(<upgraded)" /kmapx/bin/kmapx
}

@test "in the capture kernel the unit is skipped, the command refuses, and no boot is added" {
	equal "$(sort capture.unit | xargs)" "ActiveState=inactive ConditionResult=no"
	grep -q 'ConditionTimestampMonotonic=[1-9]' capture.checked
	failed capture-keep "capture kernel"
	equal "$(find kmapx -name '0*' -printf '%f\n' | cut -c 1-6 | sort | xargs)" "000001 000002"
}

@test "the oops is decoded: the module that had gone, and the frames down to the system call" {
	kmapx decode --from kmapx --boot 1 dmesg >decoded 2>remarks
	equal "$(<remarks)" ""
	grep -E "page fault for address: $(<last.address) \(unknown, was kxt_cold\+0x0/0x[0-9a-f]+ \[kxt_fixture\], unloaded at [0-9.]+\)" decoded
	diff <(crashed_stack) <(sed -En '/RIP: 0010/s/.* \((0x[0-9a-f]*) .*/\1/p; /Call Trace:/,/RIP: 0033/s/^[^?]*\/0x[^?]* \((0xffff[0-9a-f]*) .*/\1/p' decoded | head -n "$(crashed_stack | wc -l)")
}

@test "where its boot's file is kept, a dump gets that history and those types" {
	succeeded joined
	grep -F "page fault for address: $(<last.address) (unknown, was kxt_cold+0x0/" joined.out
	succeeded joined-elf
	contains "$(gdb-multiarch -nx -batch -ex 'whatis init_task' joined.syms)" "struct task_struct"
}

@test "earlier lines are named after what was there then: init code, and from before kmapx was reloaded" {
	kmapx decode --from "$CRASHED" dmesg >decoded
	for log in decoded journal.out; do
		grep -E 'kxt starts at [0-9a-f]+ \((.* or )?(kxt_crash_init|init_module)\+0x0/0x[0-9a-f]+ \[kxt_crash\]' $log
		grep -E 'kxt says early [0-9a-f]+ \(kxt_a_hot\+0x0/0x[0-9a-f]+ \[kxt_spin_a\]\)$' $log
		grep -E 'kxt says before the upgrade [0-9a-f]+ \((.* or )?kxt_b_hot\+0x0/0x[0-9a-f]+ \[kxt_spin_b\]' $log
	done
	succeeded journal
	grep -q '^[A-Z][a-z][a-z] [0-9 ][0-9] [0-9:]* .* kernel: kxt says early' journal.out
	failed too-far "/var/lib/kmapx has no file for boot -2"
}

@test "the history has survived the reload, live too, and shows what changed meanwhile" {
	run -0 kmapx watch --from "$CRASHED"
	equal "$(awk '/ lost | kxt_spin/ { sub(/^.*\] /, ""); print $1, $2 }' <<<"$output" | xargs)" \
		"load kxt_spin_a live kxt_spin_a unload kxt_spin_a load kxt_spin_b live kxt_spin_b unload kxt_spin_b lost 0 load kxt_spin_c"
	succeeded live
	grep -Ex "0x$(<gone.address) kxt_a_hot\+0x0/0x[0-9a-f]+ kxt_spin_a" live.out
	# Until kmapx is back, and may take the same place.
	run -1 kmapx lookup --from "$CRASHED" --at "$(sed -n 's/^\[ *\(.*\)\] unload kxt_spin_b .*/\1999/p' <<<"$output")" "$(<gap.address)"
	grep -Ex "0x$(<gap.address) unknown \(was kxt_b_hot\+0x0/0x[0-9a-f]+ in kxt_spin_b, unloaded after [0-9.]+\)" <<<"$output"
}

@test "drgn has the debug vmlinux's tasks, stacks, log and variables" {
	kmapx-elf --from "$CRASHED" --drgn -o core.drgn
	while read -r module _; do
		kmapx-elf --from "$CRASHED" --drgn --module "$module" -o "$module.drgn"
	done <modules
	grep -qx "crashed $(<crashed.pid)" expected
	equal "$(sed -n 's/^name //p' expected | head -n 2 | xargs)" "kxt_fetch kxt_read"
	grep -qx "variable 1 $RELEASE" expected
	(($(grep -c ^task expected) > 40))
	# kallsyms can't tell the labels within the system call's entry from functions.
	same expected <(ask_dump vmcore ./*.drgn | sed '/^name /s/_after_hwframe$//')
}

@test "gdb has the same crashed stack, tasks and log, from both forms of the dump" {
	for dump in vmcore vmcore.elf; do
		# shellcheck disable=SC2016 # for gdb
		ask_gdb $dump 'frame apply all -q printf "pc 0x%lx\n", $pc' kmapx-tasks kmapx-log 'print panic_on_oops' \
			'print (long)kxt_reads' 'info threads' >gdb.out
		diff <(crashed_stack) <(sed -n 's/^pc \(0xffff\)/\1/p' gdb.out)
		same <(sed -n 's/^task //p' expected) <(awk '/^0xffff[0-9a-f]+ +[0-9]+ / { $1 = $1; print }' gdb.out)
		same <(sed -n 's/^log //p' expected) <(sed -n 's/^\[ *[0-9]*\.[0-9]*\] //p' gdb.out)
		equal "$(sed -n 's/^\$. = //p' gdb.out | xargs)" "1 4712"
		grep "^\* 2 .*(pid $(<crashed.pid), crashed)" gdb.out
	done
}

@test "in a dump that has QEMU's numbers for pids, gdb gets the tasks from the kernel's memory" {
	python3 - >"$BATS_TEST_TMPDIR/qemu" <<-'END'
		import re, struct, sys
		dump = bytearray(open("vmcore.elf", "rb").read())
		for index, note in enumerate(list(re.finditer(b"CORE\0\0\0\0", dump[:16384]))):
		    struct.pack_into("<I", dump, note.end() + 32, index + 1)
		sys.stdout.buffer.write(dump.replace(b"CRASHTIME=", b"OTHERTIME="))
	END
	same <(ask_gdb vmcore.elf 'info threads' | grep -Eo 'Thread .*\(pid [^)]*\)') \
		<(ask_gdb "$BATS_TEST_TMPDIR/qemu" 'info threads' | grep -Eo 'Thread .*\(pid [^)]*\)')
	contains "$(ask_gdb "$BATS_TEST_TMPDIR/qemu" 'info threads')" "(pid $(<crashed.pid), crashed)"
}

@test "given the dump itself, gdb has the true value or none; and the next boot's file is refused" {
	hooked=(gdb-multiarch -nx -batch -ix "$TOP/gdb/kmapx_hook.py" -ex 'print panic_on_oops' -ex 'print (long)kxt_reads')
	run "${hooked[@]}" crash.syms vmcore.elf
	equal "$(grep -Eo '^(\$.*|Cannot access)' <<<"$output" | paste -sd ,)" "\$1 = 1,Cannot access"
	run "${hooked[@]}" crash.syms vmcore
	equal "$(grep -Eo '^(\$.*|Cannot access)' <<<"$output" | paste -sd ,)" "Cannot access,Cannot access"
	kmapx-elf --from kmapx --boot 0 -o "$BATS_TEST_TMPDIR/next"
	for target in "core-file vmcore.elf" "target remote | kmapx gdbserver --from $CRASHED vmcore"; do
		run -1 gdb-multiarch -nx -batch -ix "$TOP/gdb/kmapx_hook.py" -ex "$target" -ex 'print panic_on_oops' "$BATS_TEST_TMPDIR/next"
		contains "$output" "is of another boot"
	done
}

@test "memory that the dump lacks is an error in gdb, and so is all memory without a dump" {
	run ! ask_gdb vmcore "print *(long *)0x$(<last.address)"
	contains "$output" "Cannot access memory at address 0x$(<last.address)"
	run ! gdb-multiarch -nx -batch -s crash.syms -ex 'print panic_on_oops'
	contains "$output" "Cannot access memory"
}

@test "check finds the file that fits a dump, and tells one that is of another boot or out of date" {
	succeeded check
	contains "$(<check.out)" "/var/lib/kmapx/${CRASHED##*/} is of the boot that left vmcore"
	run -0 kmapx check --from "$CRASHED" vmcore.elf
	contains "$output" "the dump and the saved file have the same $(wc -l <modules), in the same places"
	run -1 kmapx check --from kmapx --boot 0 vmcore
	contains "$output" "misfit"
	run -1 kmapx gdbserver --from kmapx --boot 0 vmcore </dev/null

	kmapx save --from "$CRASHED" | sed -E "s/boot_id=./boot_id=$(tr 0-9a-f 1-9a-f0 <boot_id | head -c 1)/" >other-boot
	run -1 kmapx check --from other-boot vmcore
	contains "$output" "the boot is $(tr -d - <boot_id) in vmcore"
	kmapx save --from "$CRASHED" | sed -E "/^kxt_crash .* live /s/ [0-9a-f]{40}$/ $(printf %040d 1)/" >other-build
	run -1 kmapx check --from other-build vmcore
	contains "$output" "kxt_crash was loaded at the crash, and other-build lacks it"
}

@test "a guest that is killed while it writes, in a burst of loads, leaves a file that opens" {
	run -0 kmapx check --from kmapx --boot 0
	contains "$output" "is whole"
	run -0 kmapx watch --from kmapx --boot 0
	contains "$output" "load   kxt_spin_a"
	kmapx-elf --from kmapx --boot 0 --drgn -o "$BATS_TEST_TMPDIR/killed"
}
