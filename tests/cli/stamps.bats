#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The forms of timestamps, and their clocks. past.bats tells what past.history has. Second 35 of its
# log is 23:59:45 UTC, and CLOCK_MONOTONIC is half a second ahead of the log's clock.

load cli

# Until second 40 this was in brief_function, and from 40.2 to 55 in newer_function.
AT=0x000003ff80500010

setup() {
	begin_test
	cat "$FIXTURES"/{small.kmapx,past.history} >saved
	export TZ=UTC
}

# names: the functions in the notes of the text on standard input. The instant in which the
# address was empty between the two is left out.
names() {
	kmapx decode --from saved --offset 0 2>errors | awk '{
		sub(/unknown, was brief_function/, "")
		for (last = ""; match($0, /(brief|newer|bpf)_[a-z]*.0x10.0x[0-9]* \[/); $0 = substr($0, RSTART + RLENGTH)) {
			name = substr($0, RSTART)
			sub(/\+.*/, "", name)
			if (name != last)
				print last = name
		}
	}' | xargs
}

# each NAMES TEXT...: each text, with the address in place of its "@", gets those names.
each() {
	local text
	for text in "${@:2}"; do
		equal "$text: $(printf '%b\n' "${text//@/$AT}" | names)" "$text: $1"
	done
}

# with KEY...: adds those to the history's title.
with() {
	cat "$FIXTURES"/{small.kmapx,past.history} | sed "/^# kmapx history/s/$/ $*/" >saved
}

DMESG=('[   35.000000] @' '<4>[   35.000000][  T12] @' 'kern  :warn  : [   35.000000] @' '[   35.000000 <    3.125000>] @'
	'[Thu Dec 31 23:59:45 2026] @' 'kern  :warn  : [Thu Dec 31 23:59:45 2026 <    3.125000>] @' '2026-12-31T23:59:45,500000+00:00 @'
	'{\n   "dmesg": [\n      {\n         "pri": 4,\n         "time":    35.000000,\n         "caller": "T12",\n         "msg": "R12: 7 @"\n      }')
JOURNAL=({'Dec 31 23:59:45'{,.123456},2026-12-31T18:59:45{-0500,.123456-05:00},'Thu 2026-12-31 23:59:45 UTC',1798761585.123456}' host kernel: @'
	{'[   35.000000]','[   35.000000 <    3.125000 >]','[   35.000000                ]','Dec 31 23:59:45'}' kernel: @' '[   35.000000] host kernel: @'
	'{"MESSAGE":"@","__REALTIME_TIMESTAMP":"1798761595000000","_SOURCE_MONOTONIC_TIMESTAMP":"35000000"}'
	'{\n\t"MESSAGE" : "7 @",\n\t"__MONOTONIC_TIMESTAMP" : "35500123",\n\t"_SOURCE_MONOTONIC_TIMESTAMP" : "35000000"\n}'
	'__REALTIME_TIMESTAMP=1798761585000000\n_TRANSPORT=kernel\nMESSAGE=7 @'
	'Thu 2026-12-31 23:59:55.000000 UTC [s=12;i=3]\n    _SOURCE_MONOTONIC_TIMESTAMP=35000000\n    MESSAGE=7 @')
OTHERS=('4,812,35000000,-;@' '6.1.0-40-s390x,4,812,35000000,-,caller=T1;@' 'Jan  1 00:00:02 host kernel: '{,'<4>'}'[   35.000000] @'
	'<4>1 2026-12-31T23:59:45.5Z host kernel - - - 7 @' '  cat-12  [000] d..1.    35.000000: probe: @' 'cat 12 [000]    35.000000123: @'
	'   35.000000 |   0)  /* @ */' '[   50.000000]   cat-12  (  12) [000] d..1.    35.000000: probe: @')

@test "it reads each form of dmesg, journalctl, syslog, netconsole and tracers" {
	each brief_function "${DMESG[@]}" "${JOURNAL[@]}" "${OTHERS[@]}"
}

@test "it reads them behind grep's, a mail's and a log shipper's prefix" {
	for prefix in 'kern.log.1:' 'logs/2026-12-31/x:812:' '> > ' 'web_1  | ' '10.0.0.7: ' '2027-01-01T00:00:00.123456789Z stdout F ' \
		'Jan  1 00:00:00 relay fetch[7]: '; do
		# Each text follows an empty line, which ends any record.
		printf '%b\n\n' "${DMESG[@]}" "${JOURNAL[@]}" "${OTHERS[@]}" | sed "s/@/$AT/; /./s#^#$prefix#" >log
		equal "$prefix $(names <log)" "$prefix $(grep $AT log | sed 's/.*/brief_function/' | xargs)"
	done
	each brief_function '{"log":"[   35.000000] @\\\\n","time":"2027-01-01T00:00:00Z"}'
}

@test "dmesg -H has a date for each minute, and the lines after it add their delays" {
	sed -i 's/wall=0:1798761549/wall=0:1798761619/' saved
	each newer_function '[Jan 1 00:01] first\n[  +0.500000] second\n[  +1.500000] @'
	each "brief_function newer_function" '[Jan 1 00:00] first\n[ +50.000000] @' '[  +1.500000] @' '[Jan 1 00:01] first\n[ +61.000000] @'
	# grep may have kept a minute's first line for its address, and dropped the next minute's.
	sed -i 's/wall=0:1798761619/wall=0:1798761626/' saved
	each brief_function '[Jan 1 00:00] first\n[ +57.000000] @'
	each "brief_function newer_function" '[Jan 1 00:00] 0000000000001024\n[ +57.000000] @'
}

@test "a time that can't be read, or is not the line's own, costs precision and no more" {
	each "brief_function newer_function" '@' '[<    3.125000>] @' '[35.0] @' '[Do Dez 31 23:59:45 2026] @' '12-31 23:59:45.250  0  0 W : @' \
		'due at 2026-12-31 23:59:55 for @' '2027-01-01T00:00:00Z stdout F 31.12. 23:59:45 @' '[   45.000000] one [   35.000000] @' \
		'[   45.000000]    cat-12   0d..1. 35000000us : probe: @' 'Fri 2027-01-01 00:59:55 XYZT host kernel: @' \
		'[{"time":45.0,"msg":"one"},{"time":35.0,"msg":"@"}]' '{"time": 45.000000,\n"msg": "one"\n"msg": "@"' \
		'Dec 31 23:59:55 host kernel: [35.000] @' '[   45.000000]  => @'
	each brief_function '[   35.000000] set the clock to 2026-12-31T23:59:55 UTC, @'
}

@test "the hour that a clock shows twice may be either" {
	# Summer time ends at midnight in UTC, so 00:59 local comes just before that and an hour later.
	export TZ='AAA0BBB,J1,J365/25'
	each "brief_function newer_function" 'Jan  1 00:59:45 host kernel: @'
}

@test "ftrace's lines go by the clock that it was on" {
	line='  cat-12  [000] d..1.    41.000000: probe: @'
	with trace_clocks=local sched_lead_ns=1800000000:1800000000
	each brief_function "$line"
	each newer_function '[   41.000000] @'
	with trace_clocks=global sched_lead_ns=1800000000:1800000000
	each newer_function "$line"
	with trace_clocks=mono
	each brief_function "${line/41.0/40.4}"
	for keys in 'trace_clocks=other' 'trace_clocks=local,global sched_lead_ns=1800000000:1800000000' 'trace_clocks=local sched_lead_ns=-5:1800000000'; do
		with "$keys"
		each "brief_function newer_function" "$line"
	done
	# An older file doesn't tell the lead. Only x86 has one.
	with
	each newer_function "$line"
	each "brief_function newer_function" "${line/41.0/40.4}"
	sed -i 's/arch=s390x/arch=x86_64/; s/endian=big/endian=little/' saved
	each "brief_function newer_function" "$line"
}

@test "journalctl's seconds may be journald's, perf's may be monotonic, and dmesg's dates may be early" {
	each newer_function '[   41.300000] @' '[   42.000000] host kernel: @' 'cat 12 [000]    40.800000: @'
	each "brief_function newer_function" '[   41.300000] host kernel: @' 'cat 12 [000]    40.300000: @'
	# dmesg has cut the boot's date, which is 23:59:09.5, and then the sum.
	each "brief_function newer_function" '[Thu Dec 31 23:59:48 2026] @' '2026-12-31T23:59:48,900000+00:00 @'
	each newer_function '[Thu Dec 31 23:59:50 2026] @'
}

@test "generated code is not named on a line from before it was made" {
	# made TIME: puts a program where "brief" was.
	made() {
		awk -v made="$1" -v start=0x000003ff80500000 '/^# kmapx (regions|symbols)/ { rows = substr($6, 6); $6 = "rows=" rows + 1; table = $3; print
				getline; print $0 (table == "regions" ? " made_mono_ns" : "")
				print table == "regions" ? "[bpf] text " start " 0x100 " made : start " 0x100 t bpf_prog [bpf] func kernel"; next }
			/^# kmapx/ { table = "" } { print $0 (table == "regions" ? " -" : "") }' "$FIXTURES"/{small.kmapx,past.history} >saved
	}
	made 80500000000
	each "" '[   25.000000] @' '[   79.000000] bpf_prog+0x10/0x100'
	each newer_function '[   79.999000] @'
	each bpf_prog '[   80.001000] @'
	each "brief_function newer_function bpf_prog" '@'
	equal "$(echo "[   80.001000] $AT" | kmapx decode --from saved --offset 0)" "[   80.001000] $AT (bpf_prog+0x10/0x100 [bpf])"
	made -
	each "" '[   25.000000] @'
	contains "$(echo "[   80.001000] $AT" | kmapx decode --from saved --offset 0)" "(bpf_prog+0x10/0x100 [bpf] or unknown)"
}

@test "a date with no zone is in that of the table's machine, or else in this one's" {
	sed -i '/^# kmapx/s/$/ utc_offset=7200:7200/' saved
	each brief_function 'Jan  1 01:59:45 host kernel: @' '[Fri Jan  1 01:59:45 2027] @'
	# Ten seconds east of here, so that both readings fall within the history.
	sed -i 's/utc_offset=7200:7200/utc_offset=10:10/' saved
	each "brief_function newer_function" 'Dec 31 23:59:55 host kernel: @'
	# The table's machine has had two offsets. That this one has one of them doesn't tell which it was.
	sed -i 's/utc_offset=10:10/utc_offset=0:3600/' saved
	each "brief_function newer_function" 'Dec 31 23:59:55 host kernel: @'
	# The table's machine's reading is after the history, when anything may have been loaded.
	sed -i 's/utc_offset=0:3600/utc_offset=-3600:-3600/' saved
	contains "$(echo "Dec 31 23:59:55 host kernel: 0x000003ff80002104" | kmapx decode --from saved --offset 0 2>errors)" "or unknown)"
	# This machine's reading would be after the boot, and the table's machine's is before it.
	sed -i 's/utc_offset=-3600:-3600/utc_offset=3600:3600/' saved
	equal "$(echo "Dec 31 23:59:45 host kernel: $AT" | kmapx decode --from saved 2>&1 | grep -c 'dated before')" 1
}
