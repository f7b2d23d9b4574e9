# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Records with stock perf and with kmapx-perf, and keeps what plain perf makes of each.

# shellcheck source=tests/vm/guest/perf-lib.sh
. /kmapx/perf-lib.sh
use_extra perf
export HOME=/out/home
mkdir $HOME
sed s/kxt_spin_c/kxt_spin_a/g /kmapx/kxt_spin_c.ko >/tmp/renamed.ko
perf version >perf.version

# names FILE: leaves FILE.names.
names() {
	perf script -G -F comm,ip,sym,dso -i "$1" >"$1.names"
}

# exact OUTPUT WORKLOAD OPTION...
exact() {
	local output="$1" workload="$2"
	shift 2
	kmapx-perf record -o "$output" -a -e cpu-clock -F 999 "$@" -- sh -ec ". /kmapx/perf-lib.sh; $workload"
}

load kmapx
modprobe overlay
note stay overlay overlay
mkdir /tmp/layers /tmp/merged
mount -t tmpfs none /tmp/layers
(cd /tmp/layers && mkdir lower upper work && mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none /tmp/merged)
enter outside b
perf record -o steady.raw -a -e cpu-clock -F 999 -- sh -ec '. /kmapx/perf-lib.sh; steady'
cat "$TABLES/snapshot" >steady.kmapx
big_grep " [TtWw] " /proc/kallsyms >kallsyms
md5sum steady.raw >steady.md5
kmapx-perf inject -i steady.raw -o steady.data
kmapx-perf pack -i steady.data -o steady.tar.gz
perf record --kcore -o /tmp/kcore.data -a -e cpu-clock -F 999 -- sh -ec '. /kmapx/perf-lib.sh; steady'
du -sk /tmp/kcore.data | cut -f 1 >kcore.kib
rm -r /tmp/kcore.data
for file in steady.raw steady.data; do
	names $file
	ln $file gone.${file#*.}
done
umount /tmp/merged
rmmod overlay kxt_spin_b
names gone.raw
names gone.data

# A link keeps perf's own recording, to compare.
cat >/tmp/perf-keeping <<'END'
#!/busybox/sh
ln "$6" churn.raw
exec perf "$@"
END
chmod +x /tmp/perf-keeping
enter turns.0 a
PERF=/tmp/perf-keeping exact churn.data churn
load kxt_spin_a
names churn.raw
rmmod kxt_spin_a
names churn.data
perf report --stdio --sort dso -i churn.data >churn.report
cat "$TABLES/snapshot" "$TABLES/events" >churn.kmapx
kmapx-perf pack --code --user -i churn.data -o churn.tar.gz
leave during c

exact chains.data "turns chains" -g -e sched:sched_switch -e task-clock/freq=99/ -k mono
case $(uname -r) in
5.10.*) exact zipped.data "turns zipped" -z ;;
*) exact zipped.data "turns zipped" -z --buildid-mmap ;;
esac
exact - "turns piped" | cat >piped.data
for name in chains zipped piped; do
	names $name.data
done
if ! grep -q ' [56]\.' perf.version; then
	exact deferred.data "turns deferred; visit deferred.edges b edge_ms=\$SPIN_MS" --call-graph fp,defer
	names deferred.data
	perf script -F comm,ip,sym -i deferred.data >deferred.chains
fi

attempt status kmapx-perf record -o status.data -e cpu-clock -- sh -c 'exit 7'
attempt status.stock perf record -o /tmp/status.data -e cpu-clock -- sh -c 'exit 7'
# shellcheck disable=SC2016 # for the inner shell
attempt signal kmapx-perf record -o signal.data -a -e cpu-clock -- sh -c 'kill -TERM $(pidof kmapx-perf); sleep 100'
attempt bad-event kmapx-perf record -o bad-event.data -e no-such-event -- true

# kmapx came after the recording, or its log is too small for it.
rmmod kmapx
load kmapx history_kb=1
attempt late kmapx-perf inject -i churn.raw -o late.data
attempt forced kmapx-perf inject --force --no-code -i churn.raw -o forced.data
perf record -o lossy.raw -a -e cpu-clock -- sh -ec '. /kmapx/perf-lib.sh; turns lossy'
attempt lossy kmapx-perf inject -i lossy.raw -o lossy.data
rm -r $HOME/.debug/*kernel* 2>/dev/null || true
