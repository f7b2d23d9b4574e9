# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Leaves "oops", in which a module has read from a null pointer, and the tables of that boot.

load kmapx
load kxt_crash
cat "$TABLES/snapshot" >snapshot
echo 0 >/proc/sys/kernel/panic_on_oops
dmesg -c >/dev/null
# The kernel kills the writer.
sh -c 'echo 0 >/sys/module/kxt_crash/parameters/read' || true
dmesg >oops
