# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Saves the core's sizes twice: from a quiet kernel, and from one whose code
# the function tracer and kprobes have patched. Beside each goes the text
# that they came from, to replay in user space.

tracing=/sys/kernel/tracing

save() {
	load kmapx
	cat "$TABLES/snapshot" >"$1.kmapx"
	rmmod kmapx
	kcoredump "$(address _stext)" "$(address _etext)" >"$1.text"
}

cat /proc/kallsyms >kallsyms
save quiet

# Probes at the start of functions, and on instructions within them. They are functions for
# sockets, which this guest has none of: under emulation, s390 crashes when it steps a branch.
big_awk '$3 == "_etext" { exit } $2 ~ /[Tt]/ && $3 ~ /^(sock|sk|skb)_/ && ++n % 3 == 0 { print $3 "+0\n" $3 "+9\n" $3 "+12" }' kallsyms |
	set_kprobes
cat /sys/kernel/debug/kprobes/list >kprobes
echo function >$tracing/current_tracer
cat $tracing/current_tracer >tracer
save patched

# What only the helpers list.
allow_bpf_names
mkfifo /tmp/loaded
bpfhold >/tmp/loaded &
read -r bpf_size </tmp/loaded
echo "$bpf_size" >bpf.size
echo nop >$tracing/current_tracer
echo sync_filesystem >$tracing/set_ftrace_filter
echo function >$tracing/current_tracer
load kmapx
big_grep -E '\[(bpf|__builtin__.*)\]' /proc/kallsyms >pseudo.kallsyms || true
kmapx symbols --raw >refined.symbols
kmapx regions --raw >refined.regions
kill $!
echo nop >$tracing/current_tracer
stop_kprobes
