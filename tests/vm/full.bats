#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The running kernel's past, and a full file's unwind rules.

load guest

setup_file() {
	use_vmlinux
	boot full
}

@test "live, a module that has gone is a hint, and the log's timestamps tell before from after" {
	hint="0x$(<gone.address) unknown \(was kxt_a_hot\+0x0/0x[0-9a-f]+ in kxt_spin_a, unloaded at [0-9.]+\)"
	grep -Ex "$hint" gone.out
	equal "$(<gone.status)" 1
	succeeded decode
	cat decode.out
	sed -n 1p decode.out | grep -E 'starts at [0-9a-f]+ \((kxt_crash_init|init_module)\+0x0/0x[0-9a-f]+ \[kxt_crash\]\)$'
	sed -n 2p decode.out | grep -E 'says 0x[0-9a-f]+ \(kxt_a_hot\+0x0/0x[0-9a-f]+ \[kxt_spin_a\]\)$'
	sed -n 3p decode.out | grep -E 'says 0x[0-9a-f]+ \(unknown, was kxt_a_hot\+0x0/0x[0-9a-f]+ \[kxt_spin_a\], unloaded at'
	equal "$(sed '1d; s/ [0-9]*$//' library.out | paste -sd ,)" "was kxt_a_hot kxt_spin_a,0 kxt_a_hot kxt_spin_a"
}

@test "a refresh that finds nothing new makes the history cover the time until then" {
	equal "$(head -n 1 library.out)" "before=1 refresh=0 after=0 future=1"
}

# On x86-64 the rules are the kernel's own.
# bats test_tags=arm64,s390x
@test "no unwind rule differs from the compiler's, and under 1% of instructions lack one" {
	run -0 "$TOP/build/rules" code.tar.zst "$VMLINUX"
	read -r same different missing _ <<<"${lines[-1]}"
	((same > 1000000 && different == 0 && missing * 100 < same))
}
