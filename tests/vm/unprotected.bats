#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# An arm64 kernel with KVM that is not protected.

load guest
load hypervisor

setup_file() {
	boot unprotected
}

@test "where KVM is not protected its code is read, unless the module is not there to tell" {
	equal "$(title protected_kvm symbols) $(<with.elf.err)" "0 "
	functions inside | awk '$7 == "code" { n++ } END { exit n < NR / 2 || NR < 100 }'
	(($(hypervisor_bytes with.syms) > 10000))
	succeeded without.elf
	equal "$(hypervisor_bytes without.syms)" 0
}
