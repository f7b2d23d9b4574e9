#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The core's sizes, against the debug vmlinux.

load guest
load sizes

setup_file() {
	use_vmlinux
	boot tables
	score "$OUT/snapshot" >"$OUT/snapshot.score"
}

@test "the module's sizes meet the target" {
	meets_target "$(<snapshot.score)"
}

@test "so do the variables': no declared size is wrong, and at most one in 1000 of those from data" {
	has_config KALLSYMS_ALL || skip "the kernel lists no variables"
	local -A targets=([amd64]=80 [s390x]=90 [arm64]=90)
	score=$(<snapshot.score)
	echo "$score"
	read -r _ count exact _ < <(grep '^data ' <<<"$score")
	# The targets are for Debian's configurations.
	from_source || ((exact * 100 >= count * ${targets[$ARCH]-80}))
	read -r _ _ count exact _ < <(grep '^basis decl ' <<<"$score")
	((count > 250 && exact == count))
	# With link-time optimisation, only the exported ones can be told from statics.
	has_config LTO || ((count > 500))
	grep -q ' init_uts_ns vmlinux object decl$' snapshot
	grep -q ' init_task vmlinux object decl$' snapshot
	read -r _ _ count exact _ < <(grep '^basis data ' <<<"$score")
	((count > 1000 && (count - exact) * 1000 <= count))
}

@test "a string literal lies in no variable" {
	has_config KALLSYMS_ALL || skip "the kernel lists no variables"
	read -r linked _ < <(elf_symbols "$VMLINUX" | grep ' _stext$')
	for literal in 'Kernel panic - not syncing: %s' 'VFS: Cannot open root device'; do
		read -r offset < <(grep -aboF -m 1 "$literal" "$VMLINUX" | cut -d : -f 1)
		read -r start place < <(readelf -SW "$VMLINUX" | sed -n 's/.* \.rodata  *PROGBITS *\(\w*\) \(\w*\) .*/0x\1 0x\2/p')
		run -1 kmapx lookup --from snapshot "$(printf %#x $((offset - place + start - linked + $(address _stext))))"
		contains "$output" unknown
	done
}

@test "with --vmlinux, every function and object is exact" {
	kmapx symbols --raw --from snapshot --vmlinux "$VMLINUX" >"$BATS_TEST_TMPDIR/exact"
	score=$(score "$BATS_TEST_TMPDIR/exact")
	meets_target "$score" 1000
	[[ $score =~ data\ [0-9]+\ [0-9]+\ 0\ 0 ]]
}
