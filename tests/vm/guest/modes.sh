# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Records in each of perf's modes, and with each way in which a recording can end or be refused.

# shellcheck source=tests/vm/guest/perf-lib.sh
. /kmapx/perf-lib.sh
start_perf

exact chains.data "turns chains" -g -e sched:sched_switch -e task-clock/freq=99/ -k mono
case $(uname -r) in
5.10.*) exact zipped.data "turns zipped" -z ;;
*) exact zipped.data "turns zipped" -z --buildid-mmap ;;
esac
mkfifo /tmp/pipe
cat /tmp/pipe >piped.data &
exact - "turns piped" >/tmp/pipe
wait $!
for name in chains zipped piped; do
	names_if_big_endian $name.data
done
if ! grep -q ' [56]\.' perf.version; then
	exact deferred.data "turns deferred; visit deferred.edges b edge_ms=\$SPIN_MS" --call-graph fp,defer
fi

attempt status kmapx-perf record -o status.data -e cpu-clock -- sh -c 'exit 7'
attempt status.stock perf record -o /tmp/status.data -e cpu-clock -- sh -c 'exit 7'
# shellcheck disable=SC2016 # for the inner shell
attempt signal kmapx-perf record -o signal.data -a -e cpu-clock -- sh -c 'kill -TERM $(pidof kmapx-perf); sleep 1000'
attempt bad-event kmapx-perf record -o bad-event.data -e no-such-event -- true

# perf sees no address of the kernel's.
restriction=$(cat /proc/sys/kernel/kptr_restrict)
echo 2 >/proc/sys/kernel/kptr_restrict
attempt restricted-record perf record -o restricted.raw -a -e cpu-clock -F 999 -- sh -ec '. /kmapx/perf-lib.sh; visit restricted a'
echo "$restriction" >/proc/sys/kernel/kptr_restrict
attempt restricted kmapx-perf inject --no-code -i restricted.raw -o restricted.data

# kmapx came after the recording, or its log is too small for it.
perf record -o early.raw -a -e cpu-clock -- sh -ec '. /kmapx/perf-lib.sh; visit early a'
rmmod kmapx
load kmapx history_kb=1
attempt late kmapx-perf inject -i early.raw -o late.data
attempt forced kmapx-perf inject --force --no-code -i early.raw -o forced.data
perf record -o lossy.raw -a -e cpu-clock -- sh -ec '. /kmapx/perf-lib.sh; turns lossy'
attempt lossy kmapx-perf inject -i lossy.raw -o lossy.data
