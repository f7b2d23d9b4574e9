# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the bats files that judge what a guest brought back. KERNEL names the guest.

# shellcheck source=tests/common.bash
. "${BASH_SOURCE[0]%/*}/../common.bash"
# shellcheck source=tests/vm/lib/rig.sh
. "$TOP/tests/vm/lib/rig.sh"

kernel_select "${KERNEL:?name a kernel from tests/vm/kernels}"

# boot NAME[.VARIANT] [FILE...]: runs guest/NAME.sh, once however many files ask,
# and sets OUT.
boot() {
	export OUT=$BUILD/out/$1
	[[ -e $BATS_SUITE_TMPDIR/booted-$1 ]] && return
	rm -rf "$OUT"
	"$VM/rig" run "$KERNEL" "$VM/guest/${1%.*}.sh" "$OUT" "${@:2}"
	touch "$BATS_SUITE_TMPDIR/booted-$1"
}

setup() {
	cd "$OUT" || return
	RELEASE=$(<"$KERNEL_DIR/release")
}

# dkms_install [TARGET...]: see tests/vm/dkms-install. Its OUT is $BUILD/dkms.
dkms_install() {
	kernel_fetch
	tools_install "$SUITE" dkms git mount util-linux xz-utils
	# Only Debian's own headers name their compiler with its version.
	[[ $FLAVOUR != gcc ]] || tools_install "$SUITE" gcc
	rm -rf "$BUILD/dkms"
	mkdir -p "$BUILD/dkms"
	tools_run "$SUITE" env APPEND_TO_MAIN="${APPEND_TO_MAIN-}" \
		"$VM/dkms-install" "$TOP" "$RELEASE" "$(arch_triplet "$ARCH")-" "$BUILD/dkms" "$@"
}

# has_config NAME: whether the kernel was built with CONFIG_NAME=y.
has_config() {
	grep -qx "CONFIG_$1=y" "$(tools_root "$SUITE")/usr/src/linux-headers-$RELEASE/.config"
}

# ppc64's loader puts init sections in a module's core, and never frees them.
frees_init() {
	[[ $ARCH != ppc64el ]]
}

# ko NAME: the path of that module's file, uncompressed.
ko() {
	local path copy=$BATS_SUITE_TMPDIR/ko/$1.ko
	if [[ ! -e $copy ]]; then
		path=$(find "$BUILD"/{kmod,fixtures} "$KERNEL_DIR/usr/lib/modules" \
			-name "${1//_/[-_]}.ko" -o -name "${1//_/[-_]}.ko.xz")
		mkdir -p "${copy%/*}"
		xz -dcf "$path" >"$copy"
	fi
	echo "$copy"
}

# elf_sections FILE: "index name size flags".
elf_sections() {
	readelf -SW "$1" | sed -n 's/^ *\[ *\([0-9]*\)\]/\1/p' |
		awk '$1 { print $1, $2, "0x" $6, NF == 11 ? $8 : "-" }'
}

# succeeded NAME, failed NAME TEXT...: judge an "attempt" of guest/lib.sh.
succeeded() {
	cat "$1.err"
	equal "$(<"$1.status")" 0
}

failed() {
	local part
	equal "$(<"$1.status") $(wc -c <"$1.out")" "1 0"
	for part in "${@:2}"; do
		contains "$(<"$1.err")" "$part"
	done
}

# ko_functions NAME: "START SIZE NAME" for each function, from "SECTION ADDRESS" lines.
ko_functions() {
	local file
	file=$(ko "$1")
	bigawk 'FILENAME == "-" { address[$1] = num($2); next }
		FILENAME == ARGV[2] { if ($2 in address) base[$1] = address[$2]; next }
		$3 == "FUNC" && num($2) && $4 in base { print hex(base[$4] + num($1)), $2, $5 }' \
		- <(elf_sections "$file") <(elf_symbols "$file")
}
