#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What kmapx-elf and kmapx-perf mmap make of the guest's tables, read by stock tools.

load guest

setup_file() {
	boot tables
	cd "$OUT" || return
	kmapx-elf --symbols-only --no-refine --from snapshot >vmlinux.syms
	kmapx-perf mmap --from snapshot >mmap.data
	kmapx-perf mmap --from snapshot --mmap2 -o mmap2.data
	kmapx-perf mmap --from snapshot --text >mmap.text
	kmapx-perf mmap --from snapshot --mmap2 --text >mmap2.text
}

@test "eu-elflint passes vmlinux.syms, which has the kernel's build-id" {
	eu-elflint --gnu-ld -d vmlinux.syms
	contains "$(readelf -n vmlinux.syms)" "Build ID: $(title build_id modules)"
}

@test "vmlinux.syms has every sized symbol, and nothing freed" {
	same <(table symbols symbols | bigawk '$2 != "0x0" && $6 != "freed" && $4 != "_GLOBAL_OFFSET_TABLE_" { print hex(num($1)), $2, unescape($4) }') \
		<(elf_symbols vmlinux.syms | bigawk '$2 != "0x0" { print $1, $2, rest(5) }')
}

@test "gdb names core and module addresses as kallsyms does" {
	# Every 25th function that has no alias, and all of the fixture's.
	awk 'NR == FNR { count[$1]++; next }
		$6 == "func" && count[$1] == 1 && $2 !~ /^0x[012]$/ && (FNR % 25 == 0 || $5 == "kxt_fixture") { wanted[substr($1, 3)] = 1 }
		END { while ((getline <"system/proc/kallsyms") > 0) if ($1 in wanted && $3 !~ /^_R|^_ZN/) print "0x" $1 "+2", $3 " + 2" }' \
		symbols symbols >"$BATS_TEST_TMPDIR/cases"
	mapfile -t addresses < <(cut -d ' ' -f 1 "$BATS_TEST_TMPDIR/cases")
	((${#addresses[@]} > 500))
	diff <(cut -d ' ' -f 2- "$BATS_TEST_TMPDIR/cases") <(gdb_symbols vmlinux.syms "${addresses[@]}") | sed -n 1,20p
}

@test "gdb leaves a module's padding, a hole and NULL unnamed" {
	read -r _ _ start size < <(grep '^kxt_twin text ' regions)
	read -r _ _ last last_size < <(tail -n 1 regions)
	equal "$(gdb_symbols vmlinux.syms "$start+$size-1" "$last+$last_size+0x100000" 0 | xargs)" "none none none"
}

@test "stock perf reads back every record as --text prints it" {
	same_mmaps mmap.text mmap.data
	same_mmaps mmap2.text mmap2.data
}

# The kernel gives a module's code whole pages. A section that the loader fills has no size in the .ko.
@test "a module's record runs from sysfs's .text to the end of its last code section's page" {
	page=4096
	! has_config '[A-Z0-9]*_16K_PAGES' || page=16384
	! has_config '[A-Z0-9]*_64K_PAGES' || page=65536
	for name in $(loaded); do
		live_sections "$name" | sed "s/^/$name /"
	done | bigawk -v page=$page 'FILENAME == "-" {
			at = num($4)
			if ($6 !~ /X/) { if (num($5)) data[at]; next }
			if ($3 == ".text") text[$1] = at
			is_filled = $3 ~ /^\.(plt|stubs|text\.ftrace_trampoline)$/
			if (at + num($5) > end[$1] || (is_filled && at == end[$1])) { end[$1] = at + num($5); is_open[$1] = is_filled }
			next
		}
		{
			from = num($1); to = from + num($2); seen[$3]
			if (($3 in text && from != text[$3]) || to < end[$3] || (!is_open[$3] && to - end[$3] >= page) || (to != end[$3] && to % page))
				complain($0 ": its code ends at " hex(end[$3]))
			for (at in data)
				if (at + 0 >= from && at + 0 < to)
					complain($0 " holds data at " hex(at + 0))
		}
		END { for (name in end) if (!(name in seen)) complain(name " has no record"); verdict(FNR > 15) }' - \
		<(perf_mmaps mmap.data | sed -nE 's|.*\[(0x.*)\((.*)\) @ 0\]: x /.*/(.*)\.ko.*|\1 \2 \3|p' | tr - _)
}

@test "the kernel's record covers its text, and no two records overlap" {
	read -r _ _ start size < <(grep '^vmlinux text ' regions)
	contains "$(head -n 1 mmap.text)" "$(printf '[%#x(%#x) @ ' "$start" "$size")"
	perf_mmaps mmap.data | sed -E 's/[^[]*\[([^(]*)\(([^)]*)\).*/\1 \2/' | bigawk '{ printf "%016x %s\n", num($1), $2 }' | sort |
		bigawk 'num($1) < end { complain($0) } { end = num($1) + num($2) } END { verdict(NR) }'
}
