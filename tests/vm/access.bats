#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Who may read the tables, and what the commands say to those who may not.

load guest

setup_file() {
	boot access
}

# fell_back NAME TEXT...: it worked without the module, and said why in one line.
fell_back() {
	succeeded "$1"
	equal "$(wc -l <"$1.err")" 1
	for part in "${@:2}"; do
		contains "$(<"$1.err")" "$part"
	done
}

@test "the commands say when the module is not loaded, unless /proc/kcore gives as much" {
	fell_back unloaded "module is not loaded" /proc/kcore "modprobe kmapx"
	succeeded walked
	! has_config DEBUG_INFO_BTF || equal "$(<walked.err)" ""
}

@test "they say when debugfs is not mounted, and find it elsewhere or in /proc" {
	fell_back unmounted "debugfs is not mounted" "mount -t debugfs"
	succeeded elsewhere
	succeeded procfs-only
}

@test "they say which permission is missing" {
	failed nobody "no permission" "as root"
	failed no-syslog CAP_SYSLOG
}

@test "they name kptr_restrict, and leave no file" {
	failed restricted kptr_restrict sysctl
	[[ ! -e restricted.syms ]]
}

@test "/proc/kmapx is there only when asked for, and nothing can be written" {
	failed no-procfs "No such file"
	failed write "Permission denied"
}

@test "root reads at kptr_restrict 0 and 1, whatever is mounted over /proc/kallsyms" {
	for name in root root-0 root-1; do
		succeeded $name.debugfs
		succeeded $name.procfs
		grep -q '^0x.* vmlinux ' $name.debugfs.out
	done
}

@test "nobody else gets a byte, from a warm cache and with the modes opened up" {
	for name in root-2 {nobody,no-syslog,userns}-{0,1,2}; do
		failed "$name.debugfs" "not permitted"
		failed "$name.procfs" "not permitted"
	done
}

@test "kmapx check names what is missing, and how to mend it" {
	equal "$(<check-unloaded.status) $(<check-restricted.status)" "1 1"
	grep -q "^problem module .*modprobe kmapx" check-unloaded.out
	grep -q "^problem kptr_restrict .*sysctl" check-restricted.out
}
