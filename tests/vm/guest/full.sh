# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Brings back a full file with code, for the commands outside, and asks the running kernel about its past.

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
cat "$TABLES/snapshot" >snapshot
kmapx save --code code.tar.zst 2>code.err
