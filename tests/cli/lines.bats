#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Source lines in an exact recording, from a vmlinux and a module that are compiled here.

load cli
load recordings

TEXT=0xffffffff81000000 SLIDE=0x200000 POT=0xffffffffc0100000

id_of() {
	readelf -n "$1" | sed -n 's/.*Build ID: //p'
}

# rows FILE OWNER SECTION BASE: a row of the symbols table for each function in that section.
rows() {
	objdump -t "$1" | awk -v section="$3" '/ F / && $(NF - 2) == section { print $1, $(NF - 1), $NF }' | while read -r value size name; do
		printf '0x%016x %#x t %s %s func %s\n' $(($4 + 0x$value)) $((0x$size + ${SLACK:-0})) "$name" "$2" "$([[ ${SLACK-} ]] && echo gap || echo elf)"
	done
}

# table_of NAME COLUMNS: with the rows on standard input.
table_of() {
	local body
	body=$(cat)
	echo "# kmapx $1 1 generation=1 rows=$(grep -c . <<<"$body") arch=x86_64 release=6.1.0-test endian=little bits=64 page_size=0x1000 boot_id=11111111-2222-3333-4444-555555555555 build_id=$(id_of tree/vmlinux)"
	printf '# %s\n%s\n' "$2" "$body"
}

# make_kernel [OPTION]: tree/vmlinux, tree/sub/pot.ko, and "saved". The module's cold code lies before its .text.
make_kernel() {
	mkdir -p tree/sub
	: >tree/modules.order
	printf '%s\n' 'volatile int level;' 'static inline __attribute__((always_inline)) void stir(void) { level++; }' \
		'void boil(void) { stir(); }' 'void _start(void) { boil(); }' >core.c
	printf '%s\n' 'static volatile int lid;' 'void pour(void) { lid = 1; }' \
		'__attribute__((section(".text.unlikely"))) void spill(void) { lid = 2; }' \
		'__attribute__((section(".init.text"))) void fill(void) { lid = 3; }' >pot.c
	gcc -O1 -g -c -fno-pie -mcmodel=kernel -falign-functions=64 -fno-inline core.c pot.c "$@"
	ld --build-id=sha1 -Ttext=$TEXT --defsym=_stext=$TEXT -o tree/vmlinux core.o
	ld --build-id=sha1 -r "${@/#-gz*/--compress-debug-sections=zlib}" -o tree/sub/pot.ko pot.o
	{
		echo "pot $POT $POT 0x1000 0x1000 live 1 $(id_of tree/sub/pot.ko)" | table_of modules "name base text_start text_size core_size state load_id build_id"
		printf '%s\n' "vmlinux text $(printf %#x $((TEXT + SLIDE))) 0x1000" "pot text $POT 0x1000" | table_of regions "owner kind start size"
		{
			printf '%#x 0x0 T _stext vmlinux marker none\n' $((TEXT + SLIDE))
			SLACK=1 rows tree/vmlinux vmlinux .text $SLIDE
			rows pot.o pot .text.unlikely $POT
			rows pot.o pot .text $((POT + 0x100))
		} | table_of symbols "address size type name owner kind basis"
	} >saved
	recording "sample 1 $((TEXT + SLIDE + 1))" "sample 2 $((POT + 1))" "sample 3 $((POT + 0x101))"
}

inject() {
	kmapx-perf inject --from saved "$@"
}

# lines_of FILE [PERF-OPTION...]. A perf that waits for addr2line in vain is stopped.
lines_of() {
	timeout 60 perf "${@:2}" script -F ip,sym,srcline -i "$1" |
		awk 'NF == 2 { name[++n] = $2; line[n] = "-" } /\.c:/ { line[n] = $1 } END { for (i = 1; i <= n; i++) print name[i], line[i] }' | xargs
}

WITH="boil core.c:2 spill pot.c:3 pour pot.c:2"

@test "an exact recording gains lines later from --vmlinux and the modules beside it, compressed or not" {
	for option in -g -gz; do
		rm -rf .debug
		make_kernel $option
		inject -i in.data -o plain.data
		equal "$(lines_of plain.data)" "boil - spill - pour -"
		contains "$(kmapx check plain.data)" "inject -i plain.data -o NEW --vmlinux FILE"
		inject --vmlinux tree/vmlinux -i plain.data -o out.data
		mv tree gone
		equal "$(lines_of out.data)" "$WITH"
		equal "$(perf script --vmlinux gone/vmlinux -F ip,sym -i out.data | awk '{ print $2 }' | xargs)" "boil spill pour"
		rm -r gone
	done
}

@test "a module's first byte has its name and no line, and the next has both" {
	make_kernel
	recording "sample 1 $((POT))" "sample 2 $((POT + 1))" "sample 3 $((POT + 0x100))"
	inject --vmlinux tree/vmlinux -i in.data -o out.data
	equal "$(lines_of out.data)" "spill - spill pot.c:3 pour pot.c:2"
}

@test "files in perf's own cache are found, also with a compressed vmlinux, and --no-refine looks for none" {
	make_kernel
	perf buildid-cache --add tree/sub/pot.ko
	gzip <tree/vmlinux >vmlinux.gz
	inject --no-refine -i in.data -o out.data
	equal "$(lines_of out.data)" "boil - spill - pour -"
	inject --vmlinux vmlinux.gz -i in.data -o out.data
	equal "$(lines_of out.data)" "$WITH"
	inject -i in.data | cmp - out.data
}

@test "a run that is killed before any one file of the cache is made good by the next" {
	make_kernel
	for ((files = 0; files < 100; files++)); do
		rm -rf .debug
		run strace -qq -o /dev/null -e trace=/^rename -e inject=/^rename:signal=KILL:when=$((files + 1)) \
			kmapx-perf inject --from saved --vmlinux tree/vmlinux -i in.data -o out.data
		((status == 137)) || break
		inject --vmlinux tree/vmlinux -i in.data -o out.data
		equal "$(lines_of out.data)" "$WITH"
		contains "$(perf annotate --stdio -i out.data pour)" 'void pour(void) { lid = 1; }'
	done
	((status == 0 && files > 2))
}

@test "annotate has a module's code and source from its file" {
	make_kernel
	inject --vmlinux tree/vmlinux -i in.data -o out.data
	run -0 perf annotate --stdio -i out.data pour
	contains "$output" 'void pour(void) { lid = 1; }'
	[[ $output =~ \ 100:\ +movl\ +\$0x1, ]]
}

@test "the addresses that a linker script gives a module's sections don't move its lines" {
	make_kernel
	echo 'SECTIONS { .text 0 : { *(.text) } .text.unlikely 0x100 : { *(.text.unlikely) } }' >script
	ld --build-id=0x"$(id_of tree/sub/pot.ko)" -r -T script -o tree/sub/pot.ko pot.o
	inject --vmlinux tree/vmlinux -i in.data -o out.data
	equal "$(lines_of out.data)" "$WITH"
}

@test "a recording with the real vmlinux and no module is known to be exact" {
	make_kernel
	sed -i '/ pot func \|^pot /d; /^# kmapx modules/s/rows=1/rows=0/; /^# kmapx regions/s/rows=2/rows=1/; /^# kmapx symbols/s/rows=5/rows=3/' saved
	inject --vmlinux tree/vmlinux -i in.data -o out.data
	contains "$(kmapx check out.data)" "has been made exact"
	inject -i out.data | cmp - out.data
	kmapx-perf pack -i out.data -o web.tar.gz
}

@test "a module of another build gives no lines" {
	make_kernel
	sed -i '1s/^/\n/' pot.c
	gcc -O1 -g -c pot.c
	ld --build-id=sha1 -r -o tree/sub/pot.ko pot.o
	inject --vmlinux tree/vmlinux -i in.data -o out.data
	equal "$(lines_of out.data)" "boil core.c:2 spill - pour -"
}

@test "an exact recording takes no vmlinux of another kernel" {
	make_kernel
	inject -i in.data -o plain.data
	was=$(id_of tree/vmlinux)
	ld --build-id=0x"${was//[1-9]/0}" -Ttext=$TEXT --defsym=_stext=$TEXT -o tree/vmlinux core.o
	refused "its build-id is" kmapx-perf inject --from saved --vmlinux tree/vmlinux -i plain.data
	sed -i "s/$was/$(id_of tree/vmlinux)/" saved
	refused "exact already" kmapx-perf inject --from saved --vmlinux tree/vmlinux -i plain.data
}

@test "a pack has the lines only with --code, and takes perf's --vmlinux either way" {
	make_kernel
	inject --vmlinux tree/vmlinux -i in.data -o out.data
	kmapx-perf pack -i out.data -o small.tar.gz
	kmapx-perf pack --code -i out.data -o large.tar.gz
	rm -r .debug
	contains "$(kmapx check out.data)" "lacks 2 of its files"
	tar -xf small.tar.gz
	tar -xf large.tar.gz
	equal "$(lines_of small/perf.data --buildid-dir "$PWD/small/debug")" "boil - spill - pour -"
	equal "$(lines_of large/perf.data --buildid-dir "$PWD/large/debug")" "$WITH"
	contains "$(perf --buildid-dir "$PWD/small/debug" script --vmlinux tree/vmlinux -F ip,srcline -i small/perf.data)" core.c:2
}

@test "without a cache to write to, the files go beside the output, where plain perf finds them" {
	make_kernel
	# Not even root can make a folder here.
	: >.debug
	run -0 kmapx-perf inject --from saved --vmlinux tree/vmlinux -i in.data -o out.data
	contains "$output" "the symbols go into $PWD/out.data.debug"
	equal "$(lines_of out.data)" "boil - spill pot.c:3 pour pot.c:2"
	refused "cannot create" kmapx-perf inject --from saved --buildid-dir .debug/x -i in.data
}

@test "a refusal leaves no folder beside the output" {
	make_kernel
	: >.debug
	run -1 kmapx-perf inject --from saved --vmlinux missing -i in.data -o out.data
	equal "$(echo out.*)" "out.*"
}

@test "a reduced vmlinux gives sizes, and is not handed to perf, which can't read it" {
	make_kernel
	kmapx-elf --reduce tree/vmlinux -o reduced
	inject --vmlinux reduced -i in.data -o out.data
	equal "$(lines_of out.data)" "boil - spill - pour -"
}
