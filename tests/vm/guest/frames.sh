# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash

load kmapx
kmapx-elf --unwind --no-modules >unwind.syms
