#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Which words of a text kmapx decode gives a note. boots.bats has texts of other boots.

load cli

# decoded LINE...: without the label that every gap has.
decoded() {
	printf '%b\n' "$@" >input
	kmapx decode --from "${FROM-$MAP}" ${OPTION:+"$OPTION"} input 2>errors | sed 's/ inexact=gap//g'
}

untouched() {
	equal "$(decoded "$@")" "$(<input)"
}

@test "addresses and frames get notes, and all else stays as it is" {
	printf '%s\n' '[ 12.000345] PSW : 0704c00180000000 000003ff80002104, r1: 0000000000000080' \
		' [<0000000000001024>] f+0x4/0xe0' ' twin+0x8/0x100 [first]' ' f+0x4/0x999 twin+0x28/0x100 [first]' \
		'@[0x3ff80003001]: 0x1024 x000003ff80003001 0000000000001044.' >input
	printf 'a\0b\r\n\xff' >>input
	kmapx decode --from "$SMALL" --offset 0 input >output
	equal "$(head -n 5 output)" '[ 12.000345] PSW : 0704c00180000000 000003ff80002104 (twin+0x4/0x20 [first]), r1: 0000000000000080
 [<0000000000001024>] f+0x4/0xe0 (0x0000000000001024 f+0x4/0x24 inexact=code)
 twin+0x8/0x100 [first] (0x000003ff80002108 twin+0x8/0x20 [first])
 f+0x4/0x999 twin+0x28/0x100 [first] (0x000003ff80002128 unknown)
@[0x3ff80003001 (twin+0x1/0x40 [middle])]: 0x1024 x000003ff80003001 0000000000001044.'
	cmp <(tail -n +6 input) <(tail -n +6 output)
}

@test "an address and its frame get one note, however they are set side by side" {
	a=ffffffff81000110 f=kiln_fire+0x10/0x80
	for line in "[<$a>] $f" "[<$a>] ? $f" "([<$a>] $f)" "[<$a>] ($f)" "epc : $a $f" "RIP: 0010:[<$a>]  [<$a>] $f" \
		"[ffffc90000013e00] [$a] $f" "$f <$a>" "0x$a <kiln_fire+16>:" "$a  k  $f" "ip=$a sym=$f" \
		"$f (0x$a)" "#1 [ffffc90000013e00] $f at $a" "{\"msg\": \"first\\\\n$a $f\"}"; do
		output=$(decoded "$line")
		contains "$output" " (0x$a $f)"
		equal "${output/" (0x$a $f)"/}" "$(<input)"
	done
}

@test "a hashed address is not taken for the frame's" {
	equal "$(decoded '[<00000000deadb110>] kiln_fire+0x10/0x80')" \
		'[<00000000deadb110>] kiln_fire+0x10/0x80 (0xffffffff81000110 kiln_fire+0x10/0x80)'
}

@test "an offset with no 0x is hex if the address beside it says so" {
	equal "$(decoded 'at kiln_fire+'{'70 (0xffffffff81000170','112 (0xffffffff81000170','5f (0xffffffff8100015f','a (0xffffffff8100010a'}') [software]' |
		grep -o 'kiln_fire+0x[^/]*' | xargs)" "kiln_fire+0x70 kiln_fire+0x70 kiln_fire+0x5f kiln_fire+0xa"
	untouched 'kiln_fire+a' 'kiln_fire+5f'
}

@test "a kprobe's flags are no module, and a trampoline is not what it calls" {
	for flags in '    [FTRACE]' ' [DISABLED][OPTIMIZED]' '  [GONE]'; do
		contains "$(decoded "ffffffff81000104  k  kiln_fire+0x4$flags")" "(0xffffffff81000104 kiln_fire+0x4/0x80)"
	done
	make_host
	printf 'ffffffffc0637000 t ftrace_trampoline\t[__builtin__ftrace]\n' >>host/proc/kallsyms
	for trampoline in 0xffffffffc0637000 0xffffffffc0400000 0xffffffffc0999100; do
		contains "$(FROM=host decoded "memset (1)\ttramp: $trampoline (kiln_fire+0x0/0x80) ->kiln_fire+0x0/0x80")" \
			"(kiln_fire+0x0/0x80 (0xffffffff81000100 kiln_fire+0x0/0x80)) ->"
	done
}

@test "a return address at a function's very end is that function's" {
	equal "$(decoded ' [<ffffffff81000200>] kiln_die+0x80/0x80' ' [<ffffffff81000200>] (kiln_die)' \
		' [<ffffffff81000200>]' 'RIP: [<ffffffff81000200>]')" \
		' [<ffffffff81000200>] kiln_die+0x80/0x80 (0xffffffff81000200 kiln_die+0x80/0x80)
 [<ffffffff81000200>] (kiln_die+0x80/0x80) (kiln_die)
 [<ffffffff81000200>] (kiln_die+0x80/0x80 or memset+0x0/0x80)
RIP: [<ffffffff81000200>] (memset+0x0/0x80)'
	contains "$(decoded 'Jan  1 10:00:00 my-PC kernel: [<ffffffff81000200>]')" kiln_die
	equal "$(FROM=$SMALL decoded '[<0000000000001044>]')" '[<0000000000001044>] (f+0x24/0x24 inexact=code)'
}

@test "user space's frames get no note" {
	untouched '\t7f3a11223352 memset+0x12 (/usr/lib/libc.so.6)' 'memset+0x12 (libc.so.6)' '7f3a11223352 memset+0x12' \
		'/lib/libc.so.6(memset+0x12) [0x7f3a11223352]' '#00 pc 000000000004a1b0  /system/lib64/libc.so (memset+16)' \
		'libc.so.6`memset+0x12' '0x7f3a11223352 : memset+0x12/0x80 [/usr/lib/libc.so.6]' 'pot::memset+18' \
		'ffffffff81000110 memset+0x2 (inlined)' 'memset+0x12 '{'[libc-2.36.so]','[libstdc++.so.6]','[my pot]','[pot-2.0]'} \
		'memset+0x12 '{,'in ','from '}libc.so.6
	for tag in kernel kernel.kallsyms vmlinux; do
		contains "$(decoded "memset+0x12 [$tag]")" "] (0xffffffff81000212 memset"
	done
	FROM=$SMALL untouched 'User PSW : 0705000180000000 0000000000001024' 'User GPRS: 0000000000001024 0000000000001024' \
		'           0000000000001024 0000000000001028' '0000000000001024 main (/bin/pot)'
	contains "$(decoded 'ffffffff81000210 memset+0x10 (/usr/lib/debug/boot/vmlinux-6.1.0)')" "(0xffffffff81000210 memset"
}

@test "of bpftrace's two stacks, only the kernel's gets notes" {
	equal "$(decoded '@[' '    memset+18' '    kiln_fire+16' ', ' '    memset+18' '    main+30' ']: 3')" '@[
    memset+18 (0xffffffff81000212 memset+0x12/0x80)
    kiln_fire+16 (0xffffffff81000110 kiln_fire+0x10/0x80)
, 
    memset+18
    main+30
]: 3'
	untouched 'wait for clay_table+100' 'at 10:15:22+01:00' 'memset+1000' 'memset+16abc'
}

@test "instruction words get no note, and the addresses in a listing do" {
	printf '%s\n' '80001000 T _stext' '80001000 T kiln_fire' '90000000 T _etext' >small
	FROM=small untouched 'Code: 00000000  8fbf0014  <8e020008> (8fbf0018)' '        8fbf0014  8fbf0010' \
		'[ 1.5] Instruction dump:' '[ 1.6] 80010014 XXXXXXXX 80010018' '[ 1.7] 80010018'
	contains "$(FROM=small decoded 'Status Code: 3 at 80001004')" kiln_fire+0x4
	equal "$(FROM=small decoded 'Code: 8fbf0014' 'ra 80001004' '80001008: 8fbf0014 lw ra,20(sp)' | grep -o '(kiln[^/]*' | xargs)" \
		"(kiln_fire+0x4 (kiln_fire+0x8"
	equal "$(FROM=$SMALL decoded 'Krnl Code: 0000000000001020: 00001024\tbrc\t15,0000000000001028' | grep -o '(f[^/]*' | xargs)" \
		"(f+0x0 (f+0x8"
}

@test "decimal addresses are read, and counts are not" {
	equal "$(decoded '@[18446744071578845456]: 2164261136')" '@[18446744071578845456 (kiln_fire+0x10/0x80)]: 2164261136'
	equal "$(FROM=$SMALL decoded "$((0x3ff80002104)) $((0x3ff80002104))0")" "4395899035908 (twin+0x4/0x20 [first]) 43958990359080"
	contains "$(kmapx lookup --from "$MAP" 18446744071578845456)" kiln_fire+0x10/0x80
}

@test "a frame finds its symbol without LTO's suffix, and a module's variable with a negative size" {
	contains "$(decoded 'glaze+0x10/0x80')" "(0xffffffff81000290 glaze.llvm.12345+0x10/0x80)"
	make_host
	contains "$(FROM=host decoded 'jug_level+0x40/0xfffffffffffff000 [jug]')" "(0xffffffffc0402040 jug_level+0x40/0x80 [jug])"
	FROM=host untouched 'jug_fill+0x40/0xfffffffffffff000 [jug]'
}

@test "words are found next to colour codes, across them, and next to syslog's escapes" {
	note=' (0xffffffff81000110 kiln_fire+0x10/0x80)'
	for form in '\033[1m@\033[0m' '#011@#012' '#033[1m@#033[0m' '\xc2\xa0@\r'; do
		equal "$(decoded "${form/@/kiln_fire+0x10/0x80}")" "$(printf %b "${form/@/kiln_fire+0x10/0x80$note}")"
	done
	contains "$(decoded '\033[01;31m\033[Kkiln\033[m\033[K_fire+0x10/0x80')" "$note"
}

@test "--replace puts names in place of bare addresses, and keeps the colours" {
	equal "$(OPTION=--replace decoded '@[0xffffffff81000110]: 1, \033[31mffffffff\033[m81000210 ffffffff99999999' 'RIP [<ffffffff81000110>]')" \
		$'@[kiln_fire+0x10/0x80]: 1, \033[31m\033[mmemset+0x10/0x80 ffffffff99999999\nRIP [<kiln_fire+0x10/0x80>]'
	contains "$(kmapx decode --replace --from "$MAP" input)" "kiln_fire+0x10/0x80 inexact=gap"
}

@test "a word is whole wherever it falls in a long line, and the end of a giant word is no word" {
	make_host
	for width in 131062 {1048540..1048580..5} 2097140; do
		printf "%${width}s%s\n" '' 'jug_pour+0x10/0x80 [jug] 0xffffffff81000110' >long
		equal "$(kmapx lookup --from host <long | cut -d ' ' -f 2 | xargs)" "jug_pour+0x10/0x80 kiln_fire+0x10/0x80"
		sed 's/\] /], /' long | kmapx decode --from host >output
		contains "$(tail -c 200 output)" "[jug] (0xffffffffc0400090 jug_pour+0x10/0x80 [jug] inexact=gap), 0xffffffff81000110 (kiln"
	done
	printf "%01048576d%s %s\n" 0 ffffffff81000110 ffffffff81000210 >giant
	kmapx decode --from host giant | sed 's/ (memset[^)]*)$/!/' | cmp - <(sed 's/$/!/' giant)
	refused "a word of over a megabyte" kmapx lookup --from host <giant
}

@test "an address, and a label that rules it out, are found in any column" {
	a=ffffffff81000110
	for gap in '' ' ' '  ' '   ' '    ' '     ' '      ' '       '; do
		equal "$(decoded "x$gap $a")" "x$gap $a (kiln_fire+0x10/0x80)"
		untouched "x$gap(XEN) $a" "x${gap}User PSW $a" "x$gap $a ([guest.kernel.kallsyms])"
	done
}

@test "what a line means for the next holds however many lines come before" {
	awk 'BEGIN { for (i = 0; i < 100; i++) print "User GPRS: 0\nffffffff81000110 ffffffff81000110\nat ffffffff81000110" }' >input
	kmapx decode --from "$MAP" --offset 0 input | sed 's/ inexact=gap//' >output
	cmp output <(sed '/^at/s/$/ (kiln_fire+0x10\/0x80)/' input)
}

@test "each line of a pipe is answered before the next is read" {
	coproc kmapx decode --from "$SMALL" 2>/dev/null
	echo f+0x4 >&"${COPROC[1]}"
	read -r -t 60 answer <&"${COPROC[0]}"
	kill "$COPROC_PID"
	contains "$answer" "(0x0000000000001024 "
}

@test "UTF-16 is copied, with a message that says why it has no notes" {
	echo ffffffff81000110 | iconv -t UTF-16 >wide
	kmapx decode --from "$MAP" wide 2>errors | cmp - wide
	contains "$(<errors)" UTF-16
}

@test "on random logs, the text never changes and no note contradicts its line" {
	for seed in {1..40}; do
		gawk -v seed="$seed" -f "$TOP/tests/cli/random_log.awk"
		kmapx decode --from random.map random.log >output 2>errors
		gawk -f "$TOP/tests/cli/judge_notes.awk" random.truth random.log output >>counts
	done
	# It has not passed by saying nothing.
	(($(awk '{ sum += $1 } END { print sum }' counts) > 2000))
}

@test "on random histories, no prefix, timestamp or cut leads to a wrong name" {
	for seed in {1..20}; do
		TZ=UTC gawk -v seed="$seed" -f "$TOP/tests/cli/random_past.awk"
		TZ=UTC kmapx decode --from random.kmapx --offset 0 random.log >output 2>errors
		gawk -f "$TOP/tests/cli/judge_past.awk" random.truth random.log output >>counts
	done
	# Each line that must have one name has had it, and there were enough of those.
	(($(awk '{ sum += $1 } END { print sum }' counts) > 1000))
}

@test "with no symbols, it copies the text and says why it adds nothing" {
	make_host
	FROM=host decoded ffffffffc0400010 >named
	contains "$(<named)" "(jug_fill+0x10/"
	run -1 grep 'no symbols' errors
	rm host/proc/kallsyms
	FROM=host untouched ffffffffc0400010
	contains "$(<errors)" "no address can be named, because host has no symbols: give --from"
}
