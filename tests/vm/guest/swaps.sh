# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# The short form of clocks.sh: quick swaps, in printk's log and on ftrace's default clock.

# shellcheck source=tests/vm/guest/swaps-lib.sh
. /kmapx/swaps-lib.sh

load kmapx
trace_lines $TRACING local
swap 0 0
echo 0 >$TRACING/events/printk/console/enable
cat $TRACING/trace >trace.local
: >$TRACING/trace
dmesg >dmesg.busybox
TZ=EST5 kmapx save --no-refine >saved.local
grep '^btime' /proc/stat >boot-date
