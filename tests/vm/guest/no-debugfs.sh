# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Booted with debugfs=off.

attempt plain load kmapx
load kmapx procfs=1
attempt procfs kmapx modules
