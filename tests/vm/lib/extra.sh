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

# The release whose perf goes with the kernel: its own on x86-64, and elsewhere Debian 12.
# But Debian 11's has another name, and Debian 12 lacks riscv64.
perf_suite() {
	case $ARCH:$SUITE in
	amd64:trixie*) echo "$SUITE" ;;
	riscv64:*) echo trixie ;;
	*) echo bookworm ;;
	esac
}

perf_fetch() {
	extra_fetch perf "$(perf_suite)" "linux-perf/$(perf_suite)"
}

# The same, with the objdump that its annotate runs.
perf_and_objdump_fetch() {
	extra_fetch annotate "$(perf_suite)" "linux-perf/$(perf_suite)" binutils
}

# util-linux's dmesg, journald and perf.
log_readers_fetch() {
	local release
	release=$(perf_suite)
	extra_fetch logs "${release%-backports}" util-linux systemd linux-perf
}

# A whole /usr for guest/systemd-init. drgn in it is for this machine to run.
systemd_fetch() {
	extra_fetch crash trixie systemd kexec-tools makedumpfile mount zstd python3-drgn "${GUEST_PACKAGES[@]}"
}
