# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Debian's kernel source, and the kernels that are built from it.

# source_unpack SUITE SERIES [PATH...] DIR
source_unpack() (
	local dir=${*: -1} paths=("${@:3:$#-3}") debs
	debs=$(download_dir)
	trap 'rm -rf "$debs"' EXIT
	progress "fetching the source of Linux $2"
	debian_unpack "$1" "$HOST_ARCH" "$debs" "linux-source-$2" || die "can't fetch linux-source-$2"
	mkdir "$dir"
	tar -xf "$debs/usr/src/linux-source-$2.tar.xz" -C "$dir" --strip-components=1 "${paths[@]/#/linux-source-$2/}"
)

# Whether the rig builds this kernel.
from_source() {
	[[ $FLAVOUR == gcc || $FLAVOUR == clang* ]]
}

# Sets TOOLCHAIN to what make must be told, for the kernel and for its modules.
source_toolchain() {
	local -A kbuild_arch=([amd64]=x86 [s390x]=s390 [riscv64]=riscv [ppc64el]=powerpc)
	local gcc
	gcc=$(suite_gcc "$SUITE")
	TOOLCHAIN=("ARCH=${kbuild_arch[$ARCH]-$ARCH}" "CROSS_COMPILE=$(arch_triplet "$ARCH")-" "HOSTCC=$gcc")
	case $FLAVOUR in
	gcc) TOOLCHAIN+=("CC=$(arch_triplet "$ARCH")-$gcc") ;;
	clang) TOOLCHAIN+=(LLVM=1) ;;
	*) TOOLCHAIN+=("LLVM=${FLAVOUR#clang}") ;;
	esac
}

# The options that this kernel must have.
source_options() {
	local parts=(guest "$ARCH" "${KERNEL##*-}")
	[[ $SET != distro ]] || parts+=(distro)
	(cd "$VM/configs" && grep -h ^CONFIG "${parts[@]/%/.config}" | sort)
}

# source_configure OBJECTS: sets KBUILD to the command that builds in that folder.
source_configure() {
	local series=${KERNEL#*-} missing
	series=${series%-*}
	tools_compiler "$SUITE" "$HOST_ARCH"
	tools_install "$SUITE" bc bison flex libc6-dev libelf-dev libssl-dev m4 openssl perl
	! source_options | grep -q _BTF= || tools_install "$SUITE" pahole python3-minimal
	[[ $FLAVOUR == gcc ]] || tools_install "$SUITE" {clang,lld,llvm}"${FLAVOUR#clang}"
	cached "$CACHE/source/linux-$series" source_unpack "$SUITE" "$series"
	source_toolchain
	KBUILD=(tools_run "$SUITE" make -s -j"$(nproc)" -C "$CACHE/source/linux-$series" O="$1" "${TOOLCHAIN[@]}")
	mkdir -p "$1"
	source_options >"$1/options"
	echo "-${KERNEL##*-}" >"$1/localversion"
	quietly "${KBUILD[@]}" KCONFIG_ALLCONFIG="$1/options" allnoconfig
	! missing=$(grep -v =n$ "$1/options" | grep -vxFf "$1/.config") || die "kconfig dropped: $missing"
}

# source_build DIR: fills it as kernel_download does. The folder of objects serves as the headers.
source_build() {
	local objects=$CACHE/source/$KERNEL image release modules
	source_configure "$objects"
	progress "building $KERNEL (five minutes or more)"
	image=$("${KBUILD[@]}" image_name)
	quietly "${KBUILD[@]}" "${image##*/}" modules
	release=$(<"$objects/include/config/kernel.release")
	modules=$1/usr/lib/modules/$release

	mkdir -p "$1/boot" "$modules"
	ln -s usr/lib "$1/lib"
	cp "$objects/$image" "$1/boot/vmlinuz-$release"
	cp "$objects"/{vmlinux,options} "$1"
	quietly "${KBUILD[@]}" INSTALL_MOD_PATH="$1" INSTALL_MOD_STRIP=1 DEPMOD=true modules_install
	rm -f "$modules"/{build,source}
	depmod -b "$1" "$release"
	ln -sfn "$objects" "$(tools_root "$SUITE")/usr/src/linux-headers-$release"
	echo "$release" >"$1/release"
}

# Builds the kernel, unless the cache has it with the same options.
source_fetch() {
	source_options | cmp -s - "$KERNEL_DIR/options" || rm -rf "$KERNEL_DIR"
	cached "$KERNEL_DIR" source_build
}
