# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Saves full files, beside the ELF files that the running kernel itself gives.

load kmapx
load_stock overlay nf_conntrack
load kxt_fixture
attempt full kmapx save --full full.tar.zst
attempt code kmapx save --code code.tar.zst
attempt live kmapx-elf --full -o live.syms
attempt live-drgn kmapx-elf --drgn -o live.drgn
attempt module-drgn kmapx-elf --drgn --module kxt_fixture -o module.drgn
