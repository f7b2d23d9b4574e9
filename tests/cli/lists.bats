#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Lists of symbols from other ages, machines and tools.

load cli

# names FILE ADDRESS...
names() {
	{ kmapx lookup --from "$@" 2>/dev/null || true; } | cut -d ' ' -f 2 | xargs
}

# reads_as_clean FILE
reads_as_clean() {
	kmapx save --from "$1" | identical - <(kmapx save --from "${2-$MAP}")
}

@test "a saved list has each line's address, type, name and owner" {
	make_host
	printf '%s\n' '0000000000000000 A __per_cpu_start' '0000000000000040 A counter' '0000000000000048 A __per_cpu_end' |
		cat - host/proc/kallsyms >list
	kmapx save --from list -o saved
	same <(tr -d '[]' <list | awk '{ print "0x" $1, $2, $3, (NF > 3 ? $4 : "vmlinux") }') <(table symbols saved | cut -d ' ' -f 1,3-5)
}

@test "a local _end is a label in the text, and not the end of the image" {
	sed '/kiln_die/i ffffffff81000140 t _end' "$MAP" - >list <<<"ffffffffff700000 A PRELINK"
	equal "$(names list 0xffffffff81000148 0xffffffff820000ff 0xffffffff82000100 0xffffffffc0001000)" \
		"_end+0x8/0x40 clay_table+0xff/0x100 unknown unknown"
}

@test "no symbol reaches across a hole, in the core or in a module" {
	{
		grep -v ' _end$' "$MAP"
		printf '%s\n' 'ffffffff82000100 B last_word' 'ffffffffff600000 D vsys_first' 'ffffffffff600080 D vsys_second'
		printf 'ffffffff%s\t[jug]\n' 'a0000000 t near' 'a0000100 t edge' 'e0000000 t far' 'e0000040 t beyond'
	} >list
	equal "$(names list 0xffffffff82000010 0xffffffff82000108 0xffffffffa0000010 0xffffffffc0000000 0xffffffffe0000008)" \
		"clay_table+0x10/0x100 unknown near+0x10/0x100 unknown far+0x8/0x40"
	printf '%s\n' 'c0008000 T alone' 'c0008100 T before_hole' 'ffff0000 T vector_reset' 'ffff0020 T vector_end' >edgeless
	equal "$(names edgeless 0xc0008004 0xd0000000)" "alone+0x4/0x100 unknown"
}

@test "a large variable between the image's edges is no hole" {
	sed 's/^ffffffff82000100 B _end/ffffffff86000000 B _end/' "$MAP" >list
	equal "$(names list 0xffffffff85000000)" clay_table+0x3000000/0x4000000
}

@test "ARM's vectors, linked near 0, own no address" {
	printf '%s\n' '00000000 t __vectors_start' '00001020 t vector_irq' '00001240 T vector_fiq' 'c0008000 T _text' \
		'c0008040 t head_code' 'c0100000 T _stext' 'c0100000 T kiln_fire' 'c0400000 T _etext' >list
	equal "$(names list 0x1024 0x10400 0xbf000000 0xc0008044)" "unknown unknown unknown head_code+0x4/0xf7fc0"
	contains "$(kmapx-perf mmap --text --arch armv7l --from list)" "[0xc0008000(0x3f8000)"
}

@test "read-only data and init code before _etext are not live functions" {
	printf 'c0%s\n' '008000 T _stext' '008000 T __init_begin' '008100 t setup' '020000 T __init_end' '020000 T kiln_fire' \
		'400000 T __start_rodata' '400000 T banner' '400100 R __end_rodata' '400100 r unwind_index' '500000 A _etext' >list
	equal "$(kmapx symbols --from list -r -o kind setup kiln_fire banner unwind_index | xargs)" "freed func object object"
	equal "$(kmapx regions --from list -r -o kind,start | xargs)" "text 0xc0020000 rodata 0xc0400000"
}

@test "a constant that falls within a function doesn't end it, and an absolute alias stays" {
	sed -e '/kiln_die/i ffffffff81000140 A __crc_memset' -e '/clay_table/a ffffffff82000000 A clay' "$MAP" >list
	equal "$(names list 0xffffffff81000148 clay)" "kiln_fire+0x48/0x80 clay+0x0/0x100"
}

# The outside truth is in "a saved list has each line's address".
@test "against itself: (null) is address 0, in kallsyms and in /proc/modules" {
	printf '%s\n' '          (null) A __per_cpu_start' '0000000000000040 A counter' '0000000000000048 A __per_cpu_end' | cat - "$MAP" >list
	reads_as_clean list <(sed 's/ *(null)/0000000000000000/' list)
	sed -E 's/^[0-9a-f]+/          (null)/' "$MAP" >hidden
	refused "every address is zero" kmapx symbols --from hidden
	sed '1s/^/(null) ffffffffffff A huge\n/; s/ffffffff8/8/g' "$MAP" >sized
	refused "sized:1: expected an address" kmapx symbols --from sized
	make_host
	sed -i 's/0x.*/0x          (null)/' host/proc/modules
	refused "every address is zero" kmapx modules --from host
}

@test "any byte may be a module symbol's type letter, and its name may be missing" {
	for type in '\0' '\02' '\0377'; do
		printf 'ffffffffc00000%b\t[m]\n' '00 t first' "10 $type \$x" '20 t ' '40 t second' |
			cat "$MAP" - >list
		equal "$(names list 0xffffffffc0000024)" first+0x24/0x40
		equal "$(kmapx symbols --from list -r -o type,owner \$x)" "? m"
	done
}

@test "nm's output is read in any order, with the linker's sizes if it has them" {
	as -o image.o <<-'END'
		.globl _stext, _etext, kiln_fire, shelf_load
		.weak missing
		_stext: .skip 16
		kiln_fire: .skip 8
		inner: .skip 41
		.size kiln_fire, 49
		.skip 15
		shelf_load: .skip 32
		.size shelf_load, 11
		_etext:
		.data
		.quad missing, absent
		table: .skip 24
		.size table, 24
	END
	ld -o image --unresolved-symbols=ignore-all -q -e 0 -Ttext=0x10000000 -Tdata=0x20000000 image.o
	for options in "" -n; do
		nm $options image >list
		grep -q '^  *[Uw] ' list
		equal "$(names list 0x10000012 0x10000050)" "kiln_fire+0x2/0x8 shelf_load+0x0/0x20"
		nm -S $options image >list
		equal "$(names list 0x10000040 0x10000041 0x1000005a 0x1000005b 0x20000027)" \
			"kiln_fire+0x30/0x31 unknown shelf_load+0xa/0xb unknown table+0x17/0x18"
		equal "$(kmapx symbols --from list -r -o basis kiln_fire)" elf
	done
}

@test "kallmodsyms's built-in modules are the core, and its sizes are bounds" {
	make_host
	sed -E '/kiln_|clay_/s/$/\t[kiln]/; /wheel/s/$/\t[wheel] [kiln] {spin.o}/; /memset/s/$/\t{string.o}/' host/proc/kallsyms >tagged
	reads_as_clean tagged host/proc/kallsyms
	sed -E 's/^(\S+) /\1 0 /; s/ 0 (T kiln_fire)/ b \1/' tagged >sized
	equal "$(kmapx lookup --from sized 0xffffffff81000104)" "0xffffffff81000104 kiln_fire+0x4/0xb vmlinux inexact=gap"
	printf 'ffffffff82000010 d jug_counter\t[jug]\n' >>tagged
	equal "$(kmapx modules --from tagged -r -o name | xargs)" "jug mug"
}

@test "two boots in one file are refused, whole or as excerpts, sorted or not" {
	sed 's/^ffffffff8/ffffffff9/' "$MAP" | cat "$MAP" - >two
	refused "two:16: a second _stext" kmapx lookup --from two memset
	refused "two boots" kmapx lookup --from <(sort -k 3 two) memset
	refused "kiln_fire is at two addresses" kmapx lookup --from <(grep kiln_ two) memset
	equal "$(names <(grep twin "$MAP") twin | wc -w)" 2
}

# The outside truth is in "a saved list has each line's address".
@test "against itself: colour codes, a terminal's capture and syslog's tabs give the clean result" {
	make_host
	list=host/proc/kallsyms
	grep --color=always -E 'kiln|ffff81|jug|$' $list >coloured
	reads_as_clean coloured $list
	sed 's/\t/#011/; s/$/#015/' $list >logged
	reads_as_clean logged $list
	{
		printf '%b' 'Script started on 2026-01-01\n' '\033[?2004h\033]0;root@pot\aroot@pot:~# cat /proc/kallsyms\r\n' '\033[?2004l\r'
		sed 's/$/\r/' $list
		printf '%b' '\033[?2004hroot@pot:~# exit\r\n' '\033[?2004l\rexit\r\n' '\nScript done on 2026-01-01\n'
	} >captured
	reads_as_clean captured $list
	grep --color=always -E 'first|kmapx|$' "$SMALL" >coloured
	reads_as_clean coloured "$SMALL"
}

# The outside truth is in "a saved list has each line's address".
@test "against itself: any text may come before a list or a table, in a file or a folder" {
	make_host
	{
		seq -f '[*] step %g of the search' 3000
		printf '%s\n' '[*] table between 0x00510000 and 0x00520000' '$ sha1sum Image' "$(printf %040d 7)  Image" '$ wc -l <log' 120 \
			'$ xxd Image' '00000000: 4d5a 0091  MZ..' '$ cat /proc/modules' 'jug 16384 0 - Live 0xffffffffc0400000' \
			'[*] base ffffffff81000000 + 40' 'kinds: T t D'
	} >text
	reads_as_clean <(cat text "$SMALL") "$SMALL"
	for count in $(seq 3000 3011); do
		# A line that starts like an address is a damaged row if the list follows at once.
		[[ $(sed -n "${count}p" text) != [0-9]* ]] || continue
		reads_as_clean <(head -n "$count" text && cat "$MAP")
	done
	kmapx save --from host -o clean
	cat text host/proc/kallsyms >list
	mv list host/proc/kallsyms
	kmapx save --from host | identical - clean
}

@test "after other text, a damaged row is still refused, and so is a text with no list" {
	seq -f 'step %g' 20 >text
	for line in 1 2 9; do
		refused "list:$((20 + line)): expected an address" kmapx symbols --from "$(sed "${line}s/ . / /" "$MAP" | cat text - >list && echo list)"
	done
	sed '3i step 21' "$MAP" | cat text - >list
	refused "list:23: expected an address" kmapx symbols --from list
	sed 1,2d "$SMALL" | cat text - >list
	refused "list:21: expected a title" kmapx symbols --from list
	refused "text:20: no kmapx table found, and no symbols" kmapx symbols --from text
	refused "no kmapx table found, and no symbols" timeout 60 kmapx symbols --from <(yes 'a line of no list, which never ends')
}

# The outside truth is in "a saved list has each line's address".
@test "against itself: a kmapx command at root's prompt is no title" {
	printf '# %s\n' 'kmapx save --from=host -o -' 'kmapx lookup 0x1020' 'kmapx modules' >text
	reads_as_clean <(cat text "$SMALL") "$SMALL"
	reads_as_clean <(cat text "$MAP")
}

@test "a list whose first rows have lost digits is refused, but one cut row may come first" {
	sed '1,8s/^ffffffff8//' "$MAP" >list
	refused "list:1: expected an address of 8 or 16 digits" kmapx symbols --from list
	reads_as_clean <(echo '0ff00 T cut' && cat "$MAP")
}

@test "a list that can't be read as it is meant is refused for the true cause" {
	make_host
	bad() {
		sed -E "$1" host/proc/kallsyms >list
		refused "$2" kmapx symbols --from list
		[[ $REFUSAL != *"# kmapx"* ]]
	}
	bad '1s/^/root@pot:~# /' "list:1: other text, such as a prompt"
	bad 's/^/Jan  1 00:00:00 pot list: /' "list:1: other text"
	bad 's/\t/^I/' "list:16: the tab between the name and its module is lost"
	bad 's/\t//' "list:16: the tab between"
	bad 's/memset/#033[31m&#033[m/' "list:5: the name has a control character spelt out"
	bad 's/$/^M/' "list:1: the name has a control character"
	bad 's/ . / /' "list:1: expected an address, a type letter and a name"
	bad '3s/$/\tkiln.c:12/' "list:3: expected an address, a type letter and a name, and then only a module"
	bad 's/^ffffffff..//' "list:1: expected an address of 8 or 16 digits"
	bad '3s/ T /\xc2\xa0T /' "no-break space"
	refused "this lists modules, not symbols" kmapx symbols --from host/proc/modules
	sed -i '1s/^/root@pot:~# /' host/proc/modules
	refused "modules:1: other text" kmapx symbols --from host
}

@test "a 32-bit kernel with anything past 4 GiB is refused, since its saved file would not open" {
	make_host
	sed -i 's/^ffffffff//' host/proc/kallsyms
	refused "the kernel has 32 bits, but mug lies past 4 GiB" kmapx save --from host
	printf 'ffffffff t program\t[bpf]\n' >>host/proc/kallsyms
	refused "[bpf] lies past 4 GiB" kmapx save --from host/proc/kallsyms
}

@test "little-endian MIPS is named with --arch, or known by a folder's notes" {
	printf '%s\n' '80001000 T _stext' '80001000 T kiln_fire' '80400000 T _etext' >list
	for pair in mipsel:little mips:big; do
		kmapx-elf --from list --arch "${pair%:*}" -o elf
		contains "$(readelf -h elf)" "${pair#*:} endian"
		contains "$(readelf -h elf)" MIPS
	done
	mkdir -p board/{proc,sys/kernel}
	cp list board/proc/kallsyms
	echo "Linux board 5.4.0 #1 mips GNU/Linux" >board/uname
	printf '\4\0\0\0\4\0\0\0\3\0\0\0GNU\0abcd' >board/sys/kernel/notes
	kmapx-elf --from board -o elf
	contains "$(readelf -h elf)" "little endian"
}

@test "check calls a file whole only if it has a count of its rows" {
	contains "$(kmapx check --from "$SMALL")" "is whole"
	for source in "$MAP" "$FIXTURES/s390-report"; do
		run -0 kmapx check --from "$source"
		contains "$output" "no count of its rows"
		[[ $output != *whole* ]]
	done
}
