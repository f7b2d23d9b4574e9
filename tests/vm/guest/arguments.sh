# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Hands an ELF file to a gdb outside, and then makes system calls of many kinds until that is done.

load kmapx
load kxt_spin_a
modprobe nf_conntrack
hand_over_to_gdb

# gdb says that it is done by writing to a variable.
until grep -qx 1 /sys/module/kxt_spin_a/parameters/edge_ms; do
	echo 2048 >/sys/module/nf_conntrack/parameters/hashsize
	mkdir /tmp/folder
	big_grep . /proc/loadavg >/tmp/folder/file
	touch -d '2001-02-03 04:05:06' /tmp/folder/file
	mv /tmp/folder/file /tmp/folder/other
	rm -r /tmp/folder
done
