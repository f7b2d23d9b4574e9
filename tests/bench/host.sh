# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the benchmarks that time commands on this machine. It builds those, and makes the folder "scratch".

make -s -j"$(nproc)" helper
PATH=$TOP/build/bin:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# No tool may look for debug files on the network.
export DEBUGINFOD_URLS=

# measure RUNS INPUT COMMAND...: prints the fastest run's microseconds and KiB, and leaves its output in "said".
measure() {
	local start
	for _ in $(seq "$1"); do
		start=${EPOCHREALTIME/./}
		HOME=$scratch /usr/bin/time -o kib -f %M "${@:3}" <"$2" >said 2>errors || die "$3 failed: $(<errors)"
		echo "$((${EPOCHREALTIME/./} - start)) $(<kib)"
	done | sort -n | sed -n 1p
}

# cell MEASURED [OURS]: the time and the memory, and for a peer how many times as long it took.
cell() {
	awk '{ printf "%.2f s, %.0f MiB", $1 / 1e6, $2 / 1024 } $3 { printf " (%.1f times)", $1 / $3 }' <<<"$*"
}
