#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# --lines, against addr2line on Debian's debug files. Where each byte lies comes from kallsyms and sysfs.

load guest
load ../srclines

MODULES=(xfs nf_conntrack nf_tables overlay)

# fetch_modules FOLDER: their debug files, as in an installed folder of modules.
fetch_modules() (
	local dir
	dir=$(download_dir)
	trap 'rm -rf "$dir"' EXIT
	cd "$dir" || exit
	debug_download_package
	mkdir "$1"
	printf '*/%s.ko\n' "${MODULES[@]}" >wanted
	dpkg-deb --fsys-tarfile ./*.deb | tar -x -C "$1" --transform 's|.*/||' --wildcards -T wanted
	: >"$1/modules.order"
	ln -s "../../${VMLINUX##*/}" "$1/vmlinux"
)

setup_file() {
	use_vmlinux
	DEBUG=$KERNEL_DIR/modules.debug/$(tr ' ' + <<<"${MODULES[*]}")
	export DEBUG
	cached "$DEBUG" fetch_modules
	boot tables
}

# pick COUNT: of rows "START SIZE FILE SECTION OFFSET", prints the places of that many bytes at random.
pick() {
	# shellcheck disable=SC2016 # for awk
	bigawk -v count="$1" '{ row[NR] = $0 }
		END {
			srand(1)
			while (NR && count--) {
				$0 = row[1 + int(rand() * NR)]
				i = int(rand() * num($2))
				print hex(num($1) + i), $3, $4, hex(num($5) + i)
			}
		}'
}

# functions FILE: "value size section" for each, but for the padding before them and static calls, which have no source.
functions() {
	elf_symbols "$1" | awk '$3 == "FUNC" && $2 != "0x0" && $5 !~ /^__(pfx|cfi|SCT)_/ { print $1, $2, $4 }'
}

core_places() {
	local linked text
	linked=$(nm "$VMLINUX" | awk '$3 == "_stext" { print $1 }')
	text=$(elf_sections "$VMLINUX" | awk '$2 == ".text" { print $1 }')
	# shellcheck disable=SC2016 # for awk
	functions "$VMLINUX" | bigawk -v linked="$linked" -v text="$text" -v file="$VMLINUX" '
		NR == FNR { if ($3 == "_stext") slide = num($1) - num(linked); next }
		$3 == text { print hex(num($1) + slide), $2, file, "-", $1 }' system/proc/kallsyms - | pick 1000
}

module_places() {
	local name
	for name in "${MODULES[@]}"; do
		# shellcheck disable=SC2016 # for awk
		functions "$DEBUG/$name.ko" | bigawk -v file="$DEBUG/$name.ko" '
			ARGIND == 1 { if ($1 !~ /^\.init/) address[$1] = num($2); next }
			ARGIND == 2 { name[$1] = $2; next }
			name[$3] in address { print hex(address[name[$3]] + num($1)), $2, file, name[$3], $1 }' \
			<(sysfs_sections "$name") <(elf_sections "$DEBUG/$name.ko") - | pick 250
	done
}

# have_right_lines PLACES: to lookup as they are, and to decode as the ends of calls.
have_right_lines() {
	local expected=$BATS_TEST_TMPDIR/expected command
	equal "$(wc -l <"$1")" 1000
	use_new_addr2line "$ARCH"
	addr2line_says "$1" >"$expected"
	(($(grep -c ' at ' "$expected") > 990 && $(grep -c 'inlined.*inlined' "$expected") > 50))
	for command in lookup decode; do
		"${command}_says" "$1" --from snapshot --vmlinux "$DEBUG/vmlinux" >"$BATS_TEST_TMPDIR/$command"
		same_lines "$expected" "$BATS_TEST_TMPDIR/$command"
	done
}

@test "1,000 frames in the core have addr2line's lines and inlined calls" {
	core_places >"$BATS_TEST_TMPDIR/places"
	have_right_lines "$BATS_TEST_TMPDIR/places"
}

@test "so have 1,000 in Debian's modules" {
	module_places >"$BATS_TEST_TMPDIR/places"
	have_right_lines "$BATS_TEST_TMPDIR/places"
}

@test "a copy of kallsyms takes the vmlinux without a build-id, and paths start at the top of the source" {
	[[ $(kmapx lookup --lines --from system/proc/kallsyms --vmlinux "$VMLINUX" vfs_read) == *' vmlinux at fs/read_write.c:'[1-9]* ]]
}
