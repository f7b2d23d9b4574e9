# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# The ways in which "kmapx-perf record" may be called, and may end.

use_extra perf
export HOME=/tmp/home
mkdir $HOME
load kmapx
load kxt_busy
# Each part lasts for 40 ticks or more, so it gives at least as many samples.
BUSY='cd /sys/module/kxt_busy/parameters; echo 1 >run; echo 400 >core; cd - >/dev/null'

# try NAME OPTION...: records in a folder of that name, where the workload leaves "ran".
try() {
	local name="$1"
	shift
	mkdir -p "$name"
	(cd "$name" && attempt "../$name" kmapx-perf record -e cpu-clock "$@" -- sh -c "$BUSY; : >ran")
}

# wrap NAME LINE: makes /tmp/NAME, to stand in for perf.
wrap() {
	printf '#!/busybox/sh\n%s\n' "$2" >"/tmp/$1"
	chmod +x "/tmp/$1"
}

mkdir abbreviated folder folder/x
echo previous >abbreviated/x
try abbreviated --outp=x
mkdir linked
echo previous >linked/x
ln -s x linked/link
try linked -o link
(cd /sys && TMPDIR=/tmp attempt /out/piped kmapx-perf record -e cpu-clock -o - -- true)
try quiet -q
try dry-run --dry-run
try folder -o x
try no-vmlinux --vmlinux missing
try boottime -k boottime
try boottime-long --clock=boottime
try untimed --no-timestamp
try untimed-event -e cpu-clock/time=0/
try forced --force -k boottime

# Options that kmapx-perf doesn't see.
# shellcheck disable=SC2016 # for the wrapper
hide() {
	wrap hiding 'first="$1 $2 $3 $4 $5 $6"; shift 6; exec perf $first '"$2"' "$@"'
	PERF=/tmp/hiding try "$1"
}
hide hidden-output "-o elsewhere"
hide hidden-timestamp --timestamp-filename
hide hidden-clock "-k monotonic_raw"

# interrupt SIGNAL: sends it once perf's file has moved aside, which is when the rewrite starts.
# Leaves /tmp/caught, unless the rewrite had ended before kmapx-perf could be held.
interrupt() {
	local pid
	until [ -s "$(echo "$1"/perf.data.raw-*)" ]; do
		[ ! -e "$1.status" ] || return 0
	done
	pid=$(pidof kmapx-perf) && kill -STOP "$pid" || return 0
	await grep '^State:.[TZ]' "/proc/$pid/status"
	if [ ! -e "$1/perf.data" ]; then
		kill "-$1" "$pid"
		touch /tmp/caught
	fi
	kill -CONT "$pid"
}

for signal in INT TERM; do
	tries=0
	rm -f /tmp/caught
	until [ -e /tmp/caught ]; do
		[ $((tries += 1)) -le 10 ] || fail "set-up: in 10 tries, no signal came during the rewrite"
		rm -rf $signal $signal.status
		mkdir $signal
		echo previous >$signal/perf.data
		# A shell has what it starts in the background ignore SIGINT, so that is the sender.
		interrupt $signal &
		try $signal
		wait
	done
done

# The guest fails if perf outlives kmapx-perf.
# shellcheck disable=SC2016 # for the inner shell
attempt killed kmapx-perf record -o killed.data -e cpu-clock -- \
	sh -c 'echo $PPID >perf.pid; echo $$ >workload.pid; kill -KILL $(pidof kmapx-perf); exec sleep 1000'
await sh -c "! grep -s '^State:.[^Z]' /proc/$(cat perf.pid)/status"
kill "$(cat workload.pid)" || true
attempt killed-check kmapx check killed.data

# kmapx-perf leads the session of a terminal that goes away.
mkdir hangup /dev/pts
mount -t devpts none /dev/pts
(cd hangup && hangup /tmp/started kmapx-perf record -q -e cpu-clock -- sh -c 'trap "" HUP; : >/tmp/started; exec sleep 1000')

# names NAME PERF-OPTION...
names() {
	local name="$1"
	shift
	perf script -F ip,sym -i "$name/perf.data" "$@" >"$name.names"
}

mkdir /tmp/read-only
mount -t tmpfs -o ro none /tmp/read-only
HOME=/tmp/read-only
try read-only
names read-only
attempt read-only-check kmapx check read-only/perf.data
cp "$(dirname read-only/perf.data.debug/kmapx/*/vmlinux.ko)/elf" read-only.code
kmapx-perf pack -i read-only/perf.data -o read-only.tar.gz
rm -r read-only/perf.data.debug

HOME=/tmp/home
try named --vmlinux /kmapx/vmlinux.lines
names named --vmlinux /kmapx/vmlinux.lines
rm -r $HOME/.debug
mkdir -p /boot
ln /kmapx/vmlinux.lines "/boot/vmlinux-$(uname -r)"
try found
names found
HOME=/tmp/read-only
try found-read-only
names found-read-only
rm -r found-read-only/perf.data.debug
