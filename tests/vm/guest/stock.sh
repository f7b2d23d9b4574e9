# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Runs each of perf's tools on a stock recording and on its exact copy, with no debug files.

# shellcheck source=tests/vm/guest/perf-lib.sh
. /kmapx/perf-lib.sh
use_extra perf objdump
export HOME=/tmp/kmapx
mkdir /tmp/stock $HOME
# perf runs objdump through /bin/sh.
rm /bin
mkdir /bin
ln -s /busybox/sh /usr/bin/kmod /bin
BUSY='echo 1 >/sys/module/kxt_busy/parameters/run'

stock_perf() {
	HOME=/tmp/stock perf "$@"
}

# both NAME RECORDING TOOL ARGUMENT...: leaves NAME.stock and NAME.kmapx.
both() {
	local name="$1" recording="$2" tool="$3"
	shift 3
	stock_perf "$tool" -i "$recording.raw" "$@" >"$name.stock" 2>"$name.stock.err"
	perf "$tool" -i "$recording.data" "$@" >"$name.kmapx" 2>"$name.kmapx.err"
}

# record NAME WORKLOAD ARGUMENT...: leaves NAME.raw and NAME.data.
record() {
	local name="$1" workload="$2"
	shift 2
	stock_perf "$@" --buildid-all -o "$name.raw" -- sh -ec ". /kmapx/perf-lib.sh; $workload"
	kmapx-perf inject -i "$name.raw" -o "$name.data"
}

# Stock perf takes a module's file only from below /lib/modules.
mount -t tmpfs none "/lib/modules/$(uname -r)/kernel/net"
cp /kmapx/kxt_busy.ko "/lib/modules/$(uname -r)/kernel/net"
load kmapx
load kxt_busy
cat /proc/kallsyms >kallsyms

# A fixed recording: perf's own records, with one sample at each place in /kmapx/places.
stock_perf record -a -g -e cpu-clock --buildid-all -o /tmp/fresh.raw -- sh -ec "$BUSY"
big_awk 'NR == FNR { count[$3]++; at[$3] = $1; next } count[$1] == 1 { print at[$1], $2 }' kallsyms /kmapx/places |
	while read -r start offset; do
		printf '%x\n' $((0x$start + offset))
	done | pin /tmp/fresh.raw >cpu.raw
kmapx-perf inject -i cpu.raw -o cpu.data
both report cpu report --stdio -g none --sort sym
both script cpu script -F ip,sym
# perf 6.12's annotate crashes on a module, with a stock recording too: see docs/troubleshooting.md.
perf version | grep -qF ' 6.12' || both annotate cpu annotate --objdump /kmapx/bin/objdump --stdio -s kxt_busy_loop
stock_perf diff -s symbol cpu.raw cpu.raw >diff.stock
perf diff -s symbol cpu.data cpu.data >diff.kmapx

record sched "$BUSY" sched record -g
both sched sched sched timehist

if [ -e /sys/kernel/tracing/events/lock/contention_begin ]; then
	record lock "$BUSY" lock record
	both lock lock lock contention
	# perf 6.1 can't list the locks themselves.
	! perf lock contention -h 2>&1 | grep -q lock-addr || both locks lock lock contention -l
fi

if [ "$(uname -m)" = x86_64 ]; then
	record mem "$BUSY" record -a -d -W -c 1 -e "$(kmapx breakpoint kxt_busy_count)" -e "$(kmapx breakpoint jiffies_64)"
	stock_perf mem report -i mem.raw --stdio --sort symbol,symbol_daddr >mem.stock
	perf mem report -i mem.data --stdio --sort symbol,symbol_daddr >mem.kmapx
fi

# Both are made before the recording. The kprobe is stepped in its page, unless it is optimized.
if grep -qw function /sys/kernel/tracing/available_tracers; then
	echo '*getppid' >/sys/kernel/tracing/set_ftrace_filter
	echo function >/sys/kernel/tracing/current_tracer
fi
echo vfs_read+4 vfs_read+5 vfs_read+6 vfs_read+8 vfs_read+9 | tr ' ' '\n' | set_kprobes
big_grep __builtin__ /proc/kallsyms >generated
kmapx-perf record -o generated.data -e cpu-clock -- true
stop_kprobes
echo nop >/sys/kernel/tracing/current_tracer

# probe NAME OPTION...: keeps where the kernel has put the probes. The functions have a type in BTF,
# or none, or several have the name.
probe() {
	local name="$1"
	shift
	attempt "$name" stock_perf probe "$@" -a vfs_read -a 'vfs_writ*' -a vfs_open%return -a name_show \
		-a "part=$(big_awk '$3 ~ /^[a-z_]*\.isra\.0$/ { print $3 }' kallsyms | big_grep -Fxf - /sys/kernel/tracing/available_filter_functions | head -n 1)"
	cut -d ' ' -f 1-5 /sys/kernel/debug/kprobes/list >"$name"
	attempt "$name.listed" stock_perf probe "$@" -l
	: >/sys/kernel/tracing/kprobe_events
}
kmapx-elf --types -o /tmp/types.syms
probe probe.stock
probe probe.kmapx --vmlinux /tmp/types.syms

# The module has gone by the time that perf names the call sites.
record kmem "$BUSY; rmmod kxt_busy" kmem record
both kmem kmem kmem --slab --caller stat

# On x86 this guest's clock is unstable, so each CPU has its own.
kmapx-perf record -o swaps.data -a -e cpu-clock -F 999 --no-clockid -- \
	sh -ec ". /kmapx/perf-lib.sh; turns turns; visit edges b edge_ms=$SPIN_MS" 2>swaps.err
perf script -F comm,ip,sym,dso -i swaps.data >swaps.data.names
attempt check kmapx check swaps.data
kmapx save saved.kmapx
mv /tmp/kmapx home
