# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Other modules come and go under four readers, and then kmapx does too.

load kmapx procfs=1
for how in bytes seek stall killed; do
	attempt "reader.$how" pester $how &
done
{
	until [ -e /tmp/stop ]; do
		sleep 20
		echo 2 >/proc/sys/vm/drop_caches
	done
} &
attempt churn.fixture churn 2000 kxt_fixture &
fixture=$!
attempt churn.small churn 8000 kxt_twin kxt_notext kxt_nocode
wait $fixture
touch /tmp/stop
wait
rmmod kmapx

rm /tmp/stop
{
	until [ -e /tmp/stop ]; do
		churn 4 kxt_fixture kxt_twin || touch churn.failed
	done
} >churn.beside &
for round in $(seq 200); do
	load kmapx
	cat "$TABLES/modules" "$TABLES/events" >/dev/null
	[ $((round % 20)) != 0 ] || kmapx check --from "$TABLES/snapshot" >>reloaded
	rmmod kmapx
done
touch /tmp/stop
wait

# shellcheck source=tests/debug/leaks.sh
. /kmapx/leaks.sh
