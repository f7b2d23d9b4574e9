# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the bats files that judge what a guest brought back. KERNEL names the guest.

# shellcheck source=tests/common.bash
. "${BASH_SOURCE[0]%/*}/../common.bash"
# shellcheck source=tests/vm/lib/rig.sh
. "$TOP/tests/vm/lib/rig.sh"

kernel_select "${KERNEL:?name a kernel from tests/vm/kernels}"

# Scripts that take turns in one guest, in this order. Those that change the kernel for
# good come last. The racing guest's CPUs run at once, each on a thread of its own, and
# it has mitigations=off.
declare -gA SHARED=(
	[calm]="access index sizes tables events lockdown"
	[racing]="snapshot fresh lifecycle private"
)

# boot NAME[.VARIANT] [FILE...]: runs guest/NAME.sh, once however many files ask,
# and sets OUT.
boot() {
	local guest
	export OUT=$BUILD/out/$1
	[[ -e $BATS_SUITE_TMPDIR/booted-$1 ]] && return
	for guest in "${!SHARED[@]}"; do
		[[ " ${SHARED[$guest]} " != *" $1 "* ]] || {
			boot_shared "$guest" "$1"
			return
		}
	done
	rm -rf "$OUT"
	"$VM/rig" run "$KERNEL" "$VM/guest/${1%.*}.sh" "$OUT" "${@:2}"
	touch "$BATS_SUITE_TMPDIR/booted-$1"
}

# boot_shared GUEST NAME: runs NAME, and with it those of the guest's scripts that the
# files in TEST_FILES boot. If that fails, each of the others gets a guest to itself.
boot_shared() {
	local out=$BUILD/out/$1 part parts=() scripts=() files=()
	[[ -e $BATS_SUITE_TMPDIR/tried-$1 ]] || read -ra files <<<"${TEST_FILES-}"
	touch "$BATS_SUITE_TMPDIR/tried-$1"
	for part in ${SHARED[$1]}; do
		if [[ $part == "$2" ]] || grep -qx "\s*boot $part" "${files[@]}" /dev/null; then
			parts+=("$part")
			scripts+=("$VM/guest/$part.sh")
		fi
	done
	rm -rf "$out" "${parts[@]/#/$BUILD/out/}"
	(
		IFS=,
		export GUEST_CMDLINE="PARTS=${parts[*]}"
		[[ $1 != racing ]] || export GUEST_THREADS=multi GUEST_CMDLINE+=" mitigations=off"
		"$VM/rig" run "$KERNEL" "$VM/guest/shared.sh" "$out" "${scripts[@]}"
	)
	for part in "${parts[@]}"; do
		mv "$out/$part" "$BUILD/out"
		touch "$BATS_SUITE_TMPDIR/booted-$part"
	done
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

# has_config NAME: whether the kernel was built with CONFIG_NAME=y. Tests skip on a "no",
# so a config that is missing ends the test instead.
has_config() {
	local config
	config=$(tools_root "$SUITE")/usr/src/linux-headers-$(<"$KERNEL_DIR/release")/.config
	[[ -r $config ]] || die "can't read the kernel's config, $config"
	grep -qx "CONFIG_$1=y" "$config"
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

# The next three are for a guest that has run "save_system system".
loaded() {
	cut -d ' ' -f 1 system/proc/modules
}

# sysfs_sections MODULE: "name address".
sysfs_sections() {
	(cd "system/sys/module/$1/sections" && grep -r . | tr : ' ')
}

# live_sections MODULE: "index name address size flags" of what outlasts init.
# The loader makes code of the sections for stubs, which lld does not mark so.
live_sections() {
	elf_sections "$(ko "$1")" | awk -v freed="$(frees_init && echo 1)" 'NR == FNR { at[$1] = $2; next }
		$2 == ".plt" || $2 == ".text.ftrace_trampoline" { $4 = "AX" }
		$2 in at && $4 ~ /A/ && !(freed && $2 ~ /^\.init/) { print $1, $2, at[$2], $3, $4 }' <(sysfs_sections "$1") -
}

# gave_back SNAPSHOT BEFORE AFTER [KIB]: the kernel's count of its memory fell by at least the
# core's rows, less KIB.
gave_back() {
	local rows
	rows=$(table symbols "$1" | awk '$5 == "vmlinux"' | wc -c)
	echo "$(<"kib.$2") KiB, then $(<"kib.$3") KiB, with $rows bytes of rows"
	((($(<"kib.$2") - $(<"kib.$3") + ${4:-0}) * 1024 >= rows))
}
