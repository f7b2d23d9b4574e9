# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Holds --lines to binutils' addr2line. A "place" is a row "ADDRESS FILE SECTION OFFSET": an address
# of the kernel's, and where that byte is in a debug file. For a vmlinux, SECTION is "-", and OFFSET
# is the file's own address.

# use_new_addr2line ARCH: sets ADDR2LINE. Needs the rig. With gcc's DWARF 5, binutils 2.40 names a
# unit's own file in place of the first one that it includes.
use_new_addr2line() {
	tools_compiler trixie "$1"
	root_command "$(tools_root trixie)" "/usr/bin/$(arch_triplet "$1")-addr2line"
	ADDR2LINE=("${COMMAND[@]}")
}

# addr2line_says PLACES: "ADDRESS at FILE:LINE in FUNCTION, inlined at ..." for each.
addr2line_says() {
	local file section options
	cut -d ' ' -f 2,3 "$1" | sort -u | while read -r file section; do
		options=(-aif -e "$file")
		[[ $section == - ]] || options+=(-j "$section")
		grep -F " $file $section " "$1" >"$1.part"
		cut -d ' ' -f 4 "$1.part" | "${ADDR2LINE[@]-addr2line}" "${options[@]}" | awk '
			NR == FNR { address[NR] = $1; next }
			/^0x/ { printf "%s%s", (count ? "\n" : ""), address[++count]; inner = ""; next }
			{
				name = $0
				getline
				# Without a line, it gives "??" or the name of a file from the symbol table.
				if ($1 !~ /\//)
					next
				sub(/:[0?]$/, "", $1)
				printf "%s at %s", (inner == "" ? "" : " in " inner ", inlined"), $1
				inner = name
			}
			END { print "" }' "$1.part" -
	done
}

# same_lines EXPECTED ACTUAL: both have rows as addr2line_says prints them, in any order. A path of
# kmapx's may lack the folders that lead to the source.
same_lines() {
	# shellcheck disable=SC2016 # for awk
	bigawk 'function fits(theirs, ours) {
			while (sub(/\/\.?\//, "/", theirs) || sub(/\/[^\/.][^\/]*\/\.\.\//, "/", theirs))
				continue
			return theirs == ours || substr(theirs, length(theirs) - length(ours)) == "/" ours
		}
		NR == FNR { expected[hex(num($1))] = $0; next }
		{
			address = hex(num($1))
			is_same = split(expected[address], word) == NF
			for (i = 2; i <= NF; i++)
				is_same = is_same && fits(word[i], $i)
			if (!is_same)
				complain("got:      " $0 "\nexpected: " expected[address])
			answered[address]
		}
		END {
			for (address in expected)
				if (!(address in answered))
					complain("no answer for " address)
			verdict(NR > FNR)
		}' "$1" "$2"
}

# lookup_says PLACES OPTION...
lookup_says() {
	cut -d ' ' -f 1 "$1" | kmapx lookup --lines "${@:2}" | awk '{ at = index($0, " at "); print $1 (at ? substr($0, at) : "") }'
}

# decode_says PLACES OPTION...: each place is the last byte of a call, and the text has the return address.
# Where that is also the start of the next function, the caller's note comes first.
decode_says() {
	# shellcheck disable=SC2016 # for awk
	bigawk '{ printf " [<%016x>]\n", num($1) + 1 }' "$1" | kmapx decode --lines --offset 0 "${@:2}" |
		sed 's/ or .*//; s/)$//' | awk '{ at = index($0, " at "); print (at ? substr($0, at) : "") }' |
		paste -d '' <(cut -d ' ' -f 1 "$1") -
}
