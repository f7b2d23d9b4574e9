# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Saves a module's stubs, and those of its init, while the function tracer uses them.

load kmapx
load kxt_spin_a
grep -r . /sys/module/kxt_spin_a/sections | sed 's|.*/||; s/:/ /' >sections
cat "$TABLES/events" >events
cat "$TABLES/snapshot" >snapshot

# Only ppc64's are told from the code.
[ "$(uname -m)" = ppc64le ] || exit 0
big_awk '$2 == "[kxt_spin_a]" { print $1 }' /sys/kernel/tracing/available_filter_functions >traceable
echo ':mod:kxt_spin_a' >/sys/kernel/tracing/set_ftrace_filter
echo function >/sys/kernel/tracing/current_tracer
kmapx-elf --module kxt_spin_a --code >traced.syms
echo nop >/sys/kernel/tracing/current_tracer
