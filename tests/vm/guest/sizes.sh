# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Saves the core's sizes twice: from a quiet kernel, and from one whose code
# the function tracer and kprobes have patched. Beside each goes the text and
# the ORC table that they came from, to replay in user space.

tracing=/sys/kernel/tracing

# dump FILE FIRST-SYMBOL LAST-SYMBOL
dump() {
	[ -z "$(address "$2")" ] || kcoredump "$(address "$2")" "$(address "$3")" >"$1"
}

save() {
	load kmapx
	cat "$TABLES/snapshot" >"$1.kmapx"
	rmmod kmapx
	dump "$1.text" _stext _etext
}

cat /proc/kallsyms >kallsyms
dump orc_ip __start_orc_unwind_ip __stop_orc_unwind_ip
dump orc __start_orc_unwind __stop_orc_unwind
save quiet

# Probes at the start of one global function in 150, and on instructions within them.
mount -t tracefs none $tracing
awk '$3 == "_etext" { exit } $2 == "T" && $3 !~ /^_/ && ++n % 150 == 0 { print $3 "+0\n" $3 "+9\n" $3 "+12" }' kallsyms |
	set_kprobes
cat /sys/kernel/debug/kprobes/list >kprobes
echo function >$tracing/current_tracer
cat $tracing/current_tracer >tracer
save patched

# What only the helpers list.
for switch in /proc/sys/net/core/bpf_jit_enable /proc/sys/net/core/bpf_jit_kallsyms; do
	[ ! -e $switch ] || echo 1 >$switch
done
mkfifo /tmp/loaded
bpfhold >/tmp/loaded &
read -r bpf_size </tmp/loaded
echo "$bpf_size" >bpf.size
echo nop >$tracing/current_tracer
echo sync_filesystem >$tracing/set_ftrace_filter
echo function >$tracing/current_tracer
load kmapx
grep -E '\[(bpf|__builtin__.*)\]' /proc/kallsyms >pseudo.kallsyms || true
tr '\0' '\n' 2>/dev/null </sys/kernel/btf/vmlinux | grep -cxF .data..percpu >btf.sections || true
kmapx symbols --raw >refined.symbols
kmapx regions --raw >refined.regions
kill $!
echo nop >$tracing/current_tracer
