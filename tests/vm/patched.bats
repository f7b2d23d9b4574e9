#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The core's sizes while ftrace and kprobes have patched its code, and the code that those generate.

load guest
load sizes

setup_file() {
	use_vmlinux
	boot patched
}

# The settings that the module was built with.
codegen_bytes() {
	local value size index section
	read -r value size _ index _ < <(elf_symbols "$(ko kmapx)" | grep ' kmapx_codegen$')
	section=$(elf_sections "$(ko kmapx)" | awk -v wanted="$index" '$1 == wanted { print $2 }')
	objcopy -O binary -j "$section" "$(ko kmapx)" "$BATS_TEST_TMPDIR/section"
	od -An -tu1 -j "$value" -N "$size" "$BATS_TEST_TMPDIR/section"
}

@test "the functions' sizes hold with the function tracer running and kprobes set" {
	equal "$(<tracer)" function
	(($(wc -l <kprobes) > 50))
	run -1 cmp -s quiet.text patched.text
	meets_target "$(score patched.kmapx)"
}

# The outside truth is in "the functions' sizes hold with".
@test "against itself: the rules give the same sizes in user space" {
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

@test "refining keeps the functions' sizes" {
	meets_target "$(score refined.symbols)"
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
