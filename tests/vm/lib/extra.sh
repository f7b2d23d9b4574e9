# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Programs of the kernel's own Debian release, on a disk that a guest mounts at /opt.

# extra_fetch NAME SUITE PACKAGE...: sets EXTRA_ROOT, and GUEST_EXTRA for guest_boot.
extra_fetch() {
	EXTRA_ROOT=$CACHE/extra/$1-$2-$ARCH
	debian_install "$2" "$ARCH" "$EXTRA_ROOT" "${@:3}"
	export EXTRA_ROOT GUEST_EXTRA=$EXTRA_ROOT.img
	cached "$GUEST_EXTRA" disk_image "$EXTRA_ROOT/usr"
}

# drgn, and gdb where Debian serves one, beside perf.
debuggers_fetch() {
	if [[ $ARCH == amd64 ]]; then
		extra_fetch debuggers trixie gdb python3-drgn linux-perf
	else
		perf_fetch
	fi
}

# The perf that goes with the kernel. The other architectures' is Debian 12's.
perf_fetch() {
	if [[ $ARCH == amd64 ]]; then
		extra_fetch perf "$SUITE" "linux-perf/$SUITE"
	else
		extra_fetch perf bookworm linux-perf
	fi
}
