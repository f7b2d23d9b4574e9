# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Loads real modules and the fixtures, some before kmapx and some after, and
# saves the tables beside what the kernel says.

load_stock xfs ip6_tables nf_conntrack loop dummy nls_utf8 nls_ucs2_utils qeth qeth_l2
load kxt_twin
load kmapx procfs=1
load_stock fuse tun veth bridge overlay vfat dm-mod 8021q nf_tables sch_fq tcp_bbr
load_stock msdos configfs binfmt_misc nls_ascii nls_cp437
load kxt_fixture
load kxt_nocode
load kxt_notext

save_system system
for table in modules regions sections symbols snapshot; do
	cat "$TABLES/$table" >"$table"
done
cat /proc/kmapx/snapshot >snapshot.proc
stat -c '%a %n' "$TABLES"/* /proc/kmapx/* >modes
