# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source-path=SCRIPTDIR
# The whole rig, for scripts to source.

. "${BASH_SOURCE[0]%/*}/common.sh"
. "${BASH_SOURCE[0]%/*}/debian.sh"
. "${BASH_SOURCE[0]%/*}/tools.sh"
. "${BASH_SOURCE[0]%/*}/kernel.sh"
. "${BASH_SOURCE[0]%/*}/source.sh"
. "${BASH_SOURCE[0]%/*}/debug.sh"
. "${BASH_SOURCE[0]%/*}/guest.sh"
. "${BASH_SOURCE[0]%/*}/extra.sh"

# rig_prepare KERNEL: everything that guest_run needs.
rig_prepare() {
	kernel_select "$1"
	kernel_build
	guest_fetch
	guest_make "$ARCH" helper guest-programs
}
