#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Debian 13's crash reads a kdump twice: with the debug vmlinux, and with the file that
# "kmapx-elf --crash" has made from the dump alone.

load guest
load kdump

BASIC=(bt 'bt -a' 'foreach bt' ps 'ps -t' log 'log -T' mod 'mod -t')
FURTHER=(sys 'sys -t' 'kmem -i' 'kmem -s' 'kmem -z' 'kmem -h' 'foreach files' 'foreach vm' mount net runq irq timer
	'dis vfs_read' 'struct -o task_struct' 'p modules')

# ask_crash NAMELIST FOLDER: leaves there a file with each command's output, and crash's own words as "said".
ask_crash() {
	local root=$CACHE/extra/crash-utility-trixie-$HOST_ARCH question
	debian_install trixie "$HOST_ARCH" "$root" crash
	root_command "$root" /usr/bin/crash
	mkdir "$2"
	# The command "sys" prints this name.
	ln -s "$1" "$2/vmlinux"
	for question in "${BASIC[@]}" "${FURTHER[@]}"; do
		echo "$question > ${question// /_}"
	done >"$2/questions"
	echo quit >>"$2/questions"
	(cd "$2" && "${COMMAND[@]}" -s --no_crashrc vmlinux ../vmcore <questions >said 2>&1)
}

setup_file() {
	boot_kdump
	cd "$OUT" || return
	kmapx-elf --crash --from vmcore -o vmlinux.crash 2>warnings
	ask_crash "$VMLINUX" by-vmlinux
	ask_crash "$OUT/vmlinux.crash" by-kmapx
}

# same_answers COMMAND...
same_answers() {
	local question
	for question; do
		echo "$question:"
		[[ -s by-vmlinux/${question// /_} ]]
		diff {by-vmlinux,by-kmapx}/"${question// /_}"
	done
}

@test "with the debug vmlinux, crash has the crashed stack, idle threads, the oops and a module's taints" {
	grep -F 'exception RIP: kxt_stall_read+' by-vmlinux/bt
	(($(grep -c ' __schedule at ' by-vmlinux/foreach_bt) > 30))
	grep -E ' ID .*kworker' by-vmlinux/ps
	grep -F 'Modules linked in: kxt_stall' by-vmlinux/log
	grep -w xfs by-vmlinux/mod
	grep -E '^kxt_twin +OE' by-vmlinux/mod_-t
}

@test "bt, ps, log and mod print what they do with the debug vmlinux" {
	same_answers "${BASIC[@]}"
}

@test "so do the commands for time, memory, files, devices, code and types" {
	same_answers "${FURTHER[@]}"
}

@test "kmapx-elf has no warning, and crash none that it lacks with the debug vmlinux" {
	equal "$(<warnings)" ""
	diff {by-vmlinux,by-kmapx}/said
}
