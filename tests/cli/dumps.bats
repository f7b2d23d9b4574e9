#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Dumps and images of a made-up kernel. Each expected value is what tests/fake has put there.

load cli

JUG="0xffffffff81006010 0x24 T jug_fill jug func elf
0xffffffff81006a00 0x4 d jug_level jug object elf"
MUG="0xffffffff81008010 0x24 T mug_fill mug func elf
0xffffffff81008a00 0x4 d mug_level mug object elf"
GENERATED="0xffffffff8100a000 0x33 t bpf_prog_0123456789abcdef_sieve [bpf] func kernel
0xffffffff8100a400 0x50 t ftrace_trampoline [__builtin__ftrace] func kernel"
BOIL="0xffffffff81000100 0x3 T pot_boil vmlinux func code"
LOG="[    0.000000] Linux version 6.12.0-fake (me@here) (gcc) #1 SMP
[    1.500000] two
[    1.500000] lines"

# fake FORMAT [OPTION...]: as "kernel". See tests/fake/main.c.
fake() {
	"$TOP/build/fakekernel" "$@" >kernel
}

# rows TABLE [ARGUMENT...]: those of "kernel". What kmapx says goes to "said".
rows() {
	kmapx "$@" --from kernel --raw 2>said | sed '/^#/d'
}

# Of the core's symbols, only the first function.
symbols() {
	rows symbols pot_boil '?ug_*' 'bpf_prog_*' ftrace_trampoline "$@"
}

# overwrite OFFSET BYTES: in "kernel". An ELF file of fakekernel's has its memory from 0x1000 on.
overwrite() {
	printf %b "$2" | dd of=kernel bs=1 seek=$(($1)) conv=notrunc status=none
}

# unreadable TEXT: "kernel" is refused, and soon.
unreadable() {
	refused "$1" timeout 20 kmapx symbols --from kernel
}

@test "a dump gives the core's symbols, its modules' and generated code, in each form and layout" {
	for form in elf kdump "elf old" "elf no-note" "kdump old no-note"; do
		# shellcheck disable=SC2086 # several arguments
		fake $form
		equal "$form: $(symbols)" "$form: $BOIL"$'\n'"$JUG"$'\n'"$MUG"$'\n'"$GENERATED"
		equal "$(<said)" ""
		equal "$(rows regions -m jug | xargs)" \
			"jug text 0xffffffff81006000 0x400 jug rodata 0xffffffff81006400 0x400 jug data 0xffffffff81006800 0x1800"
	done
}

@test "a dump gives each module's state, build-id and sections" {
	fake elf loading
	equal "$(rows modules)" "jug 0xffffffff81006000 0xffffffff81006000 0x400 0x2000 live - $(printf '6a%.0s' {1..20})
mug 0xffffffff81008000 0xffffffff81008000 0x400 0x2000 loading - $(printf '6d%.0s' {1..20})"
	equal "$(rows sections -m mug)" "mug .text 0xffffffff81008000 0x100 gap
mug .plt 0xffffffff81008100 0x300 gap
mug .note.gnu.build-id 0xffffffff81008400 0x400 gap
mug .data 0xffffffff81008800 0x1800 gap"
}

@test "each machine's dump is read on any host, by its own page tables" {
	for place in aarch64:ffff800080008010 s390x:1008010 riscv64:ffffffff80008010 ppc64le:c000000001008010; do
		for format in elf kdump; do
			fake $format "${place%:*}"
			equal "$(rows symbols mug_fill | sed 's/^0x0*//')" "${place#*:} 0x24 T mug_fill mug func elf"
		done
	done
}

@test "a dump gives PLT slots their names, and strings their sizes" {
	fake elf aarch64
	equal "$(rows symbols __func__.0 'mug_fill@*')" "0xffff800080001100 0x9 r __func__.0 vmlinux object data
0xffff800080008100 0xc t mug_fill@plt mug stub kernel"
}

@test "a missing page costs only the part that needs it, with a warning, and is not read as zeros" {
	for format in elf kdump; do
		fake $format lacks-mug-symbols
		equal "$(symbols)" "$BOIL"$'\n'"$JUG"$'\n'"$GENERATED"
		contains "$(<said)" "no symbols for mug: kernel lacks 0xffffffff81009"
		equal "$(rows modules | cut -d ' ' -f 1 | xargs)" "jug mug"

		# The list leads to mug first, so jug is reached from its other end.
		fake $format lacks-mug
		equal "$(symbols)" "$BOIL"$'\n'"$JUG"$'\n'"$GENERATED"
		contains "$(<said)" "no whole list of modules: kernel lacks 0xffffffff81008"

		fake $format lacks-bpf
		equal "$(symbols)" "$BOIL"$'\n'"$JUG"$'\n'"$MUG"
		contains "$(<said)" "no whole list of BPF programs: kernel lacks 0xffffffff8100a"

		fake $format lacks-btf
		equal "$(symbols)" "$BOIL"
		contains "$(<said)" "no modules or generated code: kernel lacks 0xffffffff81002000"

		fake $format lacks-text
		equal "$(symbols)" "${BOIL% 0x3 *} 0x40 T pot_boil vmlinux func gap"$'\n'"$JUG"$'\n'"$MUG"$'\n'"$GENERATED"
		contains "$(<said)" "no sizes for some of the core's functions: kernel lacks 0xffffffff81000100"

		fake $format lacks-kallsyms
		unreadable "no symbols: kernel lacks 0xffffffff81001"
	done
}

@test "a dump that is cut short is refused, even if it has all that would be read" {
	for format in elf kdump; do
		for size in 100 5000 40000 -1; do
			fake $format
			truncate -s $size kernel
			unreadable "kernel is cut short or corrupt"
		done
	done
	fake flattened
	truncate -s -100 kernel
	unreadable "a flattened dump lacks its end"
}

@test "a corrupt dump is refused, and the message says what is wrong" {
	# The count in kallsyms, and the first name's type letter
	fake elf && overwrite 0x2300 '\xff\xff\xff\xff'
	unreadable "kernel is corrupt: kallsyms claims to have 4294967295 symbols"
	fake elf && overwrite 0x2309 '\n'
	unreadable "kernel is corrupt: a symbol in kallsyms has no type letter"
	# In mug's struct module: the name, and the size of the text
	fake elf && overwrite 0x9818 j
	unreadable "kernel is corrupt: two modules are called jug"
	fake elf && overwrite 0x9874 '\1'
	unreadable "kernel is corrupt: the module at 0xffffffff81008800 has a region of 0x100000400 bytes"
	# The first page's descriptor says that zlib has packed it.
	fake kdump && overwrite 0x400c '\1'
	unreadable "kernel is corrupt: its page at 0x1000100 can't be unpacked"
	# The size of a block
	fake kdump && overwrite 428 '\0\0\0\0'
	unreadable "kernel has no header of a 64-bit kernel's compressed dump"
}

@test "a list that loops is refused" {
	fake elf loop
	unreadable "kernel is corrupt: its list of modules loops at 0xffffffff8100"
	refused "its list of modules loops" timeout 20 kmapx-elf --from kernel -o syms
	[[ ! -e syms ]]
}

@test "BTF whose struct holds itself costs only the modules, and takes no time" {
	fake elf nested
	timeout 20 kmapx symbols --from kernel pot_boil >shown 2>said
	contains "$(<said)" "no modules: the kernel's BTF has no module.state"
}

@test "a log that claims millions of records is refused" {
	# count_bits, and the fourth byte of head_id
	fake elf && overwrite 0x4250 '\x1a' && overwrite 0x4267 '\3'
	refused "cannot read the log in kernel: its ring buffer is corrupt" timeout 20 kmapx decode kernel
}

@test "control characters in a dump's names and log stay text" {
	fake elf hostile loading
	equal "$(rows symbols 'f*l?')" '0xffffffff81008010 0x24 T f\033[2J\040l\012 m\033[2J\040g\012 func elf'
	kmapx symbols --from kernel --json | python3 -m json.tool >/dev/null
	contains "$(kmapx decode kernel)" '[    1.500000] two\033[2J'
	{
		kmapx lookup --from kernel 0xffffffff81008014
		kmapx layout --from kernel
		kmapx check kernel
		fake elf hostile lacks-mug-symbols
		kmapx symbols --from kernel
		kmapx check kernel
	} >shown 2>&1
	grep -q 'no symbols for m.*2J.*g.*: kernel lacks' shown
	run -1 grep $'\e' shown
}

@test "decode prints a dump's own log, with notes" {
	fake kdump
	equal "$(kmapx decode kernel 2>&1)" "$LOG"$'\n'"[   42.000123] spilt at ffffffff81006014 (jug_fill+0x4/0x24 [jug])"
	fake elf s390x
	contains "$(kmapx decode kernel)" "$LOG"$'\n'"[   42.000123] spilt at 0000000001006014"
}

@test "decode says how many records a dump lacks, and prints the rest" {
	fake elf lacks-last-record
	equal "$(kmapx decode kernel 2>said)" "$LOG"
	equal "$(<said)" "kmapx: kernel lacks 1 of its log's records"
}

@test "check says what a dump gives, and what it lacks" {
	fake elf loading lacks-text
	run -0 kmapx check kernel
	output=$(tr -s ' ' <<<"$output")
	contains "$output" "ok dump kernel is of Linux 6.12.0-fake on x86_64"
	contains "$output" "ok symbols 34, of which 28 are the core's"
	contains "$output" "ok modules 2 are loaded, and there are 2 pieces of generated code"
	contains "$output" "note modules mug was loading"
	contains "$output" "note missing no sizes for some of the core's functions"
	contains "$output" "ok log ends at 42 s"
	fake elf loop
	run -1 kmapx check kernel
	contains "$output" "its list of modules loops"
}

@test "an image gives the core's symbols and init code, however it is wrapped" {
	fake vmlinux old
	gzip <kernel >gzipped
	# The kernel's build appends the size.
	{ xz <kernel && printf '\0\x50\0\0'; } >payload
	"$TOP/tests/fake/wrap" bzimage payload >vmlinuz
	"$TOP/tests/fake/wrap" uki vmlinuz >uki.efi
	cp kernel plain
	for image in plain gzipped vmlinuz uki.efi; do
		cp $image kernel
		equal "$image: $(symbols start_kernel)" "$image: $BOIL"$'\n'"0xffffffff810001c0 0x3 T start_kernel vmlinux func code"
	done
}

@test "a raw image tells its own address" {
	fake raw aarch64
	gzip <kernel >gzipped
	"$TOP/tests/fake/wrap" zboot gzipped >zboot.efi
	cp kernel plain
	fake raw aarch64 unrelocated && mv kernel unrelocated
	for image in plain gzipped zboot.efi unrelocated; do
		cp $image kernel
		equal "$image: $(symbols)" "$image: 0xffff800080000100 0x4 T pot_boil vmlinux func code"
	done
	fake raw s390x
	equal "$(symbols | sed 's/^0x0*//')" "1000100 0x2 T pot_boil vmlinux func code"
}

@test "an image that is cut short is refused" {
	fake vmlinux
	gzip <kernel >gzipped
	head -c -1 kernel >short && mv short kernel
	unreadable "kernel is cut short or corrupt: it ends before its segments do"
	head -c -20 gzipped >kernel
	unreadable "cut short"
	"$TOP/tests/fake/wrap" bzimage gzipped | head -c -1 >kernel
	unreadable "kernel is cut short or corrupt: it ends before its kernel does"
	fake raw aarch64
	truncate -s 10000 kernel
	unreadable "kernel is cut short or corrupt: nothing in it tells its address"
}

@test "a vmlinux's size that runs past the end of the address space is not taken" {
	printf '%s\n' '.globl _stext, _etext' _stext: 'pot_boil: .byte 0' '.size pot_boil, 1' \
		_etext: .data 'pot_lid: .byte 0' '.size pot_lid, 1 << 62' | as -o kernel.o
	ld -Ttext=0xffffffff81000000 -e _stext -o kernel kernel.o
	equal "$(rows symbols 'pot_*' | cut -d ' ' -f 2,4 | xargs)" "0x1 pot_boil 0x0 pot_lid"
}

@test "in a file of kmapx-elf's, a section that names no owner is no region" {
	fake elf
	kmapx-elf --from kernel -o syms 2>said
	sed 's/[.]rodata[.]mug/.rodata.\x00ug/' syms >kernel
	equal "$(rows regions -k rodata | cut -d ' ' -f 1,2 | xargs)" "vmlinux rodata jug rodata"
}

@test "a file of kmapx-elf's that claims gigabytes of code is refused" {
	fake elf
	kmapx-elf --from kernel --code -o kernel.syms 2>said
	# .text is the first section after the null one. It is moved clear of the others, and then grown.
	headers=$(readelf -h kernel.syms | awk '/Start of section headers/ { print $5 }')
	printf '\0\0\0\0' | dd of=kernel.syms bs=1 seek=$((headers + 64 + 20)) conv=notrunc status=none
	printf '\0\0\0\x42' | dd of=kernel.syms bs=1 seek=$((headers + 64 + 32)) conv=notrunc status=none
	refused "over 1 GiB of code" kmapx-elf --from kernel.syms --code
}

@test "--offset moves an image's symbols, and its code with them" {
	fake vmlinux
	equal "$(symbols --offset 0x200000)" "0xffffffff81200100 0x3 T pot_boil vmlinux func code"
	kmapx-elf --from kernel --offset 0x200000 --code -o syms 2>said
	contains "$(readelf -x .text syms)" "0xffffffff81200100 31c0c3cc"
}
