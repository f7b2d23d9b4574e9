# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# A root of build tools for each Debian release, so that a module is built by
# the compiler that built its kernel, whatever this machine runs.

tools_root() {
	echo "$CACHE/tools/${1%-backports}"
}

# tools_install SUITE PACKAGE...
tools_install() {
	local root
	root=$(tools_root "$1")
	debian_install "${1%-backports}" "$HOST_ARCH" "$root" \
		bash coreutils dash diffutils findutils grep gzip make mawk sed "${@:2}"
	# Maintainer scripts would have made these.
	[[ -L $root/usr/bin/awk ]] || ln -sfn mawk "$root/usr/bin/awk"
	[[ -L $root/usr/bin/sh ]] || ln -sfn dash "$root/usr/bin/sh"
}

# tools_run SUITE COMMAND...: runs in the root, in a mount namespace of its
# own, with the checkout and the cache at their usual paths.
tools_run() {
	local user=()
	((EUID == 0)) || user=(--map-root-user)
	unshare "${user[@]}" --mount "$VM/enter" "$(tools_root "$1")" "$TOP" "$CACHE" "${@:2}"
}

# root_command ROOT PROGRAM: sets COMMAND to run one program of a root through
# that root's own loader, so that it sees this machine's files.
root_command() {
	local libs
	libs=$1/usr/lib/$(arch_triplet "$HOST_ARCH")
	# shellcheck disable=SC2034 # for the caller
	COMMAND=("$libs"/ld-linux*.so.? --library-path "$libs:$1/usr/lib" "$1$2")
}

arch_triplet() {
	case $1 in
	amd64) echo x86_64-linux-gnu ;;
	arm64) echo aarch64-linux-gnu ;;
	armhf) echo arm-linux-gnueabihf ;;
	ppc64el) echo powerpc64le-linux-gnu ;;
	*) echo "$1-linux-gnu" ;;
	esac
}

suite_gcc() {
	case $1 in
	bullseye) echo gcc-10 ;;
	bookworm) echo gcc-12 ;;
	*) echo gcc-14 ;;
	esac
}

# tools_compiler SUITE ARCH: installs the suite's compiler for ARCH.
tools_compiler() {
	local gcc
	gcc=$(suite_gcc "$1")
	[[ $2 == "$HOST_ARCH" ]] || gcc+=-$(arch_triplet "$2" | tr _ -)
	tools_install "$1" "$gcc"
}
