# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# "kmapx keep" runs while a module comes and goes, and is then stopped.

file=kept/000001-$(tr -d - </proc/sys/kernel/random/boot_id).tar.zst
load kmapx
kmapx keep "$PWD/kept" 2>keep.err &
keeper=$!
await test -e "$file"
ln "$file" first.tar.zst
load kxt_spin_a
cat /sys/module/kxt_spin_a/sections/.exit.text >exit.address
rmmod kxt_spin_a
await test ! "$file" -ef first.tar.zst
cp "$file" running.tar.zst
rm first.tar.zst
kill $keeper
wait $keeper
cat /proc/sys/kernel/random/boot_id >boot_id
stat -c '%a %n' kept kept/* >modes
