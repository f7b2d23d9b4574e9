# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash

show() {
	printf '\nguest# %s\n' "$1"
	eval "$1"
} >>transcript

load_stock xfs ip6_tables qeth
load kmapx
show "cat $TABLES/modules"
if [ -e /sys/module/qeth ]; then
	show "kmapx sections | awk 'NR == 1 || \$1 == \"qeth\"' | head -n 4"
	show "grep '@plt qeth ' $TABLES/symbols | head -n 3"
fi
show "kmapx-elf > vmlinux.syms"
awk '$3 == "ip6t_do_table" { print "0x" $1 }' /proc/kallsyms >address
