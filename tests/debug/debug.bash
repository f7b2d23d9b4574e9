# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the tests on the kernel with KASAN, UBSAN, lockdep, kmemleak and fault
# injection. The rig fails a guest whose log has a report from any of them.

# shellcheck source=tests/vm/guest.bash
. "${BASH_SOURCE[0]%/*}/../vm/guest.bash"

# boot_debug NAME
boot_debug() {
	export OUT=$JOB_OUT
	rm -rf "$OUT"
	GUEST_THREADS=multi GUEST_TIMEOUT=5400 GUEST_CMDLINE="rcupdate.rcu_expedited=1 kmemleak=on" "$VM/rig" run "$KERNEL" \
		"$TOP/tests/debug/$1.sh" "$OUT" "$TOP/tests/debug/leaks.sh" "$VM/guest/lifecycle.sh"
}

no_leaks() {
	equal "$(<leaks)" ""
	equal "$(xargs <lockdep)" "debug_locks: 1"
}
