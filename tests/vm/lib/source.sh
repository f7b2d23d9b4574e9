# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Debian's kernel source, and the debugging kernel that is built from it.

# source_unpack SUITE SERIES [PATH...] DIR
source_unpack() (
	local dir=${*: -1} paths=("${@:3:$#-3}") debs
	debs=$(download_dir)
	trap 'rm -rf "$debs"' EXIT
	say "fetching the source of Linux $2"
	debian_unpack "$1" "$HOST_ARCH" "$debs" "linux-source-$2" || die "can't fetch linux-source-$2"
	mkdir "$dir"
	tar -xf "$debs/usr/src/linux-source-$2.tar.xz" -C "$dir" --strip-components=1 "${paths[@]/#/linux-source-$2/}"
)

# source_build DIR: fills it as kernel_download does. The built tree serves as the headers.
source_build() {
	local series=${KERNEL#*-} tree=$CACHE/source/$KERNEL release missing make
	tools_install "$SUITE" bc bison flex libc6-dev libelf-dev m4 perl-base
	cached "$tree" source_unpack "$SUITE" "${series%-*}"
	make=(tools_run "$SUITE" make -s -j"$(nproc)" -C "$tree" "CC=$(suite_gcc "$SUITE")" "HOSTCC=$(suite_gcc "$SUITE")")
	quietly "${make[@]}" KCONFIG_ALLCONFIG="$VM/debug.config" allnoconfig
	! missing=$(grep ^CONFIG "$VM/debug.config" | grep -vxFf "$tree/.config") || die "kconfig dropped: $missing"
	say "building $KERNEL (ten minutes or more)"
	quietly "${make[@]}" bzImage modules
	release=$(<"$tree/include/config/kernel.release")

	mkdir -p "$1/boot" "$1/usr/lib/modules/$release"
	ln -s usr/lib "$1/lib"
	cp "$tree/arch/x86/boot/bzImage" "$1/boot/vmlinuz-$release"
	cp "$tree"/modules.{order,builtin,builtin.modinfo} "$1/usr/lib/modules/$release"
	depmod -b "$1" "$release"
	ln -sfn "$tree" "$(tools_root "$SUITE")/usr/src/linux-headers-$release"
	echo "$release" >"$1/release"
}
