# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the bats files that judge what a guest brought back. KERNEL names the guest.

# shellcheck source=tests/common.bash
. "${BASH_SOURCE[0]%/*}/../common.bash"
# shellcheck source=tests/vm/lib/rig.sh
. "$TOP/tests/vm/lib/rig.sh"

# shellcheck source=tests/vm/needs.bash
. "$VM/needs.bash"

kernel_select "${KERNEL:?name a kernel from tests/vm/kernels}"

# The files of this job, and a folder for what its guest brings back.
read -ra JOB_FILES <<<"${TEST_FILES:-$BATS_TEST_FILENAME}"
JOB_OUT=$BUILD/out/$(basename "${JOB_FILES[0]}" .bats)

# boot NAME[.VARIANT]: sets OUT to what guest/NAME.sh has brought back. The first call of a job boots
# the one guest that runs the scripts of all its files.
boot() {
	export OUT=$JOB_OUT/$1
	if [[ ! -e $BATS_SUITE_TMPDIR/booted ]]; then
		touch "$BATS_SUITE_TMPDIR/booted"
		rm -rf "$JOB_OUT"
		# shellcheck disable=SC2046 # a list of names
		boot_scripts $(sed -n 's/^\tboot //p' "${JOB_FILES[@]}" | awk '!seen[$0]++')
		touch "$BATS_SUITE_TMPDIR/guest-passed"
	fi
	[[ -e $BATS_SUITE_TMPDIR/guest-passed ]] || die "this job's guest has failed: see its first file"
}

# boot_scripts NAME...
boot_scripts() (
	local name
	GUEST_FILES=()
	export GUEST_CMDLINE GUEST_QEMU_ARGS=''
	GUEST_CMDLINE=PARTS=$(tr ' ' , <<<"$*")
	kernel_fetch
	for name; do
		GUEST_FILES+=("$VM/guest/${name%.*}.sh")
		needs_of "$name"
	done
	mapfile -t GUEST_FILES < <(printf '%s\n' "${GUEST_FILES[@]}" | sort -u)
	"$VM/rig" run "$KERNEL" "$VM/guest/shared.sh" "$JOB_OUT" "${GUEST_FILES[@]}"
)

# Sets VMLINUX to the kernel's debug vmlinux, for all of a file's tests.
use_vmlinux() {
	kernel_fetch
	debug_fetch
	export VMLINUX
}

setup() {
	cd "$OUT" || return
	RELEASE=$(<"$KERNEL_DIR/release")
}

# dkms_install [TARGET...]: see tests/vm/dkms-install. Its OUT is $JOB_OUT/installed.
# shellcheck disable=SC2120 # the targets are optional
dkms_install() {
	kernel_fetch
	tools_install "$SUITE" dkms git mount util-linux xz-utils
	# Only Debian's own headers name their compiler with its version.
	[[ $FLAVOUR != gcc ]] || tools_install "$SUITE" gcc
	rm -rf "$JOB_OUT/installed"
	mkdir -p "$JOB_OUT/installed"
	tools_run "$SUITE" env APPEND_TO_MAIN="${APPEND_TO_MAIN-}" \
		"$VM/dkms-install" "$TOP" "$RELEASE" "$(arch_triplet "$ARCH")-" "$JOB_OUT/installed" "$@"
}

# has_config NAME: whether the kernel was built with CONFIG_NAME=y. Tests skip on a "no",
# so a config that is missing ends the test instead.
has_config() {
	local config
	config=$(tools_root "$SUITE")/usr/src/linux-headers-$(<"$KERNEL_DIR/release")/.config
	[[ -r $config ]] || die "can't read the kernel's config, $config"
	grep -qx "CONFIG_$1=y" "$config"
}

# Whether the kernel lists its variables, and has their types.
has_variables() {
	has_config DEBUG_INFO_BTF && has_config KALLSYMS_ALL
}

# ppc64's loader puts init sections in a module's core, and never frees them.
frees_init() {
	[[ $ARCH != ppc64el ]]
}

# is_near_core MODULE TABLES: a branch may reach the core from that module's text.
is_near_core() {
	local -A reach=([arm64]=$((128 << 20)) [riscv64]=$((2 << 30)))
	local core size own
	read -r _ _ core size < <(grep '^vmlinux text ' "$2")
	read -r _ _ own _ < <(grep "^$1 text " "$2")
	[[ ${reach[$ARCH]-} ]] && ((own >= core - reach[$ARCH] && own <= core + size + reach[$ARCH]))
}

# ko NAME: the path of that module's file, uncompressed.
ko() {
	local path copy=$BATS_SUITE_TMPDIR/ko/$1.ko
	if [[ ! -e $copy ]]; then
		path=$(find "$BUILD"/{kmod,fixtures}/ "$KERNEL_DIR/usr/lib/modules" \
			-name "${1//_/[-_]}.ko" -o -name "${1//_/[-_]}.ko.xz" 2>/dev/null || true)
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

# address NAME: from the table of symbols in the file "snapshot".
address() {
	table symbols snapshot | awk -v name="$1" '$4 == name && !found++ { print $1 }'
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
