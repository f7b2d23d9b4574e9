# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Saves the sizes of a kernel that has patched its mitigations away.

load kmapx
cat /proc/cmdline >cmdline
cat "$TABLES/snapshot" >snapshot
