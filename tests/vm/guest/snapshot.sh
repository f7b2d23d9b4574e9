# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Saves the tables, beside the options that the kernel was booted with.

load kmapx
cat /proc/cmdline >cmdline
cat "$TABLES/snapshot" >snapshot
