#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Each of perf's tools has all the names and lines on an exact recording that it has on the stock one.
# The guest runs them without debug files, and this machine with them. The recording "cpu" has
# the same samples each time: see need_fixed_places in needs.bash.

load guest
load perf

# wrap_addr2line FOLDER: perf ends each question with ",", which addr2line takes for address 0. On an
# x86-64 vmlinux that has an answer, which stops stock perf 6.1 and is slow to find for 6.12. And
# 6.1 dies if addr2line exits for want of a guest's program.
wrap_addr2line() {
	mkdir "$1"
	cat >"$1/addr2line" <<-END
		#!/bin/sh
		file=\$2
		shift 2
		[ -e "\$file" ] || file=/bin/true
		sed -u 's/^,\$/fffffffffffffff0/' | $(command -v addr2line) -e "\$file" "\$@" |
			sed -u 's/^0xfffffffffffffff0\$/0x0000000000000000/'
	END
	chmod +x "$1/addr2line"
	PATH=$1:$PATH
}

setup_file() {
	use_vmlinux
	boot stock
	write_truth

	# Both get the debug files. kmapx finds the modules beside the vmlinux, as in a build tree.
	export HERE=$BATS_FILE_TMPDIR/output STOCK=$BATS_FILE_TMPDIR/stock EXACT=$BATS_FILE_TMPDIR/exact
	mkdir "$STOCK" "$BATS_FILE_TMPDIR/tree"
	cp -a home "$EXACT"
	ln -s "$VMLINUX" "$BATS_FILE_TMPDIR/tree/vmlinux"
	cp "$BUILD"/fixtures/{modules.order,kxt_busy.ko,kxt_spin_?.ko} "$BATS_FILE_TMPDIR/tree"
	# perf 6.1 misreads another byte order's KSYMBOL records: see docs/troubleshooting.md.
	PERF_SUITE=$(perf_suite)
	[[ $ARCH != s390x ]] || PERF_SUITE=trixie-backports
	export PERF_SUITE PERF_CONFIG=$BATS_FILE_TMPDIR/config
	# perf 6.12 gives addr2line a second to read the vmlinux.
	printf '[core]\naddr2line-timeout = 600000\n' >"$PERF_CONFIG"
	[[ $PERF_SUITE == trixie-backports ]] || wrap_addr2line "$BATS_FILE_TMPDIR/bin"
	PERF_HOME=$STOCK other_perf buildid-cache --add "$VMLINUX,$BUILD/fixtures/kxt_busy.ko"
	for file in *.data; do
		HOME=$EXACT kmapx-perf inject --from saved.kmapx --vmlinux "$BATS_FILE_TMPDIR/tree/vmlinux" -i "$file" -o "$EXACT/$file"
	done
}

# names FILE: the kernel's symbols in it. kallsyms has a marker take the name of the function
# that it points at, so that counts as the function.
names() {
	grep -avE '^# \(Tip|without symbols|Failed to load map' "$1" | grep -aoE '[A-Za-z_][A-Za-z0-9_.]*' | awk 'FILENAME != "-" {
			if ($3 !~ /_text_(start|end)$|^__start_|^_s?text$/)
				last[$1] = $3
			else
				marker[$3] = $1
			known[$3]
			next
		}
		$1 in known { print ($1 in marker) && marker[$1] in last ? last[marker[$1]] : $1 }' "$OUT/kallsyms" - | sort -u
}

# keeps PATH NAME...: PATH.kmapx has each name that PATH.stock has, and those given.
keeps() {
	local name expected
	expected=$(names "$1.stock")
	[[ $expected ]] || { echo "stock perf has no name in $1.stock" && return 1; }
	equal "$(comm -23 <(echo "$expected") <(names "$1.kmapx") | xargs)" ""
	for name in "${@:2}"; do
		grep -aqw "$name" "$1.kmapx" || { echo "$1.kmapx lacks $name" && return 1; }
	done
}

# names_each_frame STOCK KMAPX: both are "ADDRESS NAME" lines.
names_each_frame() {
	(($(wc -l <"$1") > 1000))
	equal "$(paste "$1" "$2" | awk '$1 != $3 || ($2 != "[unknown]" && $4 == "[unknown]")' | sort -u | head)" ""
}

# both RECORDING TOOL ARGUMENT...: with debug files. Leaves $HERE.stock and $HERE.kmapx. perf's
# warnings go at their ends: written to the same file, they would cut its buffered lines in two.
both() {
	PERF_HOME=$STOCK other_perf "$2" -i "$1.raw" "${@:3}" >"$HERE.stock" 2>"$HERE.errors"
	cat "$HERE.errors" >>"$HERE.stock"
	PERF_HOME=$EXACT other_perf "$2" -i "$EXACT/$1.data" "${@:3}" >"$HERE.kmapx" 2>"$HERE.errors"
	cat "$HERE.errors" >>"$HERE.kmapx"
}

# keeps_lines PATTERN: wherever $HERE.stock has a line with that, $HERE.kmapx has the same one.
keeps_lines() {
	local expected
	expected=$(grep -aE "$1" "$HERE.stock" | sed 's/^\s*//' | sort)
	[[ $expected ]] || { echo "stock perf has no $1" && return 1; }
	equal "$(comm -23 <(echo "$expected") <(sed 's/^\s*//' "$HERE.kmapx" | sort) | head)" ""
}

# drop_misreadings LISTING: stock perf has objdump read the .ko, which is not relocated. So it lists the same offsets
# of each other section too, and a last jump into the core seems to go to the next function.
drop_misreadings() {
	sed -i -E '/Disassembly of section \.text\./,$d; /<kxt_busy_(run|core)>$/d' "$1"
}

# source_line TEXT: the FILE:LINE in it, or "none", which perf and addr2line each spell in several ways.
source_line() {
	grep -Eo '^\S+:[1-9][0-9]*' <<<"$1" || echo none
}

@test "report" {
	keeps report kxt_busy_loop
	both cpu report --stdio -g none --no-inline --sort sym
	keeps "$HERE" kxt_busy_loop
}

@test "script names every frame that stock perf does" {
	keeps script kxt_busy_loop kxt_busy_run
	names_each_frame script.stock script.kmapx
}

@test "script has stock perf's source lines and inlined frames" {
	both cpu script -F ip,sym,srcline --inline
	keeps "$HERE" kxt_busy_loop
	# Stock perf has addr2line try a module's offset in every section of the .ko. Where an ELF note starts at
	# that offset, the answer is the note's line in the generated NAME.mod.c, which has no code.
	sed -i '/\.mod\.c:[0-9]*$/d' "$HERE.stock"
	keeps_lines '\.[chS]:[1-9][0-9]*'
	# Before that, perf has inlined frames only where it unwinds by DWARF.
	[[ $PERF_SUITE != trixie-backports ]] || keeps_lines 'inlined'
}

@test "annotate names the calls out of a module, and nothing after a symbol that is far away" {
	if [[ $PERF_SUITE == trixie ]]; then
		# perf 6.12's annotate crashes on a module, so 7.3 reads its recording here.
		PERF_SUITE=trixie-backports guest_perf annotate --objdump objdump --stdio -i cpu.data -s kxt_busy_loop >annotate.kmapx
	else
		drop_misreadings annotate.stock
		# In loaded code, arm64's adrp has only a variable's page, and so no name: see docs/accuracy.md.
		equal "$(grep -c 'adrp .*<\[unknown\]' annotate.kmapx)" "$(grep -cw adrp annotate.kmapx)"
		sed -i '/ adrp /d' annotate.stock
		keeps annotate
	fi
	# Each function that the .ko's kxt_busy_loop calls. The kernel patches the calls of its own hooks away.
	read -r start size _ < <(elf_symbols "$(ko kxt_busy)" | grep ' kxt_busy_loop$')
	callees=$(objdump -r -j .text --start-address="$start" --stop-address=$((start + size)) "$(ko kxt_busy)" |
		awk '$2 ~ /^R_.*(PLT32|CALL26|JUMP26)/ { sub(/[-+]0x.*/, "", $3); print $3 }' |
		grep -vE '^(__fentry__|_mcount|__x86_return_thunk|__s390_indirect_jump)' | sort -u)
	equal "$(grep -cxE 'kfree|msleep|mutex_lock|mutex_unlock' <<<"$callees")" 4
	for name in $callees; do
		contains "$(<annotate.kmapx)" "<$name"
	done
	run -1 grep -E '<[A-Za-z_][^>]*(\+0x[0-9a-f]{5,}|-0x[0-9a-f]+)>' annotate.kmapx
}

@test "annotate has stock perf's source, for the core and a module" {
	both cpu annotate --objdump objdump --stdio -s vfs_write
	keeps_lines '^ +[0-9.]+ +: +[0-9a-f]+:|\.[chS]:[0-9]|\(\):$'
	[[ $PERF_SUITE != trixie ]] || PERF_SUITE=trixie-backports
	both cpu annotate --objdump objdump --stdio -s kxt_busy_loop
	drop_misreadings "$HERE.stock"
	sed -i -E 's/^ +: +[0-9]* */: /' "$HERE".{stock,kmapx}
	keeps_lines '^: .*[;{}]$'
	grep -q 'mutex_lock(&kxt_busy_lock);' "$HERE.kmapx"
}

@test "diff" {
	keeps diff kxt_busy_loop
	PERF_HOME=$STOCK other_perf diff -s symbol cpu.raw cpu.raw >"$HERE.stock"
	PERF_HOME=$EXACT other_perf diff -s symbol "$EXACT"/cpu.data "$EXACT"/cpu.data >"$HERE.kmapx"
	keeps "$HERE" kxt_busy_loop
}

@test "sched" {
	# It leaves out __schedule, but not where kallsyms has that go by a marker's name.
	sed 's/__sched_text_start//' sched.stock >"$HERE.stock"
	cp sched.kmapx "$HERE.kmapx"
	keeps "$HERE" msleep
	both sched sched timehist
	keeps "$HERE" msleep
}

@test "lock finds the same callers, and names a module's lock" {
	diff lock.stock.err lock.kmapx.err
	grep -E 'mutex +\w+\+0x' lock.kmapx.err
	[[ ! -e locks.kmapx.err ]] || grep -w kxt_busy_lock locks.kmapx.err
	both lock lock contention
	# Its table comes among its warnings.
	sed -i '/+0x/!d' "$HERE".{stock,kmapx}
	keeps "$HERE" mutex
}

@test "kmem names the call sites in a module that has gone" {
	keeps kmem kxt_busy_loop
	both kmem kmem --slab --caller stat
	keeps "$HERE" kxt_busy_loop
}

# Only here can emulation watch the kernel's memory. tests/cli has made-up recordings of accesses.
# bats test_tags=amd64
@test "mem names the core's variables and a module's" {
	keeps mem kxt_busy_count 'jiffies\(_64\)\?'
	both mem report --mem-mode --stdio --sort symbol,symbol_daddr
	keeps "$HERE" kxt_busy_count 'jiffies\(_64\)\?'
}

@test "probe sets the same probes with the file of --types as with none" {
	succeeded probe.stock
	succeeded probe.kmapx
	same probe.stock probe.kmapx
	equal "$(wc -l <probe.kmapx.listed.out)" "$(wc -l <probe.stock.listed.out)"
	run -1 grep -i dwarf probe.kmapx.err
}

@test "archive takes along the names, and the lines where there are some" {
	cd "$BATS_TEST_TMPDIR"
	for home in "$OUT/home" "$EXACT"; do
		rm -rf there && mkdir -p there/.debug
		cp "$([[ $home == "$EXACT" ]] && echo "$EXACT" || echo "$OUT")/cpu.data" perf.data
		perf_archive "$home"
		tar -x <perf.data.tar.bz2 -C there/.debug
		PERF_HOME=$home other_perf script -G -F ip,sym,srcline | sed '/\[[0-9a-f]*\]$/d' >here
		PERF_HOME=$PWD/there other_perf script -G -F ip,sym,srcline | sed '/\[[0-9a-f]*\]$/d' | diff here -
		grep -q kxt_busy_loop here
	done
	grep -q '\.c:[1-9]' here
}

@test "trampolines and kprobe pages from before the recording are named" {
	[[ -s generated ]] || skip "this kernel lists none"
	same <(awk '{ print $1, $3 }' generated) <(other_perf report -D -i generated.data |
		awk '/PERF_RECORD_KSYMBOL addr/ && $NF !~ /^bpf/ { for (i = 1; $i != "addr"; i++); print substr("0000000000000000" $(i + 1), length($(i + 1)) + 1), $NF }')
}

@test "names stay exact through swaps on an unstable clock, with debug files too" {
	[[ $ARCH != amd64 ]] || grep -q 'Marking TSC unstable' ../dmesg
	exact swaps turns
	exact swaps edges
	PERF_HOME=$EXACT other_perf script -F comm,ip,sym,dso -i "$EXACT/swaps.data" >debug.data.names
	exact debug turns
	exact debug edges
}

@test "a module's lines are those of its .ko through swaps, and in init, exit and cold code" {
	# By default perf 7.3 asks libdw, which has no lines for a module with stock perf either.
	printf '[addr2line]\nstyle = addr2line\n' >"$BATS_TEST_TMPDIR/config"
	# A region's first byte has no line: see docs/methods.md.
	PERF_CONFIG=$BATS_TEST_TMPDIR/config PERF_HOME=$EXACT other_perf script -F comm,ip,sym,dso,srcline -i "$EXACT/swaps.data" |
		awk 'sample { print sample, $1 } { sample = $4 ~ /kxt_spin/ && $2 !~ /000$/ ? $1 " " $2 : "" }' | sort -u >"$BATS_TEST_TMPDIR/got"
	compiled='/(\.(init|exit))?\.text(\.unlikely)?:'
	while read -r label address line; do
		read -r _ file <"loads/$label"
		read -r section offset < <(grep -E "$compiled" "loads/$label" | sed 's|.*/||; s/:/ /' | sort -k 2 |
			bigawk -v at="$address" 'num($2) <= num(at) { found = $1 " " hex(num(at) - num($2)) } END { print found }')
		# A PLT slot or a trampoline lies before or after those sections, and must have no line.
		expected=$([[ ! $section ]] || command -p addr2line -s -j "$section" -e "$(ko "$file")" "$offset")
		equal "$label $address $(source_line "$line")" "$label $address $(source_line "$expected")"
		[[ $(source_line "$line") == none ]] || echo "$section" >>"$BATS_TEST_TMPDIR/sections"
	done <"$BATS_TEST_TMPDIR/got"
	# Newer kernels link a module's cold code into its .text.
	same <(grep -Eo "$compiled" loads/edges | tr -d /:) <(sort -u "$BATS_TEST_TMPDIR/sections")
}

@test "check gives the command for using a vmlinux, after which perf's --vmlinux works" {
	succeeded check
	contains "$(<check.out)" "kmapx-perf inject -i swaps.data -o NEW --vmlinux FILE"
	run -0 env HOME="$EXACT" kmapx check "$EXACT/swaps.data"
	equal "${#lines[@]}" 1
	both cpu report --vmlinux "$VMLINUX" --stdio -g none --no-inline --sort sym
	keeps "$HERE" kxt_busy_loop vfs_write
}

@test "a pack of a recording with the real vmlinux is small, and has its names" {
	cd "$BATS_TEST_TMPDIR"
	HOME=$EXACT kmapx-perf pack -i "$EXACT/cpu.data" -o small.tar.gz
	(($(stat -c %s small.tar.gz) < 5000000))
	tar -xf small.tar.gz
	other_perf --buildid-dir "$PWD/small/debug" script -F ip,sym,dso --no-inline -i small/perf.data >packed
	awk 'NF { print $1, $2 }' packed >packed.frames
	awk 'NF' "$OUT/script.stock" >stock.frames
	names_each_frame stock.frames packed.frames
	grep -qw vfs_write packed.frames
}
