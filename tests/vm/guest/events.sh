# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Watches modules come and go, then saves fifty modules for a sweep.

load kmapx procfs=1
cut -d ' ' -f 1 /proc/uptime >uptime.before
kmapx watch --count 5 >watch.text &
text_watcher=$!
kmapx watch --json --count 5 >watch.json &
await is_polling $text_watcher
await is_polling $!
load kxt_fixture
cat /sys/module/kxt_fixture/sections/.init.text >init.address
cat "$TABLES/snapshot" >loaded
rmmod kxt_fixture
attempt failed-init load kxt_stall fail=1
wait
cut -d ' ' -f 1 /proc/uptime >uptime.after
cat "$TABLES/events" >events
dd if=/proc/kmapx/events bs=1 2>/dev/null >events.bytewise
rmmod kmapx

load kmapx history_kb=4
for _ in $(seq 10); do
	load kxt_twin
	rmmod kxt_twin
done
kmapx watch --history --json --count 1 >overflow.json
cat "$TABLES/events" >overflow

load_stock xfs qeth
big_grep -Eo '^kernel/(net/(netfilter/xt_|sched/)|crypto/)[^:]*' "/lib/modules/$(uname -r)/modules.dep" | while read -r path; do
	[ "$(wc -l </proc/modules)" -lt 50 ] || break
	name=${path##*/}
	load_stock "${name%%.*}"
done
cat "$TABLES/snapshot" >fifty
save_system system
