# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the bats files about KVM's own code on arm64, which lies inside the core's text.

kallsyms_address() {
	awk -v name="$1" '$3 == name { print "0x" $1; exit }' kallsyms
}

# functions inside|outside: the core's rows of that kind, by where the hypervisor's code is.
functions() {
	table symbols symbols |
		bigawk -v side="$1" -v start="$(kallsyms_address __hyp_idmap_text_start)" -v end="$(kallsyms_address __hyp_text_end)" \
			'$5 == "vmlinux" && $6 == "func" && (num($1) >= num(start) && num($1) < num(end)) == (side == "inside")'
}

# code ELF FIRST-SYMBOL LAST-SYMBOL: the file's bytes from the one to the other.
code() {
	local start offset
	read -r start offset < <(readelf -SW "$1" | sed -n 's/.* \.text  *PROGBITS *\(\S*\) \(\S*\) .*/0x\1 0x\2/p')
	dd if="$1" iflag=skip_bytes,count_bytes bs=1M status=none \
		skip=$((offset + $(kallsyms_address "$2") - start)) count=$(($(kallsyms_address "$3") - $(kallsyms_address "$2")))
}

# hypervisor_bytes ELF: how many of them are not zero.
hypervisor_bytes() {
	code "$1" __hyp_idmap_text_start __hyp_text_end >"$BATS_TEST_TMPDIR/hypervisor"
	[[ -s $BATS_TEST_TMPDIR/hypervisor ]] && tr -d '\0' <"$BATS_TEST_TMPDIR/hypervisor" | wc -c
}
