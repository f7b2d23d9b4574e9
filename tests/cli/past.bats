#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Earlier moments. In past.history, which starts at 10 s, "gone" leaves at 20 s. One build of "brief"
# is there from 30 to 40 s, and another from 40.2 to 55 s. "last" takes the place of "gone" at 60 s,
# and its init ends at 62 s. Second 50 of the log is the start of 2027, in UTC.

load cli

SHARED=0x000003ff80100040 BRIEF=0x000003ff80500010 INIT=0x000003ff80200004

setup() {
	begin_test
	cat "$FIXTURES"/{small.kmapx,past.history} >saved
	export TZ=UTC
}

# at TIME ADDRESS: the answer without the address, and then any message.
at() {
	kmapx lookup --from saved --at "$1" "$2" 2>message | cut -d ' ' -f 2- || true
	cat message
}

# notes LINE...: only what decode adds to each.
notes() {
	printf '%s\n' "$@" >log
	kmapx decode --from saved --offset 0 log 2>remarks | sed 's/^[^(]*//'
}

@test "an address whose module has gone is unknown, and its hint has the function, the module and the time" {
	run -1 kmapx lookup --from saved $BRIEF $INIT 0x3ff80400008 0x3ff80600000
	equal "$output" "$BRIEF unknown (was newer_function+0x10/0x80 in brief, unloaded at 55.000000)
$INIT unknown (was last_init+0x4/0x20 in last, init code freed at 62.000000)
0x000003ff80400008 unknown (was in gone, unloaded at 20.000000)
0x000003ff80600000 unknown"
	run -1 kmapx lookup --json --from saved $BRIEF
	equal "$(jq -c '.answers[0] | [.name, .owner, .gone]' <<<"$output")" \
		'[null,null,{"owner":"brief","name":"newer_function","offset":16,"size":128,"event":"unload","time_ns":55000000000,"mono_ns":55500000000,"is_time_exact":true}]'
}

@test "--at answers as of that moment, to the nanosecond" {
	equal "$(at 19.999999999 $SHARED)" "gone_function+0x0/0x40 gone"
	equal "$(at 20 $SHARED)" "unknown (was gone_function+0x0/0x40 in gone, unloaded at 20.000000)"
	equal "$(at '[   60.000000]' $SHARED)" "last_function+0x0/0x1c0 last"
	equal "$(at 29 $BRIEF)" unknown
	equal "$(at 35 $BRIEF)" "brief_function+0x10/0x40 brief"
	equal "$(at 45 $BRIEF)" "newer_function+0x10/0x80 brief"
	equal "$(at 61 $INIT)" "last_init+0x4/0x20 last"
	equal "$(at 35 brief_function)" "brief_function+0x0/0x40 brief"
	equal "$(at 45 brief_function)" "kmapx: no symbol matches 'brief_function'"
}

@test "--at takes a date, in each of the forms that logs have" {
	for date in '2026-12-31 23:59:45' 2027-01-01T00:59:45+01:00 'Dec 31 23:59:45' @1798761585; do
		equal "$(at "$date" $BRIEF)" "brief_function+0x10/0x40 brief"
	done
	equal "$(TZ=EST5 at 'Dec 31 19:00:02' $BRIEF)" "newer_function+0x10/0x80 brief"
	equal "$(at 'Jan  1 00:00:02' $BRIEF)" "newer_function+0x10/0x80 brief"
	refused "doesn't know that time of day" kmapx lookup --from saved --at '2026-01-01 00:00:00' f
	for bad in yesterday -1 1e3 12. 99999999999 '2026-12-31 23:59:45 or so'; do
		run -2 kmapx lookup --from saved --at "$bad" f
	done
}

@test "--at names no module that the history can't vouch for, and says so" {
	contains "$(at 5 0x3ff80002100)" $'unknown\nkmapx: modules may have come or gone unseen'
	contains "$(at 200 $SHARED)" $'last_function+0x0/0x1c0 last\nkmapx: modules may have come'
	refused "has no history" kmapx lookup --from "$SMALL" --at 5 f

	# With the second load of "brief" lost, its unload shows only that it was there after the loss.
	sed -i '/^load 40200/,+3d; /^live 40300/,+3c lost 41000000000 41500000000 2' saved
	sed -i '/kmapx history/s/rows=9/rows=8/' saved
	contains "$(at 40.5 $BRIEF)" $'unknown (was brief_function+0x10/0x40 in brief, unloaded at 40.000000)\nkmapx: modules may'
	contains "$(at 35 $BRIEF)" "brief_function+0x10/0x40 brief"
	equal "$(at 42 $BRIEF)" "newer_function+0x10/0x80 brief"
}

@test "decode names each line by its own timestamp, and an entry's further lines by its first" {
	equal "$(notes "[   15.000000] $SHARED" "[   25.000000] $SHARED" "[   35.000000] brief_function+0x10/0x40 [brief]" "    $BRIEF" \
		"[   45.000000] $BRIEF" "[   61.000000] $SHARED" "[   61.000000] $INIT" "[   70.000000] $INIT")" "(gone_function+0x0/0x40 [gone])
(unknown, was gone_function+0x0/0x40 [gone], unloaded at 20.000000)
($BRIEF brief_function+0x10/0x40 [brief])
(brief_function+0x10/0x40 [brief])
(newer_function+0x10/0x80 [brief])
(last_function+0x0/0x1c0 [last])
(last_init+0x4/0x20 [last])
(unknown, was last_init+0x4/0x20 [last], init code freed at 62.000000)"
	equal "$(<remarks)" ""
	equal "$(echo "[   58.000000] $BRIEF" | kmapx decode --from saved --offset 0 --replace | cut -d , -f 1)" "[   58.000000] $BRIEF (unknown"
}

@test "a line with no time gets each module that has had the address, or the frame" {
	equal "$(notes $SHARED $BRIEF $INIT 0x000003ff80002104 'newer_function+16')" "(gone_function+0x0/0x40 [gone] or last_function+0x0/0x1c0 [last])
(brief_function+0x10/0x40 [brief] or newer_function+0x10/0x80 [brief])
(unknown, was last_init+0x4/0x20 [last], init code freed at 62.000000)
(twin+0x4/0x20 [first])
($BRIEF newer_function+0x10/0x80 [brief])"
	# "gone" had this address too, but no function at it.
	equal "$(notes 0x000003ff80100100)" "(unknown in [gone] or last_function+0xc0/0x1c0 [last])"
	equal "$(echo $SHARED | kmapx decode --from saved --offset 0 --replace)" "gone_function+0x0/0x40 [gone] or last_function+0x0/0x1c0 [last]"
}

@test "a line with no time doesn't take that of the line above, unless it continues its entry" {
	for line in "$SHARED" "  T+70 61 $SHARED" "  cat-12  [000] d..1.  7654321: probe: $SHARED"; do
		contains "$(notes "[   15.000000] first" "$line")" " or last_function"
	done
	contains "$(notes "[   15.000000] first" "" "    $SHARED")" " or last_function"
	equal "$(notes "  cat-12  [000] d..1.  15.000000: <stack trace>" " => 0x000003ff80002104" " => $SHARED" | tail -n 1)" "(gone_function+0x0/0x40 [gone])"
}

@test "where a date's whole second leaves the module open, each gets a note" {
	equal "$(notes "Dec 31 23:59:50 host kernel: $BRIEF")" \
		"(brief_function+0x10/0x40 [brief] or unknown, was brief_function+0x10/0x40 [brief], unloaded at 40.000000 or newer_function+0x10/0x80 [brief])"
}

@test "before the history, a module's note shows the doubt, and a frame is believed over the history" {
	equal "$(notes "[    5.000000] 0x000003ff80002104")" "(twin+0x4/0x20 [first] or unknown)"
	contains "$(<remarks)" "log:1: the history doesn't cover that time: first is assumed"
	equal "$(notes "[   15.000000] last_function+0x4/0x1c0 [last]")" "(0x000003ff80100044 last_function+0x4/0x1c0 [last])"
	contains "$(<remarks)" "log:1: the history doesn't show last at that time"
}

@test "a date that a suspend has left in doubt gets each candidate" {
	sed -i 's/wall=[0-9:]*/&,62500000000:1798765149500000000/' saved
	equal "$(notes "Dec 31 23:59:25 host kernel: $SHARED")" "(gone_function+0x0/0x40 [gone])"
	equal "$(notes "[Fri Jan  1 00:59:25 2027] 0x000003ff80002104")$(<remarks)" "(twin+0x4/0x20 [first])"
	# By dmesg's reckoning this is second 15 if it ran after the suspend, and 3615 if before.
	[[ $(notes "[Fri Jan  1 00:59:25 2027] $SHARED") == "(gone_function"*" or last_function"* ]]
	# Without the unit, nothing tells the time of day before the suspend.
	sed -i 's/wall=[0-9:]*,/wall=/' saved
	[[ $(notes "Dec 31 23:59:25 host kernel: $SHARED") == "(gone_function"*" or last_function"* ]]
}

@test "a module whose unload was lost keeps its place until then" {
	# "brief" lies where "last" does, and all that came after its first init is lost.
	sed -i '/^unload 40000/,$c lost 70000000000 70500000000 6' saved
	sed -i '/kmapx history/s/rows=9/rows=4/; /^brief/s/3ff805/3ff801/g' saved
	equal "$(notes "[   35.000000] $SHARED" "[   35.000000] 0x000003ff80002104" | xargs)" \
		"(unknown, was gone_function+0x0/0x40 [gone], unloaded at 20.000000) (twin+0x4/0x20 [first] or unknown)"
	equal "$(notes "[   75.000000] $SHARED")" "(last_function+0x0/0x1c0 [last])"
}

@test "an earlier load's frames are no sign of another boot, and another boot's times mean nothing" {
	echo "[   35.000000] [<${BRIEF#0x}>] brief_function+0x10/0x40 [brief]" >log
	echo "[   36.000000] 0x000003ff80002104" >>log
	equal "$(kmapx decode --from saved log 2>/dev/null | sed -n '2s/^[^(]*//p')" "(twin+0x4/0x20 [first])"
	equal "$(echo "[   35.000000] $BRIEF" | kmapx decode --from saved --offset 0x100000)" "[   35.000000] $BRIEF"
}

@test "the core's init code is named while the kernel boots, and not afterwards" {
	printf 'ffffffff818%s\n' '00000 T _sinittext' '00000 T start_kernel' '00100 t do_basic_setup' '00200 T _einittext' | sort - "$MAP" >map
	named() {
		printf '%s\n' "$@" >log
		kmapx decode --from map log 2>/dev/null >decoded && grep -q ffffffff81800110 decoded || return
		grep -c 'ffffffff81800110.* (do_basic_setup+0x10/0x100 inexact=gap)' decoded || true
	}
	address='[    2.000000] RBX: ffffffff81800110'
	equal "$(named "$address")" 0
	equal "$(named '[    2.000000] CPU: 0 PID: 1 Comm: swapper/0 Not tainted 6.1.0 #1' "$address")" 1
	equal "$(named '[    2.000000] CPU: 0 UID: 0 PID: 1 Comm: systemd Not tainted 6.1.0 #1' "$address")" 0
	equal "$(named '[    2.000000] CPU: 0 PID: 0 Comm: swapper/0 Not tainted 6.1.0 #1' "$address")" 0
	equal "$(named '[    0.000000] CPU: 0 PID: 0 Comm: swapper Not tainted 6.1.0 #1' "$address")" 1
	equal "$(named 'PANIC: early exception 0x0e IP 10:ffffffff81800110 error 0 cr2 0x0')" 1
	equal "$(named "$address" '[    2.000000] Freeing unused kernel image (initmem) memory: 2600K' "$address")" 1
	equal "$(named '[    2.000000] CPU: 0 PID: 1 Comm: swapper/0' "$address" '[    2.000000] CPU: 0 PID: 77 Comm: sh' "$address")" 1
	# In another boot's place.
	printf '%s\n' 'CPU: 0 PID: 1 Comm: swapper/0' 'RBX: ffffffff81a00110' 'Kernel Offset: 0x200000 from 0xffffffff81000000' >log
	contains "$(kmapx decode --from map log)" "ffffffff81a00110 (do_basic_setup+0x10/0x100 "

	run -1 kmapx lookup --from map 0xffffffff81800110
	run -0 kmapx lookup --from map --at 0 0xffffffff81800110
	contains "$output" "do_basic_setup+0x10/0x100 vmlinux"
}

@test "saving keeps the history's time of day, and a bad one is refused" {
	kmapx save --from saved -o again
	grep -q '^# kmapx history .* wall=0:1798761549500000000$' again
	sed -i 's/wall=0:/wall=0;/' saved
	refused "saved:56: the title has a bad value for wall" kmapx modules --from saved
	sed -i '56s/since_ns=/&x/' saved
	refused "saved:56: the title has a bad value for since_ns" kmapx modules --from saved
}

@test "a line from after a saved history's end may be of another module, or of another boot" {
	equal "$(notes "[   99.000000] $SHARED" "[  101.000000] $SHARED" "[  101.000000] 0000000000001024" | grep -n 'or unknown' | cut -c 1)" 2
	contains "$(<remarks)" "log:2: the history doesn't cover that time: last is assumed"
	# Second 35 of a boot that began a day later, and then of the table's own.
	printf "%s host kernel: [   35.000000] $BRIEF\n" 'Jan  2 00:00:00' 'Dec 31 23:59:45' >log
	equal "$(kmapx decode --from saved log 2>remarks | grep -n brief_function | cut -c 1)" 2
	contains "$(<remarks)" "log:1: no notes, because the line's boot began after the table was saved"
	# It stays another boot when it has run for longer than the table's had.
	printf "Jan  2 %s $BRIEF\n" '00:00:00 host kernel: [   35.000000]' '00:10:00 host kernel: [  635.000000] 0000000000001024' >log
	kmapx decode --from saved log 2>remarks | identical - log
}

@test "a file that the unit was keeping up to date holds after its history's end" {
	mkdir full
	cp saved full/tables
	crc=$(gzip <saved | tail -c 8 | od -An -N 4 -t x4 --endian=little | tr -d ' ')
	printf '# kmapx contents 1 rows=1\ntables %#x 0x%s\n' "$(wc -c <saved)" "$crc" >full/contents
	contains "$(kmapx decode --from full 2>remarks <<<"[  101.000000] $SHARED")" "[last] or unknown)"
	touch full/still-running
	sed -i 's/rows=1/rows=2/; $a still-running 0x0 0x0' full/contents
	contains "$(kmapx decode --from full 2>remarks <<<"[  101.000000] $SHARED")" "[last])"
}
