# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Modules that stall, fail, come and go while the tables are read.

stall=/sys/module/kxt_stall/parameters

# Stuck in its exit since before kmapx came.
load kxt_stall in_exit=1
rmmod kxt_stall &
await grep 'kxt_stall.*Unloading' /proc/modules
load kmapx
cat "$TABLES/snapshot" >already-unloading
echo 0 >$stall/in_exit
wait $!
cat "$TABLES/modules" >after-unload

load kxt_stall in_init=1 in_exit=1 &
await test -e $stall/in_init
cat "$TABLES/snapshot" >loading
big_grep kxt_stall /proc/kallsyms >loading.kallsyms
echo 0 >$stall/in_init
wait $!
cat "$TABLES/snapshot" >live
cat "$TABLES/modules" >live.again
rmmod kxt_stall &
await grep 'kxt_stall.*Unloading' /proc/modules
cat "$TABLES/snapshot" >unloading
echo 0 >$stall/in_exit
wait $!
attempt failed-init load kxt_stall fail=1
cat "$TABLES/modules" >after-failure
load kxt_stall
cat "$TABLES/modules" >reloaded
rmmod kxt_stall

# An open file keeps its instant, through an unload and through reclaim.
load kxt_twin
exec 3<"$TABLES/snapshot"
cat "$TABLES/snapshot" >before-unload
rmmod kxt_twin
echo 2 >/proc/sys/vm/drop_caches
cat <&3 >held
exec 3<&-
vmalloc_kib >kib.closed
echo 2 >/proc/sys/vm/drop_caches
vmalloc_kib >kib.dropped
load kxt_twin
cat "$TABLES/symbols" >after-reclaim

# repeat MODULE: loads and unloads it at least 40 times, and until the reader has had enough.
repeat() {
	churn 40 "$1" >/dev/null
	touch "/tmp/$1.churned"
	until [ -e /tmp/enough-read ]; do
		churn 1 "$1" >/dev/null
	done
}

has_read_enough() {
	[ -e /tmp/kxt_fixture.churned ] && [ -e /tmp/kxt_notext.churned ] &&
		[ "$(grep -ho ' generation=[0-9]*' churn.modules.* | sort -u | wc -l)" -ge 5 ]
}

repeat kxt_fixture &
first=$!
repeat kxt_notext &
second=$!
n=0
until has_read_enough; do
	kill -0 $first $second || fail "a load or an unload failed during the reads"
	[ $((n += 1)) -le 1000 ] || fail "1000 reads during churn saw fewer than 5 generations"
	nibble "$TABLES/modules" 1 >"churn.modules.$n"
	nibble "$TABLES/snapshot" 4001 >/tmp/snapshot
	[ $n -gt 12 ] || mv /tmp/snapshot "churn.snapshot.$n"
done
touch /tmp/enough-read
wait $first
wait $second

# kmapx misses a reload while it is away. The file's module comes back with the same load_id.
rmmod kmapx
load kmapx
cat "$TABLES/modules" >instance.1
kmapx-elf --symbols-only --no-refine --module kxt_twin -o /tmp/twin.syms
attempt same-instance kmapx check /tmp/twin.syms
rmmod kmapx kxt_twin
load kxt_twin
load kmapx
cat "$TABLES/modules" >instance.2
head -n 1 "$TABLES/events" >instance.2.events
attempt other-instance kmapx check /tmp/twin.syms

# Last, because a livepatch stays.
if [ -e /kmapx/kxt_livepatch.ko ]; then
	cat "$TABLES/symbols" >unpatched
	klpify /kmapx/kxt_livepatch.ko
	load kxt_livepatch
	await grep patched /proc/cmdline
	cat "$TABLES/snapshot" >livepatched
	big_grep kxt_livepatch /proc/kallsyms >livepatched.kallsyms
fi
