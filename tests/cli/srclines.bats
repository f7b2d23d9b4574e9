#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# --lines, on a vmlinux and a module that are compiled here.

load cli
load srclines

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	make_kernel -gdwarf-4
	addr2line_says places >expected
}

setup() {
	begin_test
	cp -r "$BATS_FILE_TMPDIR"/{tree,saved,places,expected,core.rows,pot.rows} .
	# perf's cache lies below it.
	export HOME=$PWD
}

# lines_at ARG...: what follows " at " in each answer, or "-".
lines_at() {
	kmapx lookup --lines --from "${FROM-saved}" --vmlinux tree/vmlinux "$@" |
		awk '{ at = index($0, " at "); print (at ? substr($0, at + 4) : "-") }' | paste -sd '|'
}

# row NAME: the address and size of a function of the core.
row() {
	awk -v name="$1" '$4 == name { print $1, $2 }' core.rows
}

@test "every byte has addr2line's lines: after KASLR, in cold and init code, in assembler, and for namesakes" {
	all_lines_are_right --vmlinux tree/vmlinux
	equal "$(lines_at twin)" "kernel/core.c:3|kernel/other.c:2|drivers/pot.c:2|drivers/lid.c:3|drivers/setup.c:4"
	equal "$(lines_at enter+1)" kernel/entry.S:5
}

@test "DWARF 5, compressed sections and a file without .debug_aranges give the same lines" {
	for option in -gdwarf-5 -gz; do
		make_kernel $option
		all_lines_are_right --vmlinux tree/vmlinux
	done
	for file in tree/vmlinux tree/drivers/pot.ko; do
		objcopy -R .debug_aranges $file
	done
	all_lines_are_right --vmlinux tree/vmlinux
}

@test "decode gives a return address the line of its call, also at a function's very end" {
	decode_says places --from saved --vmlinux tree/vmlinux >actual
	same_lines expected actual
	read -r address size < <(row burn)
	equal "$(echo "burn+$size/$size" | kmapx decode --lines --offset 0 --from saved --vmlinux tree/vmlinux)" \
		"burn+$size/$size ($(printf %#x $((address + size))) burn+$size/$size at kernel/core.c:12)"
	equal "$(lines_at "burn+$size")" kernel/core.c:12
}

@test "the instruction that faulted has its own line, and a call trace's frame that of its call" {
	# The call of boil is the first five bytes.
	read -r _ size < <(row simmer)
	run -0 kmapx decode --lines --offset 0 --from saved --vmlinux tree/vmlinux <<<"RIP: 0010:simmer+0x5/$size"
	contains "$output" " at kernel/core.c:8)"
	run -0 kmapx decode --lines --offset 0 --from saved --vmlinux tree/vmlinux <<<$'Call Trace:\n'" simmer+0x5/$size"
	contains "$output" " at kernel/core.c:7)"
	equal "$(lines_at simmer+4 simmer+5)" "kernel/core.c:7|kernel/core.c:8"
}

@test "JSON lists the lines from the innermost out, and none for what has none" {
	for option in --json --json-lines; do
		equal "$(kmapx lookup $option --lines --from saved --vmlinux tree/vmlinux spill | jq -c '(.answers[0] // .).lines')" \
			'[{"file":"include/linux/pot.h","line":7,"function":"stir"},{"file":"drivers/pot.c","line":4,"function":"spill"}]'
	done
	equal "$(kmapx lookup -J --lines --from "$SMALL" jiffies 2>&1 | jq -c '.answers[0].lines')" "[]"
	equal "$(kmapx lookup -J --from saved spill | jq '.answers[0] | has("lines")')" false
}

@test "another boot's offset moves no line" {
	read -r address _ < <(row simmer)
	equal "$(lines_at --offset 0x400000 "$(printf %#x $((address + 0x400005)))" twin)" "kernel/core.c:8|kernel/core.c:3|kernel/other.c:2"
}

@test "a load that has gone has its lines, in its init code too" {
	{
		sed -E '/^pot |^0x.* pot /d; /^# kmapx modules/s/rows=1/rows=0/; /^# kmapx regions/s/rows=3/rows=1/' saved |
			sed "/^# kmapx symbols/s/rows=[0-9]*/rows=$(($(wc -l <core.rows) + 1))/"
		# event TYPE SECONDS STATE NR-REGIONS ROWS-PATTERN
		event() {
			echo "$1 ${2}000000000 ${2}000000000 $((2 + $4 + $(grep -c "$5" pot.rows)))"
			pot_row "$3"
			echo "$4"
			pot_regions | head -n "$4"
			grep "$5" pot.rows || true
		}
		{
			event load 20 loading 2 '^$'
			event live 30 live 2 ^0xffffffffc02
			event unload 40 unloading 1 ^0xffffffffc01
		} | ROWS=3 table_of history "type time_ns mono_ns count" since_ns=10000000000 since_mono_ns=10000000000 \
			until_ns=50000000000 until_mono_ns=50000000000
	} >gone
	mv gone saved
	all_lines_are_right --vmlinux tree/vmlinux --at 25
	run -1 kmapx lookup --lines --from saved --vmlinux tree/vmlinux "${LOADED[.text]}"
	contains "$output" " in pot at drivers/pot.c:2, unloaded at 40.000000)"
	run -0 kmapx decode --lines --offset 0 --from saved --vmlinux tree/vmlinux <<<"[   25.000000] at ${LOADED[.init.text]}"
	contains "$output" "[pot] at include/linux/pot.h:7 in stir, inlined at include/linux/pot.h:11 in mix, inlined at drivers/pot.c:5)"
}

@test "namesakes that nothing tells apart get no line" {
	write_source
	echo '#include <linux/pot.h>' | tee src/drivers/{pot,lid}.c >/dev/null
	echo 'static IN(".text.unlikely") void twin(void) { level = 4; }' >>src/drivers/pot.c
	echo 'static IN(".text") void twin(void) { level = 5; level = 5; }' >>src/drivers/lid.c
	compile
	describe
	tables >saved
	# Each is alone in its section, and only the second has a size of its own.
	equal "$(lines_at pot:twin)" "-|drivers/lid.c:2|-"
}

@test "a System.map takes a vmlinux that has each of its symbols, and its labels' frames have lines" {
	nm -n tree/vmlinux >System.map
	equal "$(FROM=System.map lines_at simmer+5 after_frame+0x1/0x2)" "kernel/core.c:8|kernel/entry.S:6"
	read -r _ size < <(row simmer)
	contains "$(kmapx decode --lines --from System.map --vmlinux tree/vmlinux <<<"RIP: 0010:simmer+0x5/$size")" " at kernel/core.c:8)"

	# Only the user's word makes up for the build-id.
	cp tree/vmlinux .
	run -0 kmapx lookup --lines --from System.map simmer+5
	[[ $output != *core.c* ]]
	contains "$output" "name its vmlinux with --vmlinux"

	grep -E ' (_stext|_etext|boil)$' System.map >part
	refused "can't be checked" kmapx lookup --lines --from part --vmlinux tree/vmlinux boil
	write_source
	sed -i 's/level = 1;/level = 1; level = 1;/' src/kernel/core.c
	compile
	refused "it is of another build" kmapx lookup --lines --from System.map --vmlinux tree/vmlinux simmer+5
}

@test "a file of another build gives no lines, though its code is the same" {
	cp tree/vmlinux right
	write_source
	sed -i '1s/^/\n/' src/*/*.c
	compile -gdwarf-4
	refused "its build-id is" kmapx lookup --lines --from saved --vmlinux tree/vmlinux simmer
	cp tree/vmlinux vmlinux
	cp right tree/vmlinux
	equal "$(lines_at simmer+5 pour)" "kernel/core.c:8|-"
	[[ $(kmapx lookup --lines --from saved simmer) != *core.c* ]]
}

@test "without a debug file the notes stay as they are, and one message says what to install" {
	bigawk '{ print " [<" substr($1, 3) ">]" }' places >text
	kmapx decode --lines --offset 0 --from saved text >with 2>message
	identical with <(kmapx decode --offset 0 --from saved text)
	equal "$(wc -l <message)" 1
	contains "$(<message)" "$(build_id tree/vmlinux) was found. Install the kernel's debug package (linux-image-6.1.0-test-dbg,"
}

@test "a reduced, stripped or damaged file has no lines, and is said to have none" {
	kmapx-elf --reduce tree/vmlinux -o reduced
	objcopy --strip-debug tree/vmlinux stripped
	objcopy -R .debug_info tree/vmlinux no-units
	for file in reduced stripped no-units; do
		run -0 --separate-stderr kmapx lookup --lines --from saved --vmlinux $file simmer twin
		equal "$output" "$(kmapx lookup --from saved simmer twin)"
		# shellcheck disable=SC2154 # run sets it
		contains "$stderr" "no source lines for vmlinux: "
	done
	head -c 300 /dev/zero | tr '\0' '\377' >junk
	for section in info abbrev line aranges ranges; do
		objcopy --update-section .debug_$section=junk tree/vmlinux damaged
		run -0 kmapx lookup --lines --from saved --vmlinux damaged simmer boil enter
	done
}

@test "debug files are found by build-id, in perf's cache, and through debuginfod if that is asked for" {
	for file in tree/vmlinux tree/drivers/pot.ko; do
		id=$(build_id $file)
		mkdir -p "debug/.build-id/${id:0:2}"
		objcopy --only-keep-debug $file "debug/.build-id/${id:0:2}/${id:2}.debug"
		install -D $file "cache/.build-id/${id:0:2}/${id:2}/elf"
		install -D $file "server/buildid/$id/debuginfo"
	done
	export DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/fetched
	[[ $(kmapx lookup --lines --from saved boil pour) != *' at '* && ! -e fetched ]]
	all_lines_are_right --debuginfod

	mv cache .debug
	all_lines_are_right
	run -0 kmapx lookup --lines --no-refine --from saved boil
	contains "$output" "With --no-refine, none is looked for"
	rm -r .debug

	# A chroot allows no user namespace, and root needs none.
	namespaces=-m
	((EUID == 0)) || namespaces=-rm
	run -0 unshare "$namespaces" sh -c "mount --bind debug /usr/lib/debug && kmapx lookup --lines --from saved boil pour"
	equal "$(grep -c ' at include/linux/pot.h:7 in stir' <<<"$output")" 2
}

@test "a file's name stays text" {
	write_source
	printf '#line 1 "a b\\033[2J\\n.c"\nstatic __attribute__((used)) void odd(void) { }\n' >src/kernel/other.c
	compile
	describe
	tables >saved
	equal "$(lines_at odd)" 'a\040b\033[2J\012.c:1'
	equal "$(kmapx lookup -J --lines --from saved --vmlinux tree/vmlinux odd | jq -r '.answers[0].lines[0].file')" 'a b\033[2J\012.c'
}

@test "without libdw, --lines is refused before anything is printed" {
	mkdir no-libdw
	: >no-libdw/libdw.so.1
	for command in "lookup --json boil" "decode places"; do
		# shellcheck disable=SC2086 # a command and its arguments
		LD_LIBRARY_PATH=$PWD/no-libdw refused "no source lines: cannot load libdw.so" kmapx $command --lines --from saved
	done
}
