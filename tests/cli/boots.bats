#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kmapx decode and lookup, with a table of one boot and a question from another.

load cli

setup() {
	begin_test
	make_host
}

# In the table's own boot this would be shelf_load+0x10. In one that is 2 MiB higher it is kiln_fire+0x10.
REGISTER='RAX: ffffffff81200110'
PANIC='Kernel Offset: 0x200000 from 0xffffffff81000000 (relocation range: 0xffffffff80000000-0xffffffffbfffffff)'
HEADING='CPU: 0 PID: 1 Comm: pot Tainted: G        W          6.1.0-pot #1'

# notes LINE...: the name and offset in each line's last note, or "-". Leaves the messages in "said".
notes() {
	printf '%s\n' "$@" >log
	kmapx decode --from "${FROM-host}" ${OFFSET:+--offset "$OFFSET"} log 2>errors >output
	grep -v 'not saved with' errors >said || true
	paste -d '\n' log output | awk 'NR % 2 { line = $0; next } $0 == line { print "-"; next }
		{ sub(/.* \((0x[0-9a-f]+ )?/, ""); sub(/\/.*/, ""); print }' | xargs
}

said_once() {
	contains "$(<said)" "$1"
	equal "$(wc -l <said)" 1
}

@test "a Kernel Offset line holds for the lines before it, in a file or on standard input" {
	equal "$(notes "$REGISTER" ' memset+0x4/0x80' "$PANIC" "$REGISTER")" "kiln_fire+0x10 memset+0x4 - kiln_fire+0x10"
	contains "$(<output)" "(0xffffffff81200204 memset"
	said_once "log:3: applying the kernel's offset of 0x200000"
	# Over three times the megabyte that decode reads at once.
	{ echo "$REGISTER" && seq -f '%70g' 50000 && echo "$PANIC"; } >long
	contains "$(kmapx decode --from host <long | sed -n 1p)" kiln_fire+0x10
	contains "$(kmapx decode --from host < <(cat long) 2>&1 >/dev/null)" "The notes before may be wrong"
}

@test "the table's own slide counts too" {
	sed 's/^ffffffff8/ffffffff9/' "$MAP" >moved
	equal "$(FROM=moved notes "$REGISTER" "$PANIC")" "kiln_fire+0x10 -"
	said_once "offset of -0xfe00000"
	equal "$(FROM=moved notes 'RAX: ffffffff91000110' "${PANIC/0x200000/0x10000000}") $(wc -c <said)" "kiln_fire+0x10 - 0"
	equal "$(FROM=moved notes 'RAX: ffffffff91000110' 'Kernel Offset: disabled')" "- -"
	said_once "--offset"
	equal "$(notes "$REGISTER" 'Kernel Offset: disabled') $(wc -c <said)" "shelf_load+0x10 - 0"
}

@test "on arm64 the text starts after a header, and a boot may move by 64 KiB" {
	printf 'ffff%s\n' '800008010000 T _stext' '800008010100 T kiln_fire' '800008010200 T _etext' >linked
	sed 's/^ffff80000801/ffffa00000c1/' linked >moved
	for FROM in linked moved; do
		equal "$(notes 'x1 : ffffb00008210110' 'Kernel Offset: 0x300000200000 from 0xffff800008000000')" "kiln_fire+0x10 -"
	done
	odd=('x1 : ffffb00008240110' 'Kernel Offset: 0x300000230000 from 0xffff800008000000')
	equal "$(FROM=linked notes "${odd[@]}") $(FROM=moved notes "${odd[@]}")" "kiln_fire+0x10 - - -"
}

@test "an address beside a frame or a name gives the offset" {
	for line in ' [<ffffffff81200220>] memset+0x20/0x80' 'ffffffff81200220 memset+0x20 ([kernel.kallsyms])' \
		'ffffffff81200220 memset' '#1 [ffff888003a0be58] memset at ffffffff81200220' ' [<ffffffff81200308>] twin+0x8/0x40' \
		'=> memset (ffffffff81200220)' 'memset <ffffffff81200220> <-main' 'drop at: memset+0x20/0x80 (0xffffffff81200220)' \
		'#1 [ffff888003a0be58] memset+'{0x20,32}' at ffffffff81200220' '3 drops at memset+20 (0xffffffff81200220) [software]' \
		'memset+0x20/0x80'{' ',': ',' @ 0x'}ffffffff81200220 'memset+0x20/0x80 [ffffffff81200220]' "ffffffff81200220 b'memset'"; do
		contains "$(notes "$REGISTER" "$line")" "kiln_fire+0x10 "
		said_once "log:2: applying the kernel's offset of 0x200000"
	done
}

@test "--offset gives it by hand, to decode and to lookup" {
	equal "$(OFFSET=0x200000 notes "$REGISTER" 'RBX: ffffffffc0400010') $(wc -c <said)" "kiln_fire+0x10 - 0"
	equal "$(OFFSET=-200000 notes 'RAX: ffffffff80e00110')" kiln_fire+0x10
	equal "$(OFFSET=0x400000 notes "$REGISTER" ' [<ffffffff81200220>] memset+0x20/0x80')" "- -"
	said_once "at offset 0x200000, and you put it at 0x400000"
	run -1 --separate-stderr kmapx lookup --from host --offset 0x200000 0xffffffff81200110 memset 0xffffffffc0400010 0xffffffffc0600010
	equal "$(cut -d ' ' -f 1,2 <<<"$output" | xargs)" \
		"0xffffffff81200110 kiln_fire+0x10/0x80 0xffffffff81200200 memset+0x0/0x80 0xffffffffc0400010 unknown 0xffffffffc0600010 unknown"
	refused "out of its address space" kmapx lookup --from host --offset 0x7eff0000 memset
	run -2 kmapx lookup --from host --offset nonsense memset
}

@test "in another boot, only a module that a frame has placed gets notes" {
	jug=' [<ffffffffc0700090>] jug_pour+0x10/0x80 [jug]'
	others=('RAX: ffffffffc0700010' 'RBX: ffffffffc0400010' 'RCX: ffffffffc0500010' 'RDX: ffffffffc0702010' ' mug_fill+0x4/0x80 [mug]')
	equal "$(notes "${others[@]}" "$PANIC")" "- - - - - -"
	equal "$(notes "${others[@]}" "$jug" "$PANIC")" "jug_fill+0x10 - - - - jug_pour+0x10 -"
	equal "$(notes "${others[@]}" "$jug")" "jug_fill+0x10 - - - - jug_pour+0x10"
	equal "$(notes "${others[0]}" "$jug" "${jug/c07/c08}")" "- jug_pour+0x10 jug_pour+0x10"
	equal "$(notes "${others[2]}" ' [<ffffffffc0400010>] vase_fill+0x10/0x80 [vase]')" "- -"
}

@test "a core that is in its place vouches for the modules only if KASLR put it there" {
	lines=(' [<ffffffff81000204>] memset+0x4/0x80' 'RBX: ffffffffc0400010')
	equal "$(notes "${lines[@]}")" "memset+0x4 -"
	said_once "--offset 0"
	equal "$(OFFSET=0 notes "${lines[@]}")" "memset+0x4 jug_fill+0x10"
	sed -i 's/^ffffffff8/ffffffff9/' host/proc/kallsyms
	equal "$(notes "${lines[@]/f81/f91}") $(wc -c <said)" "memset+0x4 jug_fill+0x10 0"
}

@test "text that contradicts the table gets no notes, and one message that says how" {
	contradicts() {
		local text=("$REGISTER" "${@:2}" "$REGISTER")
		equal "$(notes "${text[@]}")" "${text[*]/*/-}"
		said_once "$1"
	}
	contradicts "log:2: no notes, because the text contradicts host: the release is 6.2.0-pan in the text, and 6.1.0-pot in the table" \
		"${HEADING/1.0-pot/2.0-pan}" "$PANIC"
	contradicts "the release is 5.4.0" '[    0.000000] Linux version 5.4.0 (a@b) (gcc 9) #1 SMP'
	contradicts "the release is 2.6.18" 'EFLAGS: 00010246 Not tainted (2.6.18 #1)'
	contradicts "memset has 0x90 bytes in the text, and 0x80 in the table" ' memset+0x4/0x90'
	contradicts "memset has 0x90" ' memset+0x4/0x90' ' kiln_die+0x4/0x70' ' kiln_fire+0x4/0x80'{,,,,,}
	contradicts "memset starts at 0xffffffff91000240 in the text" ' [<ffffffff91000244>] memset+0x4/0x80'
	contradicts "belongs to vase_fill in the text, and to kiln_fire" ' [<ffffffff81000110>] vase_fill+0x10/0x80'
	contradicts "belongs to wheel_spin in the text, and to kiln_fire" 'ffffffff81000110 wheel_spin ([kernel.kallsyms])'
	contradicts "at offset 0x200000, and an earlier one at 0x400000" ' [<ffffffff81400204>] memset+0x4/0x80' "$PANIC"
	equal "$(notes "$HEADING" 'I run Linux version 5.4 at home' "$REGISTER")" "- - shelf_load+0x10"
}

@test "build-ids tell another build of the kernel, or of one module" {
	heading='CPU: 0 PID: 1 Comm: pot Not tainted 6.1.0-test #1' FROM=$SMALL
	equal "$(notes "$heading $(title build_id "$SMALL")" 0000000000001024 ' g.cold+0x4/0x999')" "- f+0x4 -"
	equal "$(notes "$heading $(printf %040d 7)" 0000000000001024)" "- -"
	said_once "the build-id is $(printf %040d 7) in the text"
	equal "$(notes " twin+0x8/0x100 [first $(printf %040d 7)]" 000003ff80002104 000003ff80003004)" "- - twin+0x4"
	contains "$(<said)" "no notes for first"
}

@test "each boot of a log has its own offset, and one that shows none gets no notes" {
	banner='Linux version 6.1.0-pot (a@b) #1' higher=${PANIC/0x200000/0x400000}
	equal "$(notes "$banner" "$REGISTER" "$PANIC" "$banner" "$REGISTER" "$banner" 'RAX: ffffffff81400210' "$higher")" \
		"- kiln_fire+0x10 - - - - memset+0x10 -"
	contains "$(<said)" "log:5: no notes, because the text has several boots"
	equal "$(notes "$HEADING" "$REGISTER" "$PANIC" "$HEADING" 'RAX: ffffffff81400210' "$higher" "$HEADING" 'RAX: ffffffff81400210')" \
		"- kiln_fire+0x10 - - memset+0x10 - - -"
	equal "$(notes "${banner/6.1/5.4}" "$REGISTER" "$banner" "$REGISTER" "$PANIC")" "- - - kiln_fire+0x10 -"
}

@test "with no evidence, it says once which boot the names are for" {
	equal "$(notes "$REGISTER" "$REGISTER" 'RBX: ffffffffc0400010')" "shelf_load+0x10 shelf_load+0x10 jug_fill+0x10"
	said_once "the names are for boot 99999999-2222-3333-4444-555555555555 of host"
	equal "$(notes "$REGISTER" ' [<ffffffff81000204>] memset+0x4/0x80') $(wc -c <said)" "shelf_load+0x10 memset+0x4 0"
}

@test "a clock that starts again is another boot" {
	equal "$(notes "[ 9000.100000] $REGISTER" "[   12.100000] $REGISTER" "[   11.900000] $PANIC" "[    3.100000] $REGISTER")" \
		"- kiln_fire+0x10 - -"
	equal "$(notes "[   12.100000] $REGISTER" 'daemon: [1700000000.1234] up' "[   12.200000] $PANIC")" "kiln_fire+0x10 - -"
}

@test "old x86-64 kernels' frames place their module, and MIPS says where its text is" {
	equal "$(notes 'RAX: ffffffffc0700010' ' [<ffffffffc0700090>] :jug:jug_pour+0x10/0x80')" "jug_fill+0x10 jug_pour+0x10"
	sed 's/^ffffffff//' "$MAP" >mips
	equal "$(FROM=mips notes 'epc : 81200110' 'Kernel relocated by 0x00200000' ' .text @ 0x81200000' | cut -d ' ' -f 1)" kiln_fire+0x10
	equal "$(FROM=mips notes 'epc : 81200110' ' .text @ 0x5e3a91c7')" "- -"
}

@test "what only looks like an address and its frame is no evidence" {
	sed 's/^ffffffff//' "$MAP" >narrow
	equal "$(FROM=narrow notes 'pc 81200110' '[<5e3a9204>] memset+0x4/0x80')" "shelf_load+0x10 memset+0x4"
	contains "$(<output)" "(0x81000204 memset"
	for line in 'ffffffff82000010:  ffffffff81400204 memset+4' 'ffffffff85000204 memset+0x4 ([guest.kernel.kallsyms])' \
		'(memset+0x4/0x80) arg=0xffffffff81400204' 'memset+0x4/0x80 ffffffff81401204' \
		'memset+0x4/0x80 ffffffff81410204' 'memset+0x4/0x80, ffffffffc0400204' \
		'=> 0xffffffff81000110 <memset+4>:' '#0  0xffffffff81000110 in wheel_spin (x=1)'; do
		contains "$(notes "$REGISTER" "$line")" "shelf_load+0x10 "
	done
}

@test "a hash is no evidence, wherever it falls" {
	sed 's/^ffffffff//' "$MAP" >narrow
	# Far away, near by, within another function, and whole pages from the frame.
	for hash in e91c4d7f 8c3a91e5 81000110 81400204; do
		for heading in '  backtrace:' '  backtrace (crc 1f3a):'; do
			equal "$(FROM=narrow notes "$heading" "    [<$hash>] memset+0x4/0x80"{,} 'pc 81200110')" "- memset+0x4 memset+0x4 shelf_load+0x10"
			contains "$(<output)" "(0x81000204 memset"
		done
	done
	equal "$(FROM=narrow notes '  backtrace:' '    [<e91c4d7f>] 0xe0000010' '    [<81400204>] memset+0x4/0x80' 'pc 81200110')" \
		"- - memset+0x4 shelf_load+0x10"
	equal "$(FROM=narrow notes 'last enabled at (1): [<8c3a91e5>] memset+0x4/0x80' '[<81000308>] twin+0x8/0x40')" "memset+0x4 twin+0x8"
}

@test "a hypervisor's frames get no notes, and cost none" {
	for line in '(XEN)    [<ffff82d040231a5c>] R memset+0x11/0x17' '[<ffff82d040231a5c>] memset+0x11/0x80' \
		'[<00000a0000231a5c>] memset+0x11/0x17 (PC)' '(XEN) in memset+0x11/0x17' '(XEN) rax: ffffffff81000110'; do
		equal "$(notes "$line" "$line" ' kiln_fire+0x4/0x80')" "- - kiln_fire+0x4"
	done
}

@test "a line that is cut anywhere is no sign of another kernel, and gets no wrong name" {
	prefix='Mar 01 14:30:00 a-rather-long-name.of-a-host.example kernel: [   12.000000]'
	marks=('' '>' '$' '=' "\\" '…' ...)
	printf 'ffffffffc0500040 t memset\t[mug]\n' >>host/proc/kallsyms
	for text in ' [<ffffffff81000254>] memset+0x54/0x80' 'memset+0x24/0x40 [mug]' 'ffffffff81000350 wheel_spin' \
		'Linux version 6.1.0-pot (a@b) #1' "${PANIC/0x200000/0x0}"; do
		# Each cut is a text of its own, in a file of its own.
		rm -f cut.*
		for ((length = 1; length <= ${#text} && length < 45; length++)); do
			for i in "${!marks[@]}"; do
				printf '%s\n' "$prefix ${text:0:length}${marks[i]}" ' kiln_fire+0x4/0x80' >"cut.$length.$i"
			done
		done
		kmapx decode --from host cut.* >output 2>errors
		equal "$(grep -c '(0xffffffff81000104 kiln_fire' output)" $((${#marks[@]} * (length - 1)))
		equal "$(grep inexact output | grep -Ev '\((0xffffffff81000254 )?memset\+0x54/|\(0xffffffffc0500064 memset|\(wheel_spin\+0x10/|kiln_fire')" ""
	done
}

@test "a Kernel Offset line that is cut still shows that the kernel had moved" {
	for cut in 'Kernel Offset: 0x20' 'Kernel Offset: 0x200000 from 0xffff' 'Kernel Offset: 0x200000 fr>'; do
		equal "$(notes "$REGISTER" "$cut")" "- -"
		said_once --offset
	done
	equal "$(FROM=$MAP notes "$REGISTER" "$cut") $(FROM=$MAP notes "$REGISTER" 'Kernel Offset: 0x200000')" "kiln_fire+0x10 - - -"
}

@test "a frame with no size is of the program or library that is named beside it" {
	equal "$(notes 'memset+0x4 (kilnd)' 'libc.so.6:memset+0x4' 'memset+0x4 (kernel)' 'jug_fill+0x4 (jug)' '/var/log/kern.log:memset+0x4' | cut -d ' ' -f 1,2)" "- -"
	equal "$(grep -Ec '\(0x[0-9a-f]+ (memset|jug_fill)\+0x4/' output)" 3
}

@test "journalctl's boot id tells the table's own boot from the others" {
	own=99999999222233334444555555555555 other=77777777222233334444555555555555 module='RBX: ffffffffc0400010'
	equal "$(notes "$REGISTER" "-- Boot $own --" "$REGISTER" "$module" "-- Boot $other --" "$REGISTER")" "- - shelf_load+0x10 jug_fill+0x10 - -"
	equal "$(notes "-- Boot $other --" "[ 900.000000] box kernel: $REGISTER" "j:-- Boot $own --" "[   1.000000] box kernel: $REGISTER")" \
		"- - - shelf_load+0x10"
	said_once "log:2: no notes, because the text has another boot's id"
	equal "$(notes "{\"_BOOT_ID\":\""{$other,$own}"\",\"MESSAGE\":\"$REGISTER\"}")" "- shelf_load+0x10"
	equal "$(notes '{' "\"_BOOT_ID\" : \"$own\"" '}' '{' "\"MESSAGE\" : \"$REGISTER\"," "\"_BOOT_ID\" : \"$other\"" '}')" "- - - - - - -"
	equal "$(notes "__CURSOR=s=12;b=$other;m=7" "MESSAGE=$REGISTER")" "- -"
	equal "$(notes "Sun 2026-03-01 12:00:00.000000 UTC [s=12;i=3;b=$other;m=7]" "    MESSAGE=$REGISTER")" "- -"
	# Programs log cursors and commands, whose ids are not their lines'.
	for said in "resuming at s=12;b=$other;m=7" "resuming at [s=12;b=$other;m=7]" "COMMAND=/usr/bin/journalctl _BOOT_ID=$other"; do
		equal "$(notes "box tool[7]: $said" "$REGISTER")" "- shelf_load+0x10"
	done
	equal "$(notes "_BOOT_ID=$own" "MESSAGE=$REGISTER") $(wc -c <said)" "- shelf_load+0x10 0"
	# Another boot's core can still be placed, but its modules can't.
	equal "$(notes "-- Boot $other --" "$REGISTER" "$module" 'Kernel Offset: disabled')" "- shelf_load+0x10 - -"
}

@test "a line dated before the table's boot gets no note, unless its offset is known" {
	export TZ=UTC
	printf '%s\n' 'ctxt 7' "btime $(date -d '2026-03-01 12:00' +%s)" >host/proc/stat
	for date in '2026-03-01T11:59:00+00:00 box kernel:' 'Feb 28 23:00:00 box kernel: [   50.000000]' '[Sun Mar  1 11:00:00 2026]'; do
		equal "$(notes "$date $REGISTER" "$date  memset+0x4/0x80" "Mar  1 12:00:30 box kernel: $REGISTER")" "- - shelf_load+0x10"
		contains "$(<said)" "log:1: no notes, because the line is dated before the table's boot"
	done
	for line in "[pod/kiln] 2026-02-01T00:00:00Z $REGISTER" "{\"log\":\"[    5.000000] $REGISTER\",\"time\":\"2026-02-01T00:00:00Z\"}" \
		"Feb 28 23:00:00 box kernel: message repeated 2 times: [ [   50.000000] $REGISTER]"; do
		equal "$(notes "$line")" -
	done
	equal "$(notes 'Feb 28 23:00:00 box kernel: Call Trace:' "$REGISTER")" "- -"
	for line in 'BIOS built on 2020-01-01 10:00:00' 'rtc0: setting system clock to 2000-01-01T00:00:05 UTC (946684805)' \
		'[    2.000000] firmware 0x1a2b3c4d built "2020-01-01 10:00:00"'; do
		equal "$(notes "$line" "$REGISTER")" "- shelf_load+0x10"
	done
	# grep has read several logs.
	since="Mar  1 12:00:30 box kernel: $REGISTER"
	equal "$(notes "$since" "$date $REGISTER" "$since")" "shelf_load+0x10 - shelf_load+0x10"
	# The earlier boot's offset says nothing of the table's own.
	equal "$(notes "$date $REGISTER" "$date $PANIC" "Mar  1 12:00:30 box kernel: $REGISTER")" "kiln_fire+0x10 - shelf_load+0x10"
	equal "$(OFFSET=0 notes "$date $REGISTER")" shelf_load+0x10
}

@test "with a System.map of a kernel that has KASLR, a bare address needs the offset" {
	local FROM=map
	echo 'ffffffff81200280 T kaslr_early_init' | sort - "$MAP" >map
	equal "$(notes "$REGISTER" ' memset+0x4/0x80')" "- memset+0x4"
	contains "$(<said)" "log:1: no notes for bare addresses"
	equal "$(notes "$REGISTER" "$PANIC") $(OFFSET=0 notes "$REGISTER") $(OFFSET=200000 notes "$REGISTER")" "kiln_fire+0x10 - shelf_load+0x10 kiln_fire+0x10"
	# A list that has moved, or has modules, is of a real boot.
	sed 's/^ffffffff8/ffffffff9/' map >moved
	printf 'ffffffffc0400000 t jug_fill\t[jug]\n' | cat map - >kallsyms
	equal "$(FROM=moved notes 'RAX: ffffffff91200110') $(FROM=kallsyms notes "$REGISTER")" "shelf_load+0x10 shelf_load+0x10"
}

@test "pstore's parts are one boot in either order, and two dumps are not" {
	one=('Panic#2 Part1' "<4>[  400.000000] $REGISTER" "<0>[  400.100000] $PANIC")
	two=('Panic#2 Part2' "<4>[  390.000000] $HEADING" "<4>[  390.000000] $REGISTER")
	three=('Panic#2 Part3' '<5>[    0.000000] Linux version 6.1.0-pot (a@b) #1' "<4>[    9.000000] $REGISTER")
	named() {
		notes "$@" | sed 's/- //g; s/ -//g; s/+0x10//g'
	}
	equal "$(named "${one[@]}" "${two[@]}" "${three[@]}")" "kiln_fire kiln_fire kiln_fire"
	equal "$(named "${three[@]}" "${two[@]}" "${one[@]}")" "kiln_fire kiln_fire kiln_fire"
	# An oops's parts come in between. It may be an earlier boot's, so it gets no notes.
	equal "$(named 'Oops#1 Part1' "$REGISTER" "${one[@]}" 'Oops#1 Part2' "$REGISTER" "${two[@]}")" "kiln_fire kiln_fire"
	# The same number again, a gap, and an older part with later times.
	equal "$(named "${one[@]}" "${one[@]:0:2}")" kiln_fire
	equal "$(named "${one[@]}" "${three[@]}")" kiln_fire
	equal "$(named "${one[@]}" "${two[@]/390/900}")" kiln_fire

	printf '%s\n' dmesg-efi-177237540002002: "${two[@]}" >part2
	printf '%s\n%s\n%s' "${one[@]}" >part1
	echo "$REGISTER" >other
	for files in "part1 part2" "part2 part1"; do
		# shellcheck disable=SC2086 # two names
		kmapx decode --from host other $files other >output 2>errors
		equal "$(grep -Eo 'kiln_fire|shelf_load' output | xargs)" "shelf_load kiln_fire kiln_fire shelf_load"
		contains "$(<errors)" "part1:3: applying the kernel's offset"
	done
}
