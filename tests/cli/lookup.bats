#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kmapx lookup and breakpoint.

load cli

# names QUERY...: the second and third field of each answer.
names() {
	{ kmapx lookup --from "${FROM-$SMALL}" "$@" || true; } | awk '{ print $2 ($2 == "unknown" ? "" : ":" $3) }' | xargs
}

@test "a region's first and last byte, and the boundary between two" {
	equal "$(names 0x3ff80002fff 0x3ff80003000)" "first_tail+0xf/0x10:first twin+0x0/0x40:middle"
	checked=0
	while read -r owner kind start size; do
		[[ $kind != percpu ]] || continue
		equal "$(kmapx lookup -J --from "$SMALL" "$start" "$(printf %#x $((start + size - 1)))" | jq -r '.answers[].owner' | xargs)" "$owner $owner"
		checked=$((checked + 1))
	done < <(table regions "$SMALL")
	equal $checked 9
}

@test "per-CPU and freed symbols are found by name, and never by address" {
	equal "$(names 0x100 0x5000)" "iplstart+0x80/0x100:vmlinux unknown"
	equal "$(kmapx lookup --from "$SMALL" counter start_kernel | grep -o 'kind=.*' | xargs)" "kind=percpu kind=freed"
}

@test "a hole and padding are unknown, with a hint; a label and a large array are not padding" {
	run -1 kmapx lookup --from "$SMALL" 0x3ff80100200 0x1044 0x3ff80003100
	equal "$output" "0x000003ff80100200 unknown
0x0000000000001044 unknown (in vmlinux, 0x24 after the start of f)
0x000003ff80003100 unknown (in middle, 0x0 after the start of label)"
	equal "$(names label 0x3ff8002ffff 0x3ff80030000)" "label+0x0/0x0:middle array+0x1ffff/0x20000:middle unknown"
}

@test "labels and prefixes around a function leave it whole" {
	equal "$(names 0x101f 0x1020 0x1028 0x1043)" \
		"__pfx_f+0xf/0x10:vmlinux f+0x0/0x24:vmlinux f+0x8/0x24:vmlinux f+0x23/0x24:vmlinux"
}

@test "a name finds its clones, an exact match first, and every duplicate" {
	equal "$(names g)" "g.isra.0+0x0/0x20:vmlinux g.cold+0x0/0x20:vmlinux g.llvm.1+0x0/0x20:vmlinux"
	edited 's/ g.llvm.1 / g /'
	equal "$(FROM=edited names g | cut -d ' ' -f 1)" "g+0x0/0x20:vmlinux"
	equal "$(names twin)" "twin+0x0/0x20:first twin+0x0/0x30:first twin+0x0/0x40:middle"
}

@test "module:name, globs, frames, and bare hex only where no name matches" {
	equal "$(names middle:twin 'l*:*_func?ion' 'first_*')" \
		"twin+0x0/0x40:middle last_function+0x0/0x1c0:last first_tail+0x0/0x10:first"
	equal "$(names 1024 f+0x4 'twin+0x8/0x100 [first]')" "f+0x4/0x24:vmlinux f+0x4/0x24:vmlinux twin+0x8/0x20:first"
	equal "$(names 'first_tail+0x10/0x10 [first]' f+0xe4)" "first_tail+0x10/0x10:first unknown"
	refused "no symbol matches 'nothing'" kmapx lookup --from "$SMALL" nothing
	refused "'0xfg' is not an address" kmapx lookup --from "$SMALL" 0xfg
}

@test "an answer has every alias, and says when its size is not exact" {
	equal "$(kmapx lookup --from "$SMALL" 0x4004 0x3ff80002080)" "0x0000000000004004 jiffies+0x4/0x8 vmlinux inexact=gap aliases=jiffies_64
0x000003ff80002080 f@plt+0x0/0x16 first"
	equal "$(kmapx lookup -J --from "$SMALL" 0x4004 | jq -c '.answers[0] | [.name, .offset, .size, .basis, .aliases]')" \
		'["jiffies",4,8,"gap",["jiffies_64"]]'
}

@test "questions come in bulk from stdin, however they were saved" {
	equal "$(printf '\xef\xbb\xbf0X1024\r\n\n  array\ttable \r\ntwin+0x8/0x100 [first] 0x1020' | names)" \
		"f+0x4/0x24:vmlinux array+0x0/0x20000:middle table+0x0/0x18:nocode twin+0x8/0x20:first f+0x0/0x24:vmlinux"
}

@test "answers keep the questions' order, and each comes before the next question is read" {
	equal "$(printf '0x1024 array %.0s' {1..40} | names)" "$(printf 'f+0x4/0x24:vmlinux array+0x0/0x20000:middle\n%.0s' {1..40} | xargs)"
	coproc kmapx lookup --from "$SMALL"
	echo 0x1024 >&"${COPROC[1]}"
	read -r -t 60 _ answer _ <&"${COPROC[0]}"
	kill "$COPROC_PID"
	equal "$answer" f+0x4/0x24
}

@test "long names stay whole, and hostile ones stay text" {
	for length in 127 128 255 256 511; do
		name=$(printf "%${length}s" | tr ' ' x)
		edited "s/ first_tail / $name /"
		equal "$(FROM=edited names "$name" 0x3ff80002ff0)" "$name+0x0/0x10:first $name+0x0/0x10:first"
		contains "$(echo 000003ff80002ff0 | kmapx decode --from edited)" "($name+0x0/0x10 [first])"
	done
	edited 's/ first_tail / a\\033[2J"\\040\\377 /'
	equal "$(kmapx lookup --from edited 0x3ff80002ff0)" '0x000003ff80002ff0 a\033[2J"\040\377+0x0/0x10 first'
	equal "$(kmapx lookup -J --from edited 0x3ff80002ff0 | jq -r '.answers[0].name')" 'a\033[2J" \377'
}

@test "--demangle shows and finds Rust names as c++filt has them" {
	mangled=_RNvNtCs1234_6kernel5print11call_printk
	edited "s/ first_tail / $mangled /"
	equal "$(FROM=edited names -C 0x3ff80002ff0 'kernel::print::*')" \
		"kernel::print::call_printk+0x0/0x10:first kernel::print::call_printk+0x0/0x10:first"
	equal "$(c++filt --no-verbose $mangled)" kernel::print::call_printk
}

@test "a frame is taken back as lookup prints it, with its true size and no module in brackets" {
	equal "$(names f+0x4/0x24 twin+0x8/0x20 twin+0x8/0x40 'twin+0x8/0x20 [first]')" \
		"f+0x4/0x24:vmlinux twin+0x8/0x20:first twin+0x8/0x40:middle twin+0x8/0x20:first"
	refused "no symbol matches" kmapx lookup --from "$SMALL" twin+0x8/0x21
	refused "no symbol matches" kmapx lookup --from "$SMALL" 'twin+0x8/0x20 [middle]'
}

@test "--demangle takes frames too, with generics and a module, as arguments and in bulk" {
	local mangled name frames=() expected=''
	for mangled in _RNvNtCs1234_3pot3lid4lift _RNvXCs1234_3potNtB2_3LidNtNtCs99_4core3ops4Drop4drop \
		_RINvCs1234_3pot4stirFEhDNtCs99_4core3AnyNtCs99_4core4SendEL_Ahj4_PhE _ZN3pot3lid4shut17h0123456789abcdefE; do
		name=$(c++filt --no-verbose $mangled)
		[[ $name == *pot::* ]]
		edited "s/ last_function / $mangled /; s/ f vmlinux func code/ $mangled vmlinux func elf/"
		frames=("$name+0x4/0x24" "$name+0x8/0x1c0" "$name+0x8/0x1c0 [last]" "$name+12 [last]")
		expected="0x0000000000001024 $name+0x4/0x24 vmlinux
0x000003ff80100048 $name+0x8/0x1c0 last
0x000003ff80100048 $name+0x8/0x1c0 last
0x000003ff8010004c $name+0xc/0x1c0 last"
		equal "$(kmapx lookup -C --from edited "${frames[@]}")" "$expected"
		equal "$(echo "${frames[*]}" | kmapx lookup -C --from edited)" "$expected"
		equal "$(echo "$name 0x1024" | kmapx lookup -C --from edited | wc -l)" 3
		refused "no symbol matches" kmapx lookup -C --from edited "$name+0x8/0x1c0 [middle]"
		refused "no symbol matches" kmapx lookup --from edited "$name+0x4/0x24"
	done
}

@test "colour is for a terminal" {
	for command in "lookup jiffies" symbols; do
		# shellcheck disable=SC2086 # a command and its argument
		run -0 kmapx $command --from "$SMALL"
		contains "$output" gap
		[[ $output != *$'\033'* ]]
	done
	contains "$(TERM=xterm NO_COLOR='' script -qec "kmapx lookup --from $SMALL jiffies" /dev/null)" $'\033[33mgap'
	contains "$(kmapx symbols --color always --from "$SMALL")" $'\033[33m'
}

@test "breakpoint keeps to the variable's size and the machine's limits" {
	edited 's/arch=s390x/arch=x86_64/'
	equal "$(kmapx breakpoint --from edited -l 8 jiffies)" mem:0x4000/8:w
	equal "$(kmapx breakpoint --from edited --offset 0x10 --access rw table)" mem:0x3ff80005010/8:rw
	refused "only a gap" kmapx breakpoint --from edited jiffies
	refused "per-CPU" kmapx breakpoint --from edited counter
	refused "not a variable" kmapx breakpoint --from edited f
	refused "several symbols" kmapx breakpoint --from edited twin
	refused "up to 8 bytes, not 24" kmapx breakpoint --from edited table
	refused "not aligned" kmapx breakpoint --from edited --offset 2 -l 4 table
	refused "past the end" kmapx breakpoint --from edited --offset 24 -l 1 table
	refused "no hardware breakpoints" kmapx breakpoint --from "$SMALL" table
}

@test "JSON lists the aliases of a name too" {
	equal "$(kmapx lookup -J --from "$SMALL" jiffies | jq -c '.answers[0].aliases')" '["jiffies_64"]'
}

@test "breakpoint refuses 32-bit ARM, and says that arm64 needs -a" {
	edited 's/arch=s390x/arch=armv7l/'
	refused "no kernel address" kmapx breakpoint --from edited -l 4 table
	edited 's/arch=s390x/arch=aarch64/'
	run -0 --separate-stderr kmapx breakpoint --from edited --offset 2 -l 4 --access r table
	equal "$output" mem:0x3ff80005002/4:r
	# shellcheck disable=SC2154 # run sets it
	contains "$stderr" "needs 'perf record -a'"
	refused "not aligned" kmapx breakpoint --from edited --offset 6 -l 4 table
}

@test "breakpoint takes a glob whole, also if it starts with another variable's name" {
	edited 's/arch=s390x/arch=x86_64/; s/ array / table.3 /'
	equal "$(kmapx breakpoint --from edited -l 1 table)" mem:0x3ff80005000/1:w
	for glob in table.3 'table.*' 'table.?' 'table.[0-9]' 'table.[3]' 'table[.]3'; do
		equal "$(kmapx breakpoint --from edited -l 1 "$glob")" mem:0x3ff80010000/1:w
	done
}

@test "breakpoint refuses a glob that matches several variables" {
	edited 's/arch=s390x/arch=x86_64/; s/ array / table_too /'
	refused "several symbols" kmapx breakpoint --from edited -l 8 'table*'
}
