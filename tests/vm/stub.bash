# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the tests that attach gdb to QEMU's stub.

# start_stub_guest SCRIPT QEMU-ARGUMENTS [FILE...]: runs guest/SCRIPT.sh in the background, until it has handed out
# $OUT/stub.syms. Sets OUT, STUB_SOCKET, and STUB_GUEST to the process to wait for.
start_stub_guest() {
	local results=$BATS_FILE_TMPDIR/results
	export OUT=$JOB_OUT STUB_SOCKET=$BATS_FILE_TMPDIR/socket
	rm -rf "$OUT"
	GUEST_RESULTS_LINK=$results GUEST_QEMU_ARGS="$2 -gdb unix:$STUB_SOCKET,server=on,wait=off" \
		"$VM/rig" run "$KERNEL" "$VM/guest/$1.sh" "$OUT" "${@:3}" 3>&- &
	STUB_GUEST=$!
	until grep -qs 'ready for gdb' "$OUT/console.log"; do
		kill -0 $STUB_GUEST
		sleep 0.1
	done
	tar -xf "$results" -C "$OUT" stub.syms
}
