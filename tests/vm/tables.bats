#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The module's tables, against /proc, sysfs and readelf.

load guest

setup_file() {
	boot tables
}

# fixture NAME: "size kind basis".
fixture() {
	NAME=$1 awk '$4 == ENVIRON["NAME"] && $5 == "kxt_fixture" { print $2, $6, $7 }' symbols
}

kernel_headers() {
	if from_source; then
		echo "$CACHE/source/$KERNEL/source"
	else
		echo "$(tools_root "$SUITE")/usr/src/linux-headers-${RELEASE%-"$FLAVOUR"}-common"
	fi
}

# kallsyms cuts names at this length, and so does an older kernel's own copy of them.
longest_name() {
	awk '$2 == "KSYM_NAME_LEN" { print $3 - 1 }' "$(kernel_headers)/include/linux/kallsyms.h"
}

@test "at least 15 stock modules are loaded" {
	(($(loaded | grep -cv -e ^kxt_ -e ^kmapx) >= 15))
}

# The outside truth is in "the symbols are kallsyms's".
@test "against itself: the snapshot is the four tables, in debugfs and in /proc, all of mode 0400" {
	cat modules regions sections symbols | cmp - snapshot
	cmp snapshot snapshot.proc
	equal "$(cut -d ' ' -f 1 modes | sort -u)" 400
}

@test "each title counts its rows and names this kernel and boot" {
	for name in modules regions sections symbols; do
		equal "$(title rows $name)" "$(table $name $name | wc -l)"
	done
	equal "$(title release modules)" "$RELEASE"
	equal "$(title boot_id modules)" "$(<system/proc/sys/kernel/random/boot_id)"
	equal "$(title kallsyms_all modules)" "$(has_config KALLSYMS_ALL && echo 1 || echo 0)"
	[[ $(title build_id modules) =~ ^[0-9a-f]{40}$ ]]
	contains "$(od -An -v -tx1 system/sys/kernel/notes | tr -d ' \n')" "474e5500$(title build_id modules)"
}

# bats test_tags=amd64
@test "the title numbers ORC's registers as the kernel's header does" {
	has_config UNWINDER_ORC || skip "the kernel has no ORC"
	equal "$(title orc modules | cut -c 1-22)" "$(awk '$1 == "#define" { number[$2] = $3 }
		END {
			count = split("UNDEFINED PREV_SP AX DX DI BP SP R10 R13 BP_INDIRECT SP_INDIRECT", names)
			for (i = 1; i <= count; i++)
				printf "%02x", number["ORC_REG_" names[i]]
		}' "$(kernel_headers)/arch/x86/include/asm/orc_types.h")"
}

@test "base, .text, core size and build-id equal /proc/modules, sysfs and the .ko" {
	while read -r name _ _ _ _ base _; do
		dir=system/sys/module/$name
		live_sections "$name" | grep X >/dev/null || base=-
		printf '%s %s %s %#x live %s\n' "$name" "$base" "$(cat "$dir/sections/.text" 2>/dev/null || echo -)" \
			"$(<"$dir/coresize")" "$(build_id "$(ko "$name")")"
	done <system/proc/modules >"$BATS_TEST_TMPDIR/expected"
	same "$BATS_TEST_TMPDIR/expected" <(table modules modules | cut -d ' ' -f 1-3,5,6,8)
	equal "$(table modules modules | cut -d ' ' -f 7 | sort -u | wc -l)" "$(loaded | wc -l)"
}

@test "a module's text holds all its code sections and none of its data" {
	for name in $(loaded); do
		live_sections "$name" | bigawk -v name="$name" '
			NR == FNR { if ($1 == name && $2 != "percpu") { kind[++n] = $2; from[n] = num($3); to[n] = from[n] + num($4) }; next }
			{
				found = "no region"
				for (i = 1; i <= n; i++)
					if (num($3) >= from[i] && num($3) + num($4) <= to[i])
						found = kind[i]
				if (found == "no region" || ($5 ~ /X/) != (found == "text"))
					complain(name " " $2 " with flags " $5 " lies in " found)
			}
			END { verdict(FNR) }' regions -
	done
}

# The outside truth is in "base, .text, core size and build-id equal".
@test "against itself: text_start + text_size is the end of the text region, and the regions add up to core_size" {
	bigawk '/^#/ { next }
		NR == FNR { if ($2 == "text") end[$1] = num($3) + num($4); if ($2 ~ /^(text|rodata|ro_after_init|data)$/) sum[$1] += num($4); next }
		$3 != "-" && num($3) + num($4) != end[$1] || num($5) != sum[$1] { complain($0) }
		END { verdict(FNR) }' regions modules
}

@test "regions are sorted and disjoint" {
	table regions regions | bigawk '$2 == "percpu" { next }
		num($3) < end || !num($4) { complain($0) }
		{ end = num($3) + num($4) }
		END { verdict(NR) }'
}

@test "the sections are sysfs's, less the freed ones, and no smaller than the .ko's" {
	for name in $(loaded); do
		live_sections "$name" | bigawk -v name="$name" '
			NR == FNR { if ($1 == name && $5 == "gap") size[$2 " " $3] = num($4); next }
			!(($2 " " $3) in size) || size[$2 " " $3] < num($4) { complain(name " " $0) }
			{ delete size[$2 " " $3] }
			END { for (left in size) complain(name " has no " left); verdict(FNR) }' sections -
	done
}

@test "the symbols are kallsyms's: same address, letter, name and owner" {
	same <(sed -E '/\t\[(bpf|__builtin__.*)\]$/d; /\t/!s/$/\t[vmlinux]/; s/\t\[(.*)\]$/ \1/' system/proc/kallsyms) \
		<(table symbols symbols | bigawk -v longest="$(longest_name)" '$6 != "stub" { print substr($1, 3), $3, substr(unescape($4), 1, longest), $5 }')
}

@test "every module function and object has readelf's address, size and kind" {
	longest=$(longest_name)
	for name in $(loaded); do
		elf_symbols "$(ko "$name")" | bigawk -v name="$name" -v all="$(title kallsyms_all modules)" -v longest="$longest" '
			NR == FNR { if (all || $5 ~ /X/) at[$1] = num($3); next }
			$4 in at && $3 ~ /FUNC|OBJECT/ {
				print hex(at[$4] + num($1)), $2, substr(rest(5), 1, longest), name, $5 ~ /^__(pfx|cfi)_/ ? "prefix" : tolower($3), "elf"
			}' <(live_sections "$name") -
	done | sort >"$BATS_TEST_TMPDIR/expected"
	least=4000
	! from_source || least=1000
	(($(wc -l <"$BATS_TEST_TMPDIR/expected") > least))
	table symbols symbols | bigawk -v longest="$longest" '
		$5 != "vmlinux" { print hex(num($1)), $2, substr(unescape($4), 1, longest), $5, $6, $7 }' | sort |
		comm -23 "$BATS_TEST_TMPDIR/expected" - >"$BATS_TEST_TMPDIR/missing"
	equal "$(head "$BATS_TEST_TMPDIR/missing")" ""
}

@test "symbols are sorted, lie in a region of their kind and never cross its end" {
	bigawk '/^#/ { next }
		NR == FNR { if ($2 != "percpu") { n = ++count[$1]; code[$1, n] = $2 == "text"; from[$1, n] = num($3); to[$1, n] = num($3) + num($4) }; next }
		{ at = num($1) }
		$5 == owner && at < last { complain("out of order: " $0) }
		$5 != owner { n = 1 }
		{ owner = $5; last = at }
		($6 == "marker") && ($2 != "0x0" || $7 != "none") { complain("a marker with a size: " $0) }
		$6 ~ /func|object|stub|prefix/ && $2 != "0x0" {
			while (n < count[owner] && at >= to[owner, n])
				n++
			if (at < from[owner, n] || at + num($2) > to[owner, n] || code[owner, n] != ($6 != "object"))
				complain($0)
		}
		END { verdict(FNR) }' regions symbols
}

@test "the core's text covers every function from the first to _etext" {
	read -r _ _ start size < <(grep '^vmlinux text ' regions)
	equal "$(printf '%016x' $((start + size)))" "$(awk '$3 == "_etext" { print $1 }' system/proc/kallsyms)"
	bigawk -v start="$start" '$3 ~ /^_s?text$/ { seen++; if (num($1) < num(start)) complain($0) }
		END { verdict(seen) }' system/proc/kallsyms
}

kind() {
	awk -v name="$1" '$4 == name && $5 == "vmlinux" { print $6 }' symbols
}

@test "well-known core functions and marks have the right kind" {
	equal "$(kind schedule) $(kind __start_tty) $(kind _etext) $(kind __sched_text_start) $(kind start_kernel)" \
		"func func marker marker freed"
}

@test "so do well-known variables" {
	has_config KALLSYMS_ALL || skip "the kernel lists no variables"
	equal "$(kind jiffies) $(kind init_task) $(kind linux_banner) $(kind runqueues) $(kind __per_cpu_end)" \
		"object object object percpu marker"
}

@test "a module with no code, and one with no .text, have regions and no false start" {
	# Where the loader gives every module a section of stubs, it has a base.
	[[ $ARCH =~ amd64|s390x|riscv64 ]] && base=- || base='0x[0-9a-f]*'
	grep -q "^kxt_nocode $base - - 0x" modules
	[[ $(grep '^kxt_notext ' modules) == "kxt_notext 0x"*" - - 0x"* ]]
	grep -q '^kxt_nocode rodata ' regions
	grep -q '^kxt_notext text ' regions
}

@test "the fixture's data: per-CPU, a label and 128 KiB, or none where the kernel keeps no data symbols" {
	if ! has_config KALLSYMS_ALL; then
		equal "$(fixture kxt_array)" ""
		return
	fi
	equal "$(fixture kxt_percpu)" "0x28 percpu elf"
	equal "$(fixture kxt_array)" "0x20000 object elf"
	equal "$(fixture kxt_label)" "0x0 marker none"
	equal "$(fixture kxt_labelled)" "0x5 object elf"
}

@test "the fixture's awkward name is escaped" {
	has_config KALLSYMS_ALL || skip "the kernel lists no variables"
	[[ $ARCH != riscv64 ]] || grep -aq 'kxt odd name' "$(ko kxt_fixture)" || skip "the toolchain left it out"
	equal "$(fixture '\043kxt\040odd\040name')" "0x1 object elf"
}

@test "the fixture's code: long, duplicate, cold and init names" {
	equal "$(awk '$4 ~ /^kxt_long_/ && $6 != "stub" { print length($4) }' symbols | sort -n | xargs)" \
		"$(for length in 127 128 255 256 511; do echo $((length < $(longest_name) ? length : $(longest_name))); done | xargs)"
	equal "$(awk '$4 == "kxt_duplicate" { print $5 }' symbols | sort | xargs)" "kxt_fixture kxt_fixture kxt_twin"
	contains "$(fixture kxt_cold)" " func elf"
	! frees_init || equal "$(fixture kxt_fixture_init)" ""
}

# bats test_tags=s390x
@test "s390: the GOT and the PLT fill the space before .text, and trampolines are listed" {
	read -r _ base text _ < <(grep '^qeth ' modules)
	read -r _ _ got got_size _ < <(grep '^qeth .got .* kernel$' sections)
	read -r _ _ plt plt_size _ < <(grep '^qeth .plt .* kernel$' sections)
	((got == base && plt == got + got_size && text >= plt + plt_size && text - plt - plt_size < 16))
	grep -q '^qeth trampolines ' regions
}

# bats test_tags=s390x
@test "s390: qeth has a slot for each PLT relocation's target, under one of its names" {
	readelf -rW "$(ko qeth)" | awk '$3 ~ /^R_390_PLT/ { print $5 }' | sort -u >"$BATS_TEST_TMPDIR/targets"
	equal "$(grep -c ' qeth stub kernel$' symbols)" "$(wc -l <"$BATS_TEST_TMPDIR/targets")"
	bigawk 'FILENAME ~ /kallsyms/ { at[$3][$1] = 1; next }
		FILENAME == "symbols" {
			if ($5 == "qeth" && $6 == "stub" && $2 == "0x16" && sub(/@plt$/, "", $4) && $4 in at)
				for (address in at[$4])
					slot[address] = 1
			next
		}
		$1 in at {
			checked++
			for (address in at[$1])
				if (address in slot)
					next
			complain("no slot for " $1)
		}
		END { verdict(checked > 100) }' system/proc/kallsyms symbols "$BATS_TEST_TMPDIR/targets"
}

@test "the module imports nothing that looks a function up" {
	imports=$(readelf -sW "$(ko kmapx)" | awk '$7 == "UND" { print $8 }')
	contains "$imports" seq_read_iter
	run -1 grep -E 'kprobe|kallsyms_lookup|kallsyms_on_each|symbol_get|ftrace_set' <<<"$imports"
}

# bats test_tags=arm64,ppc64el,riscv64
@test "each stub of the twelve smallest modules is named after something that the .ko calls" {
	: >"$BATS_TEST_TMPDIR/called"
	sort -nk 2 system/proc/modules | sed -n 1,12p | while read -r name _; do
		readelf -rW "$(ko "$name")" | awk -v name="$name" 'NF >= 5 && $5 !~ /^[.]L/ { print name, $5 }' >>"$BATS_TEST_TMPDIR/called"
	done
	# Modules within a branch's reach of the core need no slots, and have only ftrace's stubs.
	# arm64's KASLR at times puts them there, and riscv64 does so as a rule.
	[[ $ARCH != riscv64 ]] || grep -q ' stub ' symbols || skip "its modules reach the core without stubs"
	least=11
	! is_near_core kxt_twin regions || least=1
	bigawk -v least=$least 'FILENAME ~ /kallsyms/ { at[$3][$1] = 1; next }
		FILENAME ~ /called/ { small[$1] = 1; if ($2 in at) for (address in at[$2]) called[$1, address] = 1; next }
		$6 == "stub" && $5 in small && sub(/@plt$/, "", $4) {
			if ($4 ~ /^ftrace_(regs_)?caller$/) {
				checked += least == 1
				next
			}
			checked++
			if ($4 in at)
				for (address in at[$4])
					if (($5, address) in called)
						next
			complain($0)
		}
		END { verdict(checked >= least) }' system/proc/kallsyms "$BATS_TEST_TMPDIR/called" symbols
}

# bats test_tags=ppc64el
@test "the pages are 64 KiB" {
	equal "$(title page_size modules)" 0x10000
}

# As a FineIBT kernel loads a module, it erases the type hash in the 16 bytes before each
# function in .ibt_endbr_seal, and doesn't ask whether there is one.
# bats test_tags=amd64-6_12-cachyos
@test "sealing a function of kmapx or of a fixture overwrites no other's code" {
	for file in "$BUILD"/{kmod,fixtures}/*.ko; do
		objdump -t "$file" | awk -v file="${file##*/}" '/ F / && $NF !~ /^__(pfx|cfi)_/ { print "function", file $4, $1, $5 }'
		readelf -rW "$file" | awk -v file="${file##*/}" '/^Relocation/ { on = /ibt_endbr_seal/ } on && /R_X86/ { print "sealed", file $5, $7 }'
	done | bigawk '$1 == "function" { end[$2][num($3)] = num($3) + num($4); next }
		{
			checked++
			free = 0
			for (start in end[$2])
				if (start + 0 < num($3) && end[$2][start] > free)
					free = end[$2][start]
			if (num($3) - free < 16)
				complain($0)
		}
		END { verdict(checked > 1000) }'
}
