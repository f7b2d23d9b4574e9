#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# gdb with types, on an arm64 kernel whose KVM is protected.

load guest

setup_file() {
	boot hypervisor-gdb
}

@test "with the hook and the file of no option, gdb reads the kernel's memory and not the hypervisor's" {
	grep -q 'kvm .*: Protected .* mode initialized successfully' ../dmesg
	equal "$(grep -c '^Cannot access memory' gdb.err)" 5
	grep -q '^.1 = "swapper/0' gdb.out
}

@test "so does kmapx gdb, which ends where the hook can't set its regions" {
	equal "$(grep -c '^Cannot access memory' opened.err)" 5
	grep -q '^.1 = "swapper/0' opened.out
	equal "$(<unguarded.status)" 1
	contains "$(<unguarded.err)" "keeps the hook from guarding /proc/kcore"
}
