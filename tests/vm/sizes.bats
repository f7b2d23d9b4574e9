#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The core's sizes, against the debug vmlinux.

load guest

setup_file() {
	kernel_fetch
	debug_fetch
	export VMLINUX
	boot sizes
}

# meets_target TABLES [TENTHS-OF-A-PERCENT]: enough are exact, at most 0.05%
# are too short, and no size that claims to be exact is wrong.
meets_target() {
	local -A targets=([amd64]=999 [s390x]=999 [arm64]=997 [ppc64el]=994 [riscv64]=980
		[amd64-5.10-ubuntu22]=998 [amd64-6.1-cos]=998 [amd64-6.12-cachyos]=998 [arm64-6.12-android]=995)
	local score count exact short least=25000
	! from_source || least=15000
	score=$(score_sizes "$VMLINUX" "$1")
	echo "$score"
	read -r _ count exact _ short _ <<<"$score"
	((count > least && exact * 1000 >= count * ${2:-${targets[$KERNEL]-${targets[$ARCH]}}} && short * 2000 <= count))
	contains "$score" "wrong 0"
}

# The settings that the module was built with.
codegen_bytes() {
	local value size index section
	read -r value size _ index _ < <(elf_symbols "$(ko kmapx)" | grep ' kmapx_codegen$')
	section=$(elf_sections "$(ko kmapx)" | awk -v wanted="$index" '$1 == wanted { print $2 }')
	objcopy -O binary -j "$section" "$(ko kmapx)" "$BATS_TEST_TMPDIR/section"
	od -An -tu1 -j "$value" -N "$size" "$BATS_TEST_TMPDIR/section"
}

@test "the module's sizes meet the target" {
	meets_target quiet.kmapx
}

@test "so do the variables': no declared size is wrong, and at most one in 1000 of those from data" {
	has_config KALLSYMS_ALL || skip "the kernel lists no variables"
	local -A targets=([amd64]=80 [s390x]=90 [arm64]=90)
	score=$(score_sizes "$VMLINUX" quiet.kmapx)
	echo "$score"
	read -r _ count exact _ < <(grep '^data ' <<<"$score")
	# The targets are for Debian's configurations.
	from_source || ((exact * 100 >= count * ${targets[$ARCH]-80}))
	read -r _ _ count exact _ < <(grep '^basis decl ' <<<"$score")
	((count > 250 && exact == count))
	# With link-time optimisation, only the exported ones can be told from statics.
	has_config LTO || ((count > 500))
	grep -q ' init_uts_ns vmlinux object decl$' quiet.kmapx
	read -r _ _ count exact _ < <(grep '^basis data ' <<<"$score")
	((count > 1000 && (count - exact) * 1000 <= count))
}

@test "the functions' sizes hold with the function tracer running and kprobes set" {
	equal "$(<tracer)" function
	(($(wc -l <kprobes) > 50))
	run -1 cmp -s quiet.text patched.text
	meets_target patched.kmapx
}

@test "so they do with mitigations=off" {
	boot snapshot
	grep -qw mitigations=off "$OUT/cmdline"
	meets_target "$OUT/snapshot"
}

# bats test_tags=amd64-6_12-cachyos
@test "so they do once FineIBT has rewritten each function's prefix" {
	GUEST_CMDLINE=cfi=fineibt boot snapshot.fineibt
	grep -q 'Using FineIBT' "$OUT/dmesg"
	meets_target "$OUT/snapshot"
}

@test "the rules give the same sizes in user space" {
	# shellcheck disable=SC2046 # one argument for each byte
	"$TOP/build/replay" quiet.kmapx quiet.text $(codegen_bytes) >"$BATS_TEST_TMPDIR/replayed"
	same <(table symbols quiet.kmapx) <(table symbols "$BATS_TEST_TMPDIR/replayed")
}

# bats test_tags=amd64-6_12,amd64-7_3,amd64-6_12-cachyos
@test "the x86 decoder agrees with objdump on every instruction of the kernel, and of its vector code" {
	files=("$VMLINUX")
	for path in "$KERNEL_DIR"/usr/lib/modules/*/kernel/{arch/x86/crypto,lib/raid6}/*.ko*; do
		name=${path##*/}
		[[ ! -e $path ]] || files+=("$(ko "${name%%.*}")")
	done
	run -0 "$TOP/build/lengths" < <(objdump -d --insn-width=15 "${files[@]}")
	read -r checked different <<<"${lines[-1]}"
	((checked > 1000000 && different == 0))
}

@test "with --vmlinux, every function and object is exact" {
	kmapx symbols --raw --from quiet.kmapx --vmlinux "$VMLINUX" >"$BATS_TEST_TMPDIR/exact"
	meets_target "$BATS_TEST_TMPDIR/exact" 1000
	[[ $(score_sizes "$VMLINUX" "$BATS_TEST_TMPDIR/exact") =~ data\ [0-9]+\ [0-9]+\ 0\ 0 ]]
}

@test "refining keeps the functions' sizes" {
	meets_target refined.symbols
}

@test "per-CPU variables take their sizes from BTF, or from an unstripped /boot/vmlinux" {
	has_config DEBUG_INFO_BTF && has_config KALLSYMS_ALL || skip "the kernel has no BTF, or lists no variables"
	(($(<btf.sections))) || skip "its pahole put no variables into BTF"
	(($(grep -cE ' vmlinux percpu (btf|elf)$' refined.symbols) > 150))
}

@test "BPF programs, ftrace trampolines and kprobe pages are listed as kallsyms has them" {
	# ppc64 keeps one kprobe page inside vmlinux's text, which stays its owner.
	read -r _ _ start size < <(grep '^vmlinux text ' refined.regions)
	expected=$(bigawk -v start="$start" -v size="$size" 'num($1) < num(start) || num($1) >= num(start) + num(size) { $1 = $1; print }' pseudo.kallsyms)
	# 5.10 lists a program with subprograms a second time, under the name "F".
	expected=$(awk '!($1 in line) || $3 !~ /_F$/ { line[$1] = $0 } END { for (at in line) print line[at] }' <<<"$expected")
	equal "$(awk '$5 ~ /^\[/ { print substr($1, 3), $3, $4, $5 }' refined.symbols | sort)" "$(sort <<<"$expected")"
	! has_config BPF_JIT || grep -q '_kxt_held \[bpf\] func kernel$' refined.symbols
	equal "$(bigawk '$5 == "[bpf]" { sum += num($2) } END { print sum + 0 }' refined.symbols)" "$(<bpf.size)"
	equal "$(grep -c '^\[' refined.regions)" "$(grep -c . <<<"$expected")"
}

# bats test_tags=amd64
@test "on x86 that includes a page of each of the other two" {
	grep -q ' 0x1000 t kprobe_insn_page \[__builtin__kprobes\] func kernel$' refined.symbols
	grep -q ' ftrace_trampoline \[__builtin__ftrace\] func gap$' refined.symbols
}
