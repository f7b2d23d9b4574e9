# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# "kmapx keep" meets a full disk, other people's files, kptr_restrict, a step of the clock and churn.

# shellcheck source=/dev/null
. /kmapx/crash-lib.sh
kept=/var/lib/kmapx

# old_name NUMBER: of a file for another boot.
old_name() {
	printf '%s/%06d-%032d.tar.zst' $kept "$1" "$1"
}

# start_keeper NAME OPTION...
start_keeper() {
	local name="$1"
	shift
	kmapx keep "$@" 2>"$name.err" &
	keeper=$!
}

has_changed() {
	[ "$(stat -c %i "$(kept_file)")" != "$1" ]
}

use_extra zstd
load kmapx
mkdir -p /var/lib
mount -t tmpfs -o size=24M none /var/lib
mkdir $kept

# A boot that crashed, and then one that ended cleanly.
start_keeper crashed
await is_current
kill -KILL $keeper
wait $keeper || true
mv "$(kept_file)" "$(old_name 1)"
start_keeper clean
await is_current
kill $keeper
wait $keeper
mv "$(kept_file)" "$(old_name 2)"

# The disk is full, and there is one file too many for the next boot.
for name in .kmapx-backup .kmapx-a1B2c3 "20270101-$(printf %032d 7).tar.zst" "000099-$(printf %032d 1).tar.zst"; do
	echo mine >"$kept/$name"
done
# The new file may be a little larger than the one that makes room for it.
head -c 100000 /dev/zero >>"$(old_name 2)"
cat /dev/zero >/var/lib/filler 2>/dev/null || true
start_keeper running --boots 2
await is_current
ls -A $kept >full-disk.files

# Now no file can go, and there is no room to replace this boot's.
load kxt_spin_a
await grep 'out of date' running.err
rm /var/lib/filler
await is_current

echo 2 >/proc/sys/kernel/kptr_restrict
rmmod kxt_spin_a
await grep kptr_restrict running.err
echo 1 >/proc/sys/kernel/kptr_restrict
await is_current

inode=$(stat -c %i "$(kept_file)")
cut -d . -f 1 /proc/uptime >step.uptime
date -s "@$(($(date +%s) + 86400))"
cut -d . -f 1 /proc/uptime >stepped.uptime
await has_changed "$inode"
cp "$(kept_file)" stepped.tar.zst

# The allowance for churn is used up by now. A module that is new is written all the same.
while [ ! -e /tmp/enough ]; do
	load kxt_spin_a
	rmmod kxt_spin_a
done &
churn=$!
await grep 'lags by minutes' running.err
inode=$(stat -c %i "$(kept_file)")
load kxt_fixture
await has_changed "$inode"
cp "$(kept_file)" churning.tar.zst
touch /tmp/enough
wait $churn
await is_current
kill $keeper
wait $keeper
