#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Recordings that don't tell their boot: inject and kmapx check go by where the samples lie.

load cli
load recordings

X86=0xffffffff92000000
ARM=0xffff800082000000

# kernel START: the list "core", with 4 MiB of text. Each page has a function, and its last quarter is padding.
kernel() {
	local at
	{
		printf '%016x T %s\n' $(($1)) _text $(($1)) _stext $(($1 + 0x400000)) _etext
		for ((at = $1; at < $1 + 0x400000; at += 0x1000)); do
			printf '%016x %016x T work_%x\n' $at 0xc00 $((at - $1))
		done
	} >core
}

# spread KIND START COUNT: a line for a sample on each of so many pages, 64 KiB apart.
spread() {
	local i
	for ((i = 0; i < $3; i++)); do
		printf '%s %d %#x\n' "$1" $((5000 + i)) $(($2 + i * 0x10000 + i % 8 * 0x180))
	done
}

# misfits REASON ARCH: inject refuses in.data, and check agrees.
misfits() {
	refused "$1" kmapx-perf inject --from core --arch "$2" -i in.data -o out.data
	contains "$REFUSAL" "in.data doesn't fit core"
	[[ ! -e out.data ]]
	run -1 kmapx check --from core --arch "$2" in.data
	contains "$output" "$1"
}

# fits ARCH
fits() {
	kmapx-perf inject --from core --arch "$1" -i in.data -o fit.data
	run kmapx check --from core --arch "$1" in.data
	[[ $output == *" kernel samples "* && $output != *misfit* ]]
}

@test "inject and check say when the boot can't be checked, and the copy goes on saying so" {
	for map in "release 6.1.0-test" "mmap 0 0 0 [kernel.kallsyms]_text" "mmap 0 0xffffffffffffffff 0 [kernel.kallsyms]_text" \
		"mmap 0x1000 0x2000 0x1000 [kernel.kallsyms]_other"; do
		recording "$map" "sample 5000 0x1024"
		contains "$(kmapx-perf inject --from saved -i in.data -o out.data 2>&1)" "cannot check the boot of in.data"
		contains "$(kmapx check --from saved in.data || true)" "cannot check the boot of in.data"
		equal "$(names out.data)" f
		contains "$(kmapx check out.data)" "lacked the kernel's address"
		kmapx-perf inject --from saved -i out.data | cmp - out.data
	done
}

@test "nothing is said of a recording that has the kernel's address, even if that is 0" {
	for map in "0x1000 0x2000 0x1000 [kernel.kallsyms]_stext" "0 0x3000 0 [kernel.kallsyms]_text"; do
		recording "mmap $map" "sample 5000 0x1024"
		equal "$(kmapx-perf inject --from saved -i in.data -o out.data 2>&1)" ""
		[[ $(kmapx check --from saved in.data && kmapx check out.data) != *"kernel's address"* ]]
	done
}

@test "the samples of a kernel that has moved are refused, however far it has" {
	for pair in x86_64:$X86 aarch64:$ARM; do
		arch=${pair%:*} start=${pair#*:}
		kernel "$start"
		recording "$(spread sample "$start" 64)"
		fits "$arch"
		recording "$(spread sample $((start + 0x200000)) 64)"
		misfits "32 of 64 sampled addresses lie outside the core's code" "$arch"
		recording "$(spread sample $((start + 0x400)) 64)"
		misfits "16 of 64 sampled addresses lie between the core's functions" "$arch"
	done
	recording "$(spread sample $((ARM - 0x40000000)) 64)"
	misfits "no sample lies in the core's code" aarch64
	kernel $X86
	recording "sample 5000 0xffffffffb5000100 20"
	misfits "no sample lies in the core's code" x86_64
}

@test "code that the table lacks, and a guest's, don't count against it" {
	kernel $X86
	others=("$(spread sample 0xffffffffc0000000 64)" "$(spread sample 0xfffffffee0000000 64)" "$(spread guest 0xffffffff85000000 64)")
	recording "${others[@]}"
	fits x86_64
	recording "${others[@]}" "$(spread sample $X86 4)" "sample 6000 0xffffffff92000f00 1000"
	fits x86_64
	# Without KASLR, the modules start lower.
	kernel 0xffffffff81000000
	recording "$(spread sample 0xffffffffa0000000 64)" "sample 6000 0xffffffff81000010"
	fits x86_64
	# These may lie just before the core, and a BPF program anywhere.
	kernel $ARM
	recording "$(spread sample $((ARM - 0x400000)) 64)" "sample 6000 $((ARM + 0x10))" \
		"ksymbol 1 $((ARM + 0x500000)) 0x100000 0" "$(spread sample $((ARM + 0x500000)) 16)"
	fits aarch64
	printf '%016x B _end\n' $((ARM + 0x480000)) >>core
	recording "sample 6000 $((ARM + 0x10))" "$(spread sample $((ARM + 0x480000)) 16)"
	fits aarch64
}

@test "where modules lie near the core, code that has gone from just before it doesn't count against it" {
	kernel $ARM
	recording "sample 4000 $((ARM + 0x10))" "$(spread sample $((ARM - 0x100000)) 4)"
	cp core alone
	printf '%016x %016x t jug_fill\t[jug]\n' $((ARM - 0x300000)) 0x100 | cat alone - >core
	fits aarch64
	printf '%016x %016x t jug_fill\t[jug]\n' $((ARM - 0x70000000)) 0x100 | cat alone - >core
	misfits "4 of 5 sampled addresses lie outside the core's code" aarch64
}

@test "an x86-64 kernel that was linked a little higher is not taken for one with KASLR" {
	kernel 0xffffffff82000000
	recording "sample 4000 0xffffffff82000010" "$(spread sample 0xffffffffa0100000 4)"
	fits x86_64
	# The place of its modules tells, wherever the core is.
	kernel $X86
	recording "sample 4000 $((X86 + 0x10))" "$(spread sample 0xffffffffa0100000 4)"
	misfits "4 of 5 sampled addresses" x86_64
	printf 'ffffffffa0000000 %016x t jug_fill\t[jug]\n' 0x100 >>core
	fits x86_64
}

@test "the tracepoints of a module that has gone don't count against a table without a history" {
	kernel $ARM
	printf '%016x %016x t jug_fill\t[jug]\n' $((ARM - 0x70000000)) 0x100 >>core
	RICH=1 recording "$(spread event $((ARM - 0x60000000)) 16 | sed 's/$/ 1 0/')"
	fits aarch64
}

@test "samples in the code that an excerpt leaves out don't count against it" {
	kernel $X86
	sed -i '/ work_[0-9a-f]\{1,5\}$/!d' core
	recording "$(spread sample $X86 64)"
	fits x86_64
}

@test "a module that has gone from beside the core doesn't count against it" {
	sed -i '/^gone\|gone_function/s/0x000003ff80100/0x0000000000003/g' saved
	recording "sample 1000 0x3200" "sample 1001 0x3204" "sample 1002 0x1024"
	refused "2 of 3 sampled addresses" kmapx-perf inject --from saved -i in.data
	recording "sample 1000 0x3140" "sample 1001 0x3144" "sample 1002 0x1024"
	kmapx-perf inject --from saved -i in.data -o out.data
}

@test "samples that don't fit pass with --force, or with the kernel's own address and build-id" {
	strays=("sample 5000 0x1024" "sample 5001 0x4010" "sample 5002 0x4020")
	map="mmap 0x1000 0x2000 0x1000 [kernel.kallsyms]_stext"
	recording "$map" "${strays[@]}"
	refused "Give --force" kmapx-perf pack --from saved -i in.data -o web.tar.gz
	[[ ! -e web.tar.gz ]]
	kmapx-perf inject --force --from saved -i in.data -o out.data
	contains "$(kmapx check out.data || true)" "may have wrong names"
	recording "$map" "id $(title build_id saved) [kernel.kallsyms]" "${strays[@]}"
	kmapx-perf inject --from saved -i in.data -o out.data
}
