#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Reading and printing the tables.

load cli

all_raw() {
	for name in modules regions sections symbols; do
		kmapx $name --raw --no-refine --from "$1" || return
	done
}

@test "a snapshot survives a round trip" {
	all_raw "$SMALL" | cmp - "$SMALL"
}

# The outside truth is in "a snapshot survives a round trip".
@test "against itself: the real snapshots of format 1 open whole" {
	for file in "$FIXTURES"/v1/*.kmapx.gz; do
		kmapx save --no-refine --from "$file" | identical - <(gzip -dc "$file")
	done
}

@test "--from takes standard input, and may come before the command" {
	equal "$(kmapx --from - modules --raw <"$SMALL")" "$(head -n 7 "$SMALL")"
}

@test "the plain table is aligned" {
	run -0 kmapx regions --from "$SMALL"
	equal "${lines[0]}" "OWNER   KIND   START                 SIZE"
	equal "${lines[1]}" "vmlinux text   0x0000000000000000  0x3000"
}

@test "JSON has addresses as strings, sizes as numbers and null for none" {
	equal "$(kmapx modules --json --from "$SMALL" | jq -c '.modules[3]')" \
		'{"name":"notext","base":"0x000003ff80006000","text_start":null,"text_size":null,"core_size":4096,"state":"live","load_id":4,"build_id":"dddddddddddddddddddddddddddddddddddddddd"}'
}

@test "a hostile name stays text on a terminal and in JSON" {
	edited 's/ iplstart / a\\040"b\\134\\033[31m\\012\\377\\302\\233é /'
	contains "$(LC_ALL=C.UTF-8 kmapx symbols --from edited)" 'a\040"b\134\033[31m\012\377\302\233é'
	equal "$(kmapx symbols --json --from edited | jq -r '.symbols[1].name')" 'a "b\\033[31m\012\377\302\233é'
}

@test "a module called vmlinux is not the core" {
	edited 's/(^| )last /\1\\166mlinux /'
	all_raw edited | cmp - edited
	equal "$(kmapx-perf mmap --text --from edited | grep -c vmlinux.ko)" 1
}

@test "long names are whole in every output" {
	for length in 127 128 255 256 511; do
		name=$(printf "%0${length}d" 0 | tr 0 n)
		edited "s/ iplstart / $name /"
		contains "$(kmapx symbols --from edited)" " $name "
		equal "$(kmapx symbols --json --from edited | jq -r '.symbols[1].name')" "$name"
		kmapx-elf --from edited -o elf
		equal "$(gdb_symbols elf 0x80)" "$name"
	done
}

@test "unknown keys, columns, tables, kinds and bases don't stop a reader" {
	edited 's/^(# kmapx .*)/\1 colour=blue/; s/^(# [ano].*)/\1 extra/; s/^([^#].*)/\1 more/; s/ f vmlinux func code/ f vmlinux gadget psychic/'
	printf '%s\n' '# kmapx future 7 what=ever' '# a b' '0x1 2' >>edited
	diff <(all_raw edited) <(sed 's/ f vmlinux func code/ f vmlinux gadget gap/' "$SMALL")
}

@test "a size is capped at its region's end, and then says gap" {
	edited 's/0x1c0 T last_function/0x20000000000 T last_function/'
	contains "$(kmapx symbols --raw --from edited)" "0x1c0 T last_function last func gap"
}

@test "a bad file is refused with its name, the line and the cause" {
	bad() {
		edited "$1"
		refused "$2" kmapx symbols --from edited
	}
	bad '1s/modules 1/modules 2/' "edited:1: the modules table has format version 2"
	bad '8s/generation=9/generation=10/' "edited:8: mixed generations: 10 here, 9 before"
	bad '8s/boot_id=1/boot_id=2/' "edited:8: the tables are from different boots"
	bad '1s/rows=5/rows=4/' "edited:7: more rows than"
	bad '1s/rows=5/rows=99999999999/' "edited:1: 99999999999 rows is over the limit"
	bad '1s/bits=64/bits=63/' "edited:1: the title has a bad value for bits"
	bad '2s/base text_start/text_start base/' "edited:2: column 2 of modules should be 'base'"
	bad '4d' "edited:7: the modules table is cut short: 4 of 5 rows"
	bad '4s/middle/first/' "edited:4: name 'first' is listed twice"
	bad '29s/0x100/256/' "edited:29: size '256' is not a hex number"
	bad '29s/0x100/0x10000000000000000/' "edited:29: size"
	bad '29s/0x100/0xffffffffffffffff/' "edited:29: size '0xffffffffffffffff' runs past the end"
	bad '29s/ipl/\\000/' "edited:29: name"
	bad '29s/ gap//' "edited:29: the row is cut short"
	bad '13s/0x1000$/0x1001/' "regions of first and middle overlap at 0x3ff80003000"
	refused "cannot open absent: No such file" kmapx modules --from absent
	refused "no kmapx table found" kmapx modules --from /dev/null
	refused "is not a kernel" kmapx modules --from "$(command -v kmapx)"
	tail -c +2 "$(command -v kmapx)" >program
	refused "binary" kmapx modules --from program
}

@test "a snapshot cut anywhere is refused" {
	whole=$(<"$SMALL")$'\n'
	size=${#whole}
	mapfile -t lengths < <(seq 0 13 $((size - 2)))
	((${#lengths[@]} > 200))
	for length in "${lengths[@]}" $((size - 3)) $((size - 2)); do
		printf %s "${whole:0:length}" >"short$length"
		refused "short$length" kmapx symbols --from "short$length"
	done
}

@test "addresses that are all zero are refused, and leave no file" {
	edited 's/0x[0-9a-f]{16}/0x0000000000000000/g'
	refused kptr_restrict kmapx-elf --from edited -o out
	refused kptr_restrict kmapx-perf mmap --from edited -o out
	head -n 7 edited >modules
	refused kptr_restrict kmapx modules --from modules
	[[ ! -e out ]]
}

@test "tables or a history from another load of kmapx are refused, and the instance is kept" {
	sed 's/ kallsyms_all=1/& instance=5/' "$SMALL" >five
	sed 's/ kallsyms_all=1/& instance=5/' "$FIXTURES/small.history" >five.history
	sed 's/instance=5/instance=6/' five.history >six.history
	sed '8s/instance=5/instance=6/' five >mixed
	refused "mixed:8: the tables are from different loads of kmapx: instance 6 here, 5 before" kmapx save --from mixed
	refused "different loads of kmapx" kmapx save --from <(cat five six.history)
	refused "different loads of kmapx" kmapx save --from <(cat six.history five)
	kmapx save --from <(cat five five.history) >saved
	equal "$(grep -c '^# kmapx .* instance=5\b' saved)" 5
	equal "$(kmapx watch -J --from saved | jq -s -c 'map(select(.module).instance) | unique')" "[5]"
}

@test "another boot's history is refused, before the tables or after them" {
	sed 's/boot_id=1/boot_id=2/' "$FIXTURES/small.history" >other
	refused "different boots" kmapx save --from <(cat "$SMALL" other)
	refused "different boots" kmapx save --from <(cat other "$SMALL")
}

@test "tables that name no machine need --arch for a binary file" {
	edited 's/arch=s390x/arch=-/; s/endian=big/endian=little/'
	refused "Name the architecture with --arch" kmapx-elf --from edited
	refused "Name the architecture with --arch" kmapx-perf mmap --from edited
	kmapx-elf --from edited --arch s390x -o named
	contains "$(readelf -h named)" "big endian"
}

@test "a row is cut short wherever it ends" {
	for count in 1 2 3 4 5 6; do
		awk -v count=$count '$4 == "table" { NF = count } { print }' "$SMALL" >short
		refused "short:53: the row is cut short: $count fields" kmapx symbols --from short
	done
}
