# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Saves full files, and what the running kernel itself gives for the same questions.

load kmapx
load_stock overlay nf_conntrack
load kxt_fixture
load kxt_crash
load kxt_spin_a
big_awk '$3 == "kxt_a_hot" { print $1 }' /proc/kallsyms >gone.address
echo "0x$(cat gone.address)" >/sys/module/kxt_crash/parameters/say
rmmod kxt_spin_a
echo "0x$(cat gone.address)" >/sys/module/kxt_crash/parameters/say
dmesg | grep 'kxt s' >log

attempt gone kmapx lookup "$(cat gone.address)"
attempt decode kmapx decode log
attempt library past live "$(cat gone.address)" 0 "$(sed -n 's/^\[ *\([0-9]*\)\.\([0-9]*\)\] kxt says.*/\1\2000/p' log | head -n 1)"
attempt full kmapx save --full full.tar.zst
attempt code kmapx save --code code.tar.zst
attempt live kmapx-elf --full -o live.syms
attempt live-drgn kmapx-elf --drgn -o live.drgn
attempt module-drgn kmapx-elf --drgn --module kxt_fixture -o module.drgn
