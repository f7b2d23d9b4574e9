# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Paths, messages and the cache.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd -P)
VM=$TOP/tests/vm
CACHE=$(realpath -m "${KMAPX_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kmapx}")
HOST_ARCH=$(dpkg --print-architecture)
PATH=$PATH:/usr/sbin:/sbin
export TOP VM CACHE HOST_ARCH

say() {
	printf 'rig: %s\n' "$*" >&2
}

# progress TEXT: tells of a long step. Under tests/run it shows at once, though bats holds back output.
progress() {
	if [[ ${RIG_PROGRESS_FD-} ]]; then
		printf '        %s: %s\n' "$RIG_PROGRESS_NAME" "$*" >&"$RIG_PROGRESS_FD"
	else
		say "$*"
	fi
}

die() {
	say "$*"
	exit 1
}

# cached TARGET COMMAND...
# Unless TARGET exists, runs COMMAND with one more argument: a path to create.
# That path becomes TARGET only on success, so an interrupted run leaves
# nothing that a later one would trust.
cached() {
	local target=$1
	shift
	[[ -e $target ]] && return
	mkdir -p "$(dirname "$target")"
	(
		flock 9
		[[ -e $target ]] && exit
		rm -rf "$target.new"
		"$@" "$target.new"
		mv "$target.new" "$target"
	) 9>"$target.lock"
}

# A new folder for packages, which are too big for /tmp. The caller removes it.
download_dir() {
	mkdir -p "$CACHE/apt"
	mktemp -d "$CACHE/apt/debs.XXXXXX"
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) && return
	printf '%s\n' "$output" >&2
	die "failed: $*"
}
