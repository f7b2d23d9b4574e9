#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What an exact recording names beyond the samples' own addresses, on made-up recordings.

load cli
load recordings

export RICH=1
# In a call chain: the kernel's frames follow, or the user's are deferred.
KERNEL=0xffffffffffffff80 DEFERRED=0xfffffffffffffd80

inject() {
	kmapx-perf inject --from saved -i in.data -o out.data
}

# data_names FILE: the data symbols of perf mem.
data_names() {
	perf mem report --stdio --sort symbol_daddr -i "$1" 2>/dev/null | grep -o '\[k\] \S*' | cut -c 5- | sort | xargs
}

# changes FILE: "+PATH" or "-PATH" for each mapping that comes or goes after the start.
changes() {
	perf report -D -i "$1" | awk '/PERF_RECORD_(MMAP|KSYMBOL)/ && $2 > 0 && !seen[$3]++ { print $2, (/KSYMBOL/ ? "-" : "+") $NF }'
}

# add_core_rows ROW...: to the symbols table.
add_core_rows() {
	sed -i "/^# kmapx symbols/s/rows=28/rows=$((28 + $#))/; /^0x0000000000005000 /a $(printf '%s\\n' "$@" | sed 's/\\n$//')" saved
}

@test "perf mem names the variables of the core and of modules, and not the holes between" {
	# The first sample is in a module, before perf has read the core's file.
	recording "event 5000 0x3ff80002104 1 0x4004" "event 5001 0x1024 1 0x3ff80010010" "event 5002 0x1024 1 0x3ff80005008" \
		"event 5003 0x1024 1 0x3ff80005018"
	inject
	equal "$(data_names out.data | sed 's/0x0*\(3ff80005018\|18\)\>/hole/')" "hole array+0x10 jiffies_64+0x4 table+0x8"
	kmapx-perf inject --from saved -i out.data | cmp - out.data
	kmapx-perf pack -i out.data -o web.tar.gz
	tar -xf web.tar.gz
	rm -r .debug
	mv web/debug .debug
	contains "$(data_names web/perf.data)" "array+0x10 jiffies_64+0x4"
}

@test "perf c2c has the functions that share a line" {
	recording "event 1500 0x3ff80100044 1 0x4000" "event 5000 0x3ff80100044 2 0x4004" "event 5001 0x1024 3 0x4004"
	inject
	run -0 perf c2c report --stdio --full-symbols -i out.data
	equal "$(grep -o '\[k\] \S*' <<<"$output" | sort -u | xargs)" "[k] f [k] gone_function [k] last_function"
}

@test "a recording with no addresses of data gets no files for it" {
	RICH='' recording "sample 5000 0x1024"
	inject
	perf buildid-list -i out.data >files
	grep -F first.ko files
	run -1 grep data files
}

@test "a gone module's data has the names of another load of its build, and keeps them once that has gone too" {
	sed -i '/kmapx history/s/rows=5/rows=6/; /^load 3000/i unload 2500 102500 3\nnocode - - - 0x1000 unloading 8 cccccccccccccccccccccccccccccccccccccccc\n1\nnocode rodata 0x000003ff80400000 0x1000' saved
	recording "event 1000 0x1024 1 0x3ff80400008"
	inject
	equal "$(data_names out.data)" table+0x8
	sed -i '/^nocode .* live /s/cccc$/0000/' saved
	kmapx-perf inject --from saved -i out.data -o again.data
	equal "$(data_names again.data)" table+0x8
}

@test "after the last sample, a module that a tracepoint cites is back, unless another cited one shared its place" {
	recording "event 1500 0x1024 1 0x3ff80100044" "event 5000 0x1024 1 0"
	inject
	equal "$(changes out.data | sed -n 's/^5001 //p' | xargs)" "-/kmapx/last.ko +/kmapx/gone.ko"
	recording "event 1500 0x1024 1 0x3ff80100044" "event 5000 0x1024 1 0x3ff80100044"
	inject
	equal "$(changes out.data | sed -n 's/^5001 //p' | xargs)" "-/kmapx/last.ko"
	recording "event 1500 0x1024 1 0" "event 5000 0x1024 1 0x3ff80100044"
	inject
	changes out.data >changed
	grep -F +/kmapx/last.ko changed
	run -1 grep '^5001 ' changed
}

@test "a return address just past a function, or in freed init code, has its name, also after a later recording" {
	recording "event 5000 0x1024 1 0 $KERNEL 0x1024 0x1044 0x3ff80002120 0x5010 0x1121 0x5101"
	inject
	equal "$(names out.data)" "f f twin start_kernel [unknown] [unknown]"
	mv out.data first.data
	recording "event 5000 0x1220 1 0 $KERNEL 0x1220 0x1120"
	inject
	equal "$(names out.data)" "[unknown] g.isra.0"
	equal "$(names first.data)" "f f twin start_kernel [unknown] [unknown]"
}

@test "of the core's aliases, perf shows the one that it does from kallsyms" {
	add_core_rows '0x0000000000001400 0x20 T memset vmlinux func code' '0x0000000000001400 0x20 t __pi_memset vmlinux func code' \
		'0x0000000000001400 0x0 T __some_text_start vmlinux marker none'
	RICH='' recording "sample 5000 0x1404"
	inject
	equal "$(names out.data)" __pi_memset
}

@test "the marks around the core's locking code are in its file, and take no sample" {
	add_core_rows '0x0000000000001400 0x20 T before vmlinux func code' '0x0000000000001420 0x0 T __sched_text_end vmlinux marker none' \
		'0x0000000000001420 0x0 T __lock_text_start vmlinux marker none' '0x0000000000001420 0x20 T lock vmlinux func code' \
		'0x0000000000001440 0x0 T __lock_text_end vmlinux marker none'
	RICH='' recording "sample 5000 0x141c" "sample 5001 0x1420" "sample 5002 0x143f" "sample 5003 0x1440"
	inject
	equal "$(names out.data)" "before lock lock [unknown]"
	equal "$(readelf -W --dyn-syms .debug/kmapx/*/debug | awk '/_text_/ { print $2, $NF }' | sed 's/^0*//' | xargs)" \
		"1440 __lock_text_end 141f __lock_text_start 141e __sched_text_end"
}

@test "generated code from before the recording is named, unless something else was in its place" {
	sed -i '/^# kmapx regions/s/rows=10/rows=13/; /^last text 0x000003ff80100000 0x200$/{x;s/^/./;/^.$/{x;a [__builtin__ftrace] trampolines 0x000003ff80500000 0x1000\n[__builtin__kprobes] trampolines 0x000003ff80600000 0x1000\n[__builtin__ftrace] trampolines 0x000003ff80200000 0x1000
		b};x}' saved
	add_core_rows '0x000003ff80500000 0x1000 t ftrace_trampoline [__builtin__ftrace] func gap' \
		'0x000003ff80200000 0x1000 t ftrace_trampoline [__builtin__ftrace] func gap' \
		'0x000003ff80600000 0x1000 t kprobe_insn_page [__builtin__kprobes] func kernel'
	RICH='' recording "sample 1000 0x3ff80500010" "sample 1001 0x3ff80600010" "sample 1002 0x3ff80200010" "sample 5000 0x1024"
	inject
	equal "$(names out.data)" "ftrace_trampoline kprobe_insn_page [unknown] f"
	kmapx-perf inject --from saved -i out.data | cmp - out.data
	RICH='' recording "sample 1000 0x3ff80600010" "ksymbol 1100 0x3ff80600000 0x1000 0" "sample 1200 0x3ff80600010"
	inject
	equal "$(names out.data)" "[unknown] reported"
}

# copies: "TIME TID COOKIE FRAME..." for each deferred record, read here because this perf can't.
copies() {
	od -An -v -t u8 -w8 out.data | bigawk '{ word[NR] = $1 + 0 } END {
		for (i = 1; i <= NR; i++) {
			if (word[i] % 2 ^ 48 != 22 + 2 * 2 ^ 32)
				continue
			count = word[i + 2]
			printf "%s %d %s", word[i + count + 4], word[i + count + 3] % 2 ^ 32, word[i + 1]
			for (j = 1; j <= count; j++)
				printf " %s", word[i + 2 + j]
			printf ";"
		}
	}'
}

@test "a deferred chain that comes after its code was freed is copied to the sample's time" {
	init=0x3ff80200004
	# In time; late; late and before its sample in the file; never; and late for code that stays.
	DEFER=1 recording "event 3100 $init 1 0 $KERNEL $init $DEFERRED 71" "deferred 3200 1 71 901" \
		"event 3300 0x1024 2 0 $KERNEL 0x1024 $init $DEFERRED 72" "deferred 4500 2 72 902 903" \
		"deferred 4600 3 73 904" "event 3400 $init 3 0 $KERNEL $init $DEFERRED 73" \
		"event 3500 $init 4 0 $KERNEL $init $DEFERRED 74" \
		"event 3600 0x1024 5 0 $KERNEL 0x1024 $DEFERRED 75" "deferred 4700 5 75 905" "event 5000 0x1024 1 0"
	inject
	equal "$(copies)" "3200 1 71 901;3300 2 72 902 903;4500 2 72 902 903;4600 3 73 904;3400 3 73 904;3500 4 74;4700 5 75 905;"
}
