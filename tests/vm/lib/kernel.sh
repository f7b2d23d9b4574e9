# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Stock kernels: choosing, fetching, and building modules for them.

# kernel_list SET
kernel_list() {
	awk -v set="$1" '!/^#/ && $4 == set { print $1 }' "$VM/kernels"
}

# kernel_select NAME: sets KERNEL, ARCH, SUITE, FLAVOUR, SET, KERNEL_DIR and BUILD.
kernel_select() {
	KERNEL=${1/#x86[-_]64/amd64}
	read -r SUITE FLAVOUR SET < <(awk -v name="$KERNEL" '$1 == name { print $2, $3, $4 }' "$VM/kernels") ||
		die "no kernel '$1'; choose from: $({ kernel_list stock && kernel_list distro; } | xargs)"
	ARCH=${KERNEL%%-*}
	KERNEL_DIR=$CACHE/kernels/$KERNEL
	BUILD=$TOP/build/vm/$KERNEL
}

# kernel_packages RELEASE: the packages that hold its image and modules.
kernel_packages() {
	local name=linux-image
	if [[ $(debian_names "$SUITE" "$ARCH" "linux-modules-${1/+/\\+}") ]]; then
		echo "linux-base-$1" "linux-modules-$1"
		name=linux-binary
	fi
	debian_names "$SUITE" "$ARCH" "$name-(unsigned-)?${1/+/\\+}(-unsigned)?" | tail -n 1
}

# kernel_unpack RELEASE DIR: headers go to the tools root, where they expect
# to be found under /usr/src.
kernel_unpack() {
	local release=$1 dir=$2 root needs
	root=$(tools_root "$SUITE")
	needs=$(debian_apt "$SUITE" "$ARCH" apt-cache depends "linux-headers-$release" |
		grep -Eo 'linux-(headers-\S+-common|kbuild-)\S*' | sort -u) || return
	# shellcheck disable=SC2046,SC2086 # lists of package names
	debian_unpack "$SUITE" "$ARCH" "$dir" $(kernel_packages "$release") &&
		debian_unpack "$SUITE" "$HOST_ARCH" "$root" $needs &&
		debian_unpack "$SUITE" "$ARCH" "$root" "linux-headers-$release"
}

# The index may list a version that the mirror no longer serves.
kernel_download() {
	local dir=$1 series=${KERNEL#*-} package release
	for package in $(debian_names "$SUITE" "$ARCH" \
		"linux-headers-${series/./\\.}\\.[0-9]+(-[0-9]+|\\+[a-z0-9+]+)?-$FLAVOUR"); do
		release=${package#linux-headers-}
		progress "fetching Linux $release"
		rm -rf "$dir"
		kernel_unpack "$release" "$dir" || continue
		depmod -b "$dir" "$release" 2>/dev/null
		echo "$release" >"$dir/release"
		return
	done
	die "the mirror serves no $KERNEL kernel"
}

# Sets RELEASE, and HEADERS as seen from within the tools root.
kernel_fetch() {
	tools_compiler "$SUITE" "$ARCH"
	case $SUITE in
	bullseye) tools_install "$SUITE" libelf1 libssl1.1 ;;
	bookworm) tools_install "$SUITE" libelf1 libssl3 ;;
	*) tools_install "$SUITE" libelf1t64 libssl3t64 pahole ;;
	esac
	if from_source; then
		source_fetch
	else
		cached "$KERNEL_DIR" kernel_download
	fi
	RELEASE=$(<"$KERNEL_DIR/release")
	HEADERS=/usr/src/linux-headers-$RELEASE
}

kernel_image() {
	find "$KERNEL_DIR/boot" "$KERNEL_DIR/usr/lib/modules" -maxdepth 2 -type f -name 'vmlinu[xz]*' 2>/dev/null |
		sed -n 1p || true
}

# kernel_make DIR ARG...: runs kbuild on an external module's folder.
kernel_make() {
	# Debian's headers name their compiler themselves.
	local TOOLCHAIN=("CROSS_COMPILE=$(arch_triplet "$ARCH")-")
	! from_source || source_toolchain
	tools_run "$SUITE" make -s -j"$(nproc)" -C "$HEADERS" M="$1" "${TOOLCHAIN[@]}" "${@:2}"
}

# folder_checksum FOLDER...: of their files' names and contents.
folder_checksum() (
	cd "$TOP" && find "$@" -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum | cut -c 1-16
)

# copy_changed PATH...: from the checkout to $BUILD. What is the same keeps its time, and is not compiled again.
copy_changed() (
	cd "$TOP" && find "$@" -type f | while read -r file; do
		cmp -s "$file" "$BUILD/$file" || cp --parents "$file" "$BUILD"
	done
)

# Builds a copy of the module, since kbuild writes beside the source and the same source
# serves every kernel.
kernel_build_kmapx() {
	local stamp
	stamp=$RELEASE-$(folder_checksum kmod common dkms.conf)
	[[ -e $BUILD/kmod/.stamp && $(<"$BUILD/kmod/.stamp") == "$stamp" ]] && return
	progress "building kmapx.ko for $RELEASE"
	copy_changed kmod common dkms.conf
	quietly kernel_make "$BUILD/kmod" KMAPX_WERROR=1 modules
	echo "$stamp" >"$BUILD/kmod/.stamp"
}

# kernel_build_fixtures FOLDER STAMP: in place, since their debug information names the folder.
kernel_build_fixtures() {
	progress "building the fixture modules for $RELEASE"
	cp -r "$VM/modules/." "$1"
	quietly kernel_make "$1" modules
	touch "$2"
}

# Builds them once for each kernel, in the cache, since they hold nothing of kmapx.
kernel_link_fixtures() {
	local fixtures
	fixtures=$KERNEL_DIR/builds/$(folder_checksum tests/vm/modules)/fixtures
	cached "$fixtures/.built" kernel_build_fixtures "$fixtures"
	[[ ! $BUILD/fixtures -ef $fixtures ]] || return 0
	rm -rf "$BUILD/fixtures"
	ln -s "$fixtures" "$BUILD/fixtures"
}

# Fills $BUILD/kmod and $BUILD/fixtures. Of the jobs that ask at once, one builds and the others wait.
kernel_build() {
	kernel_fetch
	mkdir -p "$BUILD"
	(
		flock 9
		kernel_build_kmapx
		[[ $SET == build ]] || kernel_link_fixtures
	) 9>"$BUILD/lock"
}
