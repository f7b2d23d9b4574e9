# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the bats files that hold what the walker reads from memory to the module's tables.

# comparable MODULE-TABLES TABLES: the rows of TABLES, less what docs/accuracy.md says may differ.
# LIVE=1 says that those are from /proc/kcore.
comparable() {
	# shellcheck disable=SC2016 # for awk
	bigawk -v live="${LIVE-}" -v names_twice="$([[ $KERNEL != *-5.10 ]] || echo 1)" 'function is_unread(address, name) {
			return name ~ /^__kvm_nvhe_/ || $6 == "func" && $5 == "vmlinux" && num(address) < marker["_text"] ||
				num(address) >= marker["__hyp_idmap_text_start"] && num(address) < marker["__hyp_text_end"]
		}
		$1 == "#" { if ($2 == "kmapx") table = $3; next }
		NR == FNR {
			if (table == "symbols" && $7 == "decl")
				declared[$1, $4] = 1
			if (table == "modules" && $6 == "loading")
				loading[$1] = 1
			if (table == "symbols" && $4 ~ /^(_text|__hyp_idmap_text_start|__hyp_text_end)$/)
				marker[$4] = num($1)
			next
		}
		{ owner = table == "symbols" ? $5 : $1 }
		table == "history" || owner == "kmapx" { next }
		table == "modules" { $7 = "-" }
		table == "regions" { NF = 4 }
		table == "symbols" && ($1, $4) in declared { $2 = $7 = "-" }
		table == "symbols" && live && is_unread($1, $4) { $2 = $7 = "-" }
		owner in loading && table == "modules" { $3 = $4 = $8 = "-" }
		owner in loading && (table == "sections" || table == "symbols" && $6 == "stub") { next }
		owner == "[__builtin__ftrace]" && table == "regions" { $4 = "-" }
		owner == "[__builtin__ftrace]" && table == "symbols" { $2 = $7 = "-" }
		owner == "[bpf]" && table == "symbols" && names_twice { $4 = "-" }
		{ print table, $0 }' "$1" "$2"
}

# same_tables MODULE-TABLES TABLES: they have the same rows in the same order, of the same boot.
same_tables() {
	local key
	for key in arch release endian bits page_size build_id kallsyms_all; do
		equal "$key=$(title $key "$2")" "$key=$(title $key "$1")"
	done
	(($(comparable "$1" "$1" | wc -l) > 20000))
	diff <(comparable "$1" "$1") <(comparable "$1" "$2") | sed -n 1,20p
}

# same_functions MODULE-TABLES TABLES: it has all of the core's. For a kernel without BTF.
same_functions() {
	table symbols "$1" | grep ' vmlinux func ' >functions
	same functions <(table symbols "$2" | grep -Fxf functions)
}
