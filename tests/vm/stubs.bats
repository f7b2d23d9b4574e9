#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The stubs that lie outside a module's .plt.

load guest

setup_file() {
	boot stubs
}

# logged_stubs SECTION: the names of the stubs that the log has from that section's start on.
logged_stubs() {
	bigawk -v section="$1" 'NR == FNR { if ($1 == section) at = num($2); next }
		$6 == "stub" && $5 == "kxt_spin_a" && num($1) == at { print $4; at += num($2) }' sections events
}

# bats test_tags=arm64
@test "arm64 names the ftrace stub of a module's init" {
	contains "$(logged_stubs .init.text.ftrace_trampoline)" ftrace_caller@plt
}

# KASLR at times puts the module within a branch's reach of the core. Its init then needs no slot.
# bats test_tags=arm64
@test "and its PLT slots, where it has some" {
	if is_near_core kxt_spin_a snapshot; then
		equal "$(logged_stubs .init.plt | grep -vx -e __msecs_to_jiffies@plt -e ftrace_caller@plt)" ""
	else
		contains "$(logged_stubs .init.plt)" __msecs_to_jiffies@plt
	fi
}

# bats test_tags=ppc64el
@test "ppc64 names the ftrace stub of each function" {
	# While it is traced, a function branches to its stub. objdump names that from our symbols.
	objdump -d --no-show-raw-insn -j .text.kxt_spin_a traced.syms |
		awk '/>:$/ { inside = $2 } $2 == "b" && $4 ~ /@ftrace/ { print inside, $4 }' >"$BATS_TEST_TMPDIR/branches"
	equal "$(wc -l <"$BATS_TEST_TMPDIR/branches")" "$(wc -l <traceable)"
	(($(wc -l <traceable) >= 3))
	# The two may be aliases, such as init_module.
	equal "$(sed -E 's/^<(.*)>: <(.*)@ftrace\+0x8>$/\1 \2/' "$BATS_TEST_TMPDIR/branches" |
		awk 'NR == FNR { at[$3] = $1; next } !at[$1] || at[$1] != at[$2]' <(nm traced.syms) -)" ""
}
