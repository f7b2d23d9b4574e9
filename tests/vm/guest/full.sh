# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Saves a full file, and what the running kernel itself gives for the same questions.

load kmapx
load_stock overlay nf_conntrack
load kxt_fixture
load kxt_spin_a
big_awk '$3 == "kxt_a_hot" { print $1 }' /proc/kallsyms >gone.address
rmmod kxt_spin_a
attempt gone kmapx lookup "$(cat gone.address)"
attempt full kmapx save --full full.tar.zst
attempt code kmapx save --code code.tar.zst
attempt live kmapx-elf --full -o live.syms
attempt live-drgn kmapx-elf --drgn -o live.drgn
