#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Without the module: a saved folder, or a bare kallsyms file.

load cli

REPORT=$FIXTURES/s390-report

copy_report() {
	rm -rf report
	cp -r "$REPORT" report
}

# row NAME SOURCE: "size owner kind basis"
row() {
	kmapx symbols --from "$2" -r -o size,owner,kind,basis "$1" 2>/dev/null
}

@test "s390's records come out to the digit, with kallsyms or without" {
	copy_report
	for _ in with without; do
		run -0 --separate-stderr kmapx-perf mmap --text --from report
		contains "$output" "[0x3ff800b3990(0x23670) @ 0]: x /lib/modules/4.18.0-80.el8.s390x/qeth.ko"
		contains "$output" "[0x3ff800d85a0(0x7a60) @ 0]: x /lib/modules/4.18.0-80.el8.s390x/ip6_tables.ko"
		rm -f report/proc/kallsyms
	done
}

@test "a bound stops at the next module, and the kernel's range starts at 0" {
	copy_report
	sed -i 's/151552/999424/' report/proc/modules
	run -0 kmapx-perf mmap --text --from report
	contains "$output" "[0x3ff800b3990(0x24670)"
	contains "$output" "[0(0x100100) @ 0]: x [kernel.kallsyms]_text"
}

@test "it says once what the module would add, and a saved copy still does" {
	kmapx save --from "$REPORT" -o saved 2>errors
	equal "$(grep -c 'ends of modules are upper bounds' errors) $(wc -l <errors)" "1 1"
	kmapx modules --from saved 2>&1 >/dev/null | cmp - errors
}

@test "sizes are gaps, which labels don't end and sections do" {
	equal "$(row first_function "$REPORT")" "0x80 vmlinux func gap"
	equal "$(row jiffies "$REPORT")" "0x8 vmlinux object gap"
	equal "$(row _etext "$REPORT")" "0x0 vmlinux marker none"
	equal "$(row qeth_close "$REPORT")" "0x14600 qeth func gap"
}

@test "a per-CPU variable and freed init code claim no address" {
	equal "$(row qeth_count "$REPORT") $(row qeth_init "$REPORT")" "0x0 qeth percpu none 0x0 qeth freed none"
	contains "$(kmapx lookup --from "$REPORT" 0x3ff800d8010 2>&1 || true)" "unknown (perhaps in ip6_tables)"
}

@test "freed memory between _einittext and _stext is not taken for text" {
	printf 'ffffffe0000%s\n' '01000 T _sinittext' '01000 t start_kernel' '02000 T _einittext' \
		'10000 T _stext' '10000 T schedule' '11000 T _etext' >kallsyms
	equal "$(kmapx regions --from kallsyms -r -o kind,start,size 2>/dev/null)" "text 0xffffffe000010000 0x1000"
}

@test "a module's guessed end does not hide the generated code that follows it" {
	mkdir -p host/proc
	printf 'ffffffff8100%s\n' '0000 T _stext' '0000 T schedule' '1000 T _etext' >host/proc/kallsyms
	printf 'ffffffffc000%b\n' '0000 t own\t[m]' '2000 t ftrace_trampoline\t[__builtin__ftrace]' >>host/proc/kallsyms
	echo 'm 16384 0 - Live 0xffffffffc0000000' >host/proc/modules
	equal "$(kmapx lookup --json-lines --arch x86_64 --from host 0xffffffffc0001fff 0xffffffffc0002000 2>/dev/null | jq -r .name | xargs)" \
		"own ftrace_trampoline"
}

@test "taints, a '-' count, Loading and pseudo-modules are parsed" {
	equal "$(kmapx modules --from "$REPORT" -r -o name,state 2>/dev/null | xargs)" "ip6_tables live qeth live slow loading"
	equal "$(kmapx lookup --from "$REPORT" 0x3ff80300000 0x3ff80400000 2>/dev/null | cut -d ' ' -f 3 | xargs)" "[bpf] [__builtin__ftrace]"
	kmapx-perf mmap --text --from "$REPORT" >records
	grep -F qeth.ko records
	run -1 grep -e bpf -e ftrace records
}

@test "a module with no code is not taken for hidden addresses, and hidden ones are refused" {
	copy_report
	echo "nls_ucs2_utils 8192 0 - Live 0x0000000000000000" >>report/proc/modules
	equal "$(kmapx modules --from report -r -o base nls_ucs2_utils 2>/dev/null)" -
	sed -i -E 's/^[0-9a-f]{16}/0000000000000000/' report/proc/kallsyms
	refused "report/proc/kallsyms:18: every address is zero" kmapx-elf --from report -o elf
	[[ ! -e elf ]]
	sed -i -E 's/0x[0-9a-f]+/0x0000000000000000/' report/proc/modules report/sys/module/*/sections/.[a-z]*
	refused "report/proc/modules:4: every address is zero" kmapx modules --from report
}

@test "a bare kallsyms file works, and nothing in it reaches across a hole" {
	equal "$(row qeth_open "$REPORT/proc/kallsyms") $(row ip6t_do_table "$REPORT/proc/kallsyms")" "0x70 qeth func gap 0x0 ip6_tables func none"
	kmapx-perf mmap --text --from "$REPORT/proc/kallsyms" >records
	grep -F '[kernel.kallsyms]' records
	run -1 grep -F .ko records
	refused "--arch" kmapx-elf --from "$REPORT/proc/kallsyms"
	kmapx-elf --arch s390x --from "$REPORT/proc/kallsyms" -o elf
	eu-elflint --gnu-ld -d elf
	equal "$(gdb_symbols elf 0x100084)" "last_function + 4"
}

@test "a saved folder has the rows of its files" {
	kmapx save --from "$REPORT" -o saved
	equal "$(title arch saved) $(title release saved)" "s390x 4.18.0-80.el8.s390x"
	same <(awk '{ printf "%s %s %#x\n", $1, $6, $2 }' "$REPORT/proc/modules") <(table modules saved | cut -d ' ' -f 1,2,5)
	same <(awk '{ print "0x" $1, $2, $3 }' "$REPORT/proc/kallsyms") <(table symbols saved | cut -d ' ' -f 1,3,4)
	equal "$(table sections saved | cut -d ' ' -f 1-3 | xargs)" \
		"ip6_tables .text 0x000003ff800d85a0 qeth .text 0x000003ff800b3990 qeth .rodata 0x000003ff800c8000"
}

# The outside truth is in "a saved folder has the rows of its files".
@test "against itself: a folder's files give the same result however they were saved" {
	kmapx save --from "$REPORT" -o clean
	kmapx save --from "$REPORT/proc/kallsyms" -o clean-list
	[[ -s clean && -s clean-list ]]
	for script in 's/$/\r/' '1s/^/\xef\xbb\xbf/' '1i root@lpar:~# cat file' G 's/$/  /' 's/\t/    /' 's/[0-9a-f]{16}/\U&/' gzip chop; do
		copy_report
		for file in report/proc/{kallsyms,modules}; do
			case $script in
			gzip) gzip -c "$REPORT/${file#*/}" >"$file" ;;
			chop) truncate -s -1 "$file" ;;
			*) sed -i -E "$script" "$file" ;;
			esac
		done
		kmapx save --from report | cmp - clean
		kmapx save --from report/proc/kallsyms | cmp - clean-list
	done
}

@test "cut, mixed and stub files are refused by line" {
	head -n 5 "$REPORT/proc/kallsyms" >file
	refused "file:5: the file is cut short" kmapx symbols --from file
	head -c -3 "$REPORT/proc/kallsyms" >file
	refused "file:18: the line is cut short" kmapx symbols --from file
	head -c -25 "$REPORT/proc/kallsyms" >file
	refused "file:18: the line is cut short" kmapx symbols --from file
	tr '\n' '\r' <"$REPORT/proc/kallsyms" >file
	refused "file:1: the lines end in CR alone" kmapx symbols --from file
	sed '3s/^0//' "$REPORT/proc/kallsyms" >file
	refused "file:3: an address of 15 digits" kmapx symbols --from file
	sed '4i some words' "$REPORT/proc/kallsyms" >file
	refused "file:4: expected an address" kmapx symbols --from file
	echo "ffffffffffffffff B The real System.map is in the debug package" >file
	refused "file:1: a stub" kmapx symbols --from file
	copy_report
	truncate -s -9 report/proc/modules
	refused "modules:3: the line is cut short" kmapx modules --from report
	mkdir empty
	refused "has neither" kmapx modules --from empty
}

# fake_module NAME BUILD-ID: one function of 16 bytes, then padding.
fake_module() {
	printf '.text\n.type f, @function\nf: .skip 16\n.size f, 16\n.skip 48\n' | as -o f.o
	ld -r --build-id="0x$2" -o "$1" f.o
}

@test "a .ko is found plain or compressed, and one of another build-id is never used" {
	id=0123456789abcdef0123456789abcdef01234567
	mkdir -p root/{proc/sys/kernel,sys/module/a_b_c/{sections,notes},lib/modules/1.0-amd64/extra}
	echo 1.0-amd64 >root/proc/sys/kernel/osrelease
	echo "a_b_c 4096 0 - Live 0xffffffffc0000000" >root/proc/modules
	printf 'ffffffffc0000000 t f\t[a_b_c]\n' >root/proc/kallsyms
	echo 0xffffffffc0000000 >root/sys/module/a_b_c/sections/.text
	fake_module right.ko $id
	fake_module wrong.ko "${id/0/f}"
	objcopy --dump-section .note.gnu.build-id=root/sys/module/a_b_c/notes/.note.gnu.build-id right.ko /dev/null
	for form in cat: gzip:.gz xz:.xz zstd:.zst; do
		path=/lib/modules/1.0-amd64/extra/a-b_c.ko${form#*:}
		"${form%:*}" <right.ko >"root$path"
		equal "$(row f root)" "0x10 a_b_c func elf"
		contains "$(kmapx-perf mmap --text --from root)" "x $path"
		"${form%:*}" <wrong.ko >"root$path"
		equal "$(row f root)" "0x1000 a_b_c func gap"
		rm "root$path"
	done
}

@test "a weak per-CPU variable, at an address like the core's, makes no region" {
	copy_report
	printf '000000000020000c v qeth_weak\t[qeth]\n' >>report/proc/kallsyms
	equal "$(row qeth_weak report) $(row jiffies report)" "0x0 qeth percpu none 0x8 vmlinux object gap"
}
