# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The debug vmlinux of a kernel: the truth that the core's sizes and types are held to.

# Into the current folder.
debug_download_package() {
	progress "fetching the debug package of Linux $RELEASE (hundreds of megabytes)"
	debian_index "$SUITE" "$ARCH"
	debian_apt "$SUITE" "$ARCH" apt-get -qq download "linux-image-$RELEASE-dbg" ||
		die "the mirror serves no debug package for $RELEASE"
}

debug_download() (
	local vmlinux=$1 dir
	dir=$(download_dir)
	trap 'rm -rf "$dir"' EXIT
	cd "$dir" || exit
	debug_download_package
	# One of the two paths is a link. tar stops at the first match, which breaks the pipe.
	for path in "boot/vmlinux-$RELEASE" "lib/modules/$RELEASE/vmlinux"; do
		dpkg-deb --fsys-tarfile ./*.deb 2>/dev/null |
			tar -xO --occurrence=1 "./usr/lib/debug/$path" >vmlinux || true
		[[ ! -s vmlinux ]] || break
	done
	mv vmlinux "$vmlinux"
)

# debug_lines_only COPY: a vmlinux that is small enough for a guest's memory, and still has a line table.
debug_lines_only() {
	objcopy --remove-section='.debug_*' --remove-section='!.debug_line' --remove-relocations='*' "$VMLINUX" "$1"
}

# Sets VMLINUX. Needs kernel_fetch.
debug_fetch() {
	if from_source; then
		VMLINUX=$KERNEL_DIR/vmlinux
	else
		VMLINUX=$KERNEL_DIR/vmlinux.debug
		cached "$VMLINUX" debug_download
	fi
}
