#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Variables' types, from a full file and from the reduced vmlinux.

load guest
load sizes
load types

setup_file() {
	use_drgn
	boot full
	cd "$OUT" || return
	ID=$(build_id "$VMLINUX")
	export ID REDUCED=$OUT/$ID.debug
	kmapx-elf --reduce "$VMLINUX" -o "$REDUCED"
	kmapx-elf --from code.tar.zst --types -o types.syms 2>types.err
	judge_types types.syms
}

@test "every type that --types claims is the debug vmlinux's" {
	equal "$(<types.err)" ""
	typed types.syms 10000
	equal "$(gdb-multiarch -nx -batch -ex 'print (int)(s8)255' types.syms)" "\$1 = -1"
}

@test "that includes every variable of declarations/starters that this kernel has" {
	names=$(awk '!/^#/ && NF && $2 != "?" { print $1 }' "$TOP/declarations/starters")
	(($(grep '^types.syms same ' verdicts | cut -d ' ' -f 3 | grep -cxF "$names") > 10))
	equal "$(grep '^types.syms missing ' verdicts | cut -d ' ' -f 3 | grep -xF "$names")" ""
}

@test "gdb knows the types of the core's variables, and of those that a module exports" {
	equal "$(gdb-multiarch -nx -batch -ex 'whatis init_task.comm' -ex 'whatis modules' -ex 'whatis jiffies_64' \
		-ex 'whatis nf_conntrack_max' -ex 'whatis nf_conntrack_hash' types.syms 2>&1)" "type = char [16]
type = struct list_head
type = u64
type = unsigned int
type = struct hlist_nulls_head *"
}

@test "lookup names the member at an address" {
	offset=$(offset_of task_struct 'comm[3]')
	run -0 kmapx lookup --members --from snapshot --vmlinux "$REDUCED" "$(printf '0x%x' $(($(address init_task) + offset)))"
	contains "$output" "member=init_task.comm[3]"
}

@test "the reduced vmlinux has at most 5 MB, and elfutils finds no fault in it" {
	stat -c %s "$REDUCED"
	(($(stat -c %s "$REDUCED") <= 5000000))
	contains "$(readelf -n "$REDUCED")" "$ID"
	eu-elflint --gnu-ld -d "$REDUCED"
}

@test "debuginfod can serve it" {
	install -D "$REDUCED" "$BATS_TEST_TMPDIR/server/buildid/$ID/debuginfo"
	export DEBUGINFOD_URLS=file://$BATS_TEST_TMPDIR/server DEBUGINFOD_CACHE_PATH=$BATS_TEST_TMPDIR/cache
	kmapx symbols --raw --from snapshot --debuginfod >"$BATS_TEST_TMPDIR/served"
	all_exact "$BATS_TEST_TMPDIR/served"
	kmapx-elf --types --from snapshot --debuginfod -o "$BATS_TEST_TMPDIR/served.syms"
	equal "$(gdb-multiarch -nx -batch -ex 'whatis vm_swappiness' "$BATS_TEST_TMPDIR/served.syms")" "type = int"
}
