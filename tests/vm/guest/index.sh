# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# What the index in /run/kmapx shows, who can use it, and whether it can give an old or a planted name.

index=/run/kmapx/index

# plant: renames a function within the index, and hides the write unless told "openly".
plant() {
	printf vfs_fake | dd of=$index bs=1 seek="$offset" conv=notrunc 2>/dev/null
	[ "${1-}" ] || touch -d @0 $index
}

# ask NAME [PREFIX...]
ask() {
	local name="$1"
	shift
	attempt "$name" "$@" kmapx lookup "$address"
}

load kmapx
load kxt_spin_a
rm -rf /run/kmapx
kmapx symbols --raw >parsed
stat -c '%U %a' /run/kmapx $index >modes
kmapx symbols --raw | cmp - parsed
cp $index .
cat /proc/kallsyms /proc/modules >kallsyms
address=$(big_awk '$4 == "vfs_read" { print $1 }' parsed)

# Operands are answered from the index as it is mapped, with its addresses still encoded.
cat "$TABLES/snapshot" >snapshot
big_awk '/^0x/ && !/\\/ && (NR % 499 == 0 || $5 != owner || $4 ~ /^0x/) {
	owner = $5; print $1, substr($1, 1, 17) "f", $4 "+0x1", $5 ":" $4 }' parsed >queries
# shellcheck disable=SC2046 # a word for each query
attempt searched kmapx lookup --json $(cat queries)

rmmod kxt_spin_a
load kxt_spin_b
attempt swapped kmapx lookup 'kxt_?_hot'
big_grep ' kxt_b_hot' /proc/kallsyms >swapped.kallsyms

offset=$(strings -t d -n 8 $index | big_grep -m 1 ' vfs_read$' | awk '{ print $1 }')
plant
ask planted
ask no-syslog runas no-syslog
chmod 755 /run/kmapx
ask open-folder
chmod 700 /run/kmapx
chown nobody $index
ask foreign
plant openly
ask written
plant
rmmod kmapx
load kmapx
ask reloaded

echo 2 >/proc/sys/kernel/kptr_restrict
ask restricted
