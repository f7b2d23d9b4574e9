# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Keeps lookup, decode and a user of the library running while the kernel changes under them.

tracing=/sys/kernel/tracing

# step NAME [changed]: asks about each address at which kallsyms has had one of our symbols, at any
# step so far. NAME.kallsyms is the truth. After a change, "follow" waits until it is woken.
step() {
	echo "${2-}" >&7
	read -r answer <&8
	echo "$1 $answer" >>followed
	big_grep -E ' kxt_[ab]_hot|_kxt_held|__builtin__' /proc/kallsyms >"$1.kallsyms" || true
	echo kxt-step >/dev/kmsg
	now=$(dmesg | sed -n 's/ kxt-step$//p' | tail -n 1)
	cut -d ' ' -f 1 ./*.kallsyms | sort -u | while read -r address; do
		echo "0x$address" >&3
		read -r answer <&4
		echo "$answer" >>"$1.lookup"
		echo "$now at 0x$address" >&5
		read -r answer <&6
		echo "$answer" >>"$1.decode"
	done
}

# take_turns [COMMAND]: loads each of the two modules for a while, and runs the command on its letter.
take_turns() {
	for name in a b; do
		load kxt_spin_$name
		text_address kxt_spin_$name
		"${1:-true}" $name
		rmmod kxt_spin_$name
	done
}

# spin a|b: in a process of its own, whose pid tells the profiler's samples apart.
spin() {
	sh -ec "echo \$\$ $1 >>spinners; echo 600 >/sys/module/kxt_spin_$1/parameters/run"
}

allow_bpf_names
load kmapx
kmapx lookup vfs_read >/dev/null
until_reused take_turns
load kxt_spin_a
place=$(text_address kxt_spin_a)
attempt forked forked
mkfifo /tmp/3 /tmp/4 /tmp/5 /tmp/6 /tmp/7 /tmp/8 /tmp/held
kmapx lookup --json-lines </tmp/3 >/tmp/4 2>lookup.err &
kmapx decode </tmp/5 >/tmp/6 2>decode.err &
follow </tmp/7 >/tmp/8 &
kmapx watch --generated --json >watch.json 2>watch.err &
watch=$!
exec 3>/tmp/3 4</tmp/4 5>/tmp/5 6</tmp/6 7>/tmp/7 8</tmp/8
await sh -c "grep perf_event /proc/$watch/maps"

step first
rmmod kxt_spin_a
step gone changed
load kxt_spin_b
[ "$(text_address kxt_spin_b)" = "$place" ] || fail "set-up: kxt_spin_b did not take the address of kxt_spin_a"
step replaced changed

# The program is loaded on a CPU that has been offline, which ends that CPU's perf events.
echo 0 >/sys/devices/system/cpu/cpu1/online
echo 1 >/sys/devices/system/cpu/cpu1/online
step replugged
await grep -q 'with a CPU' watch.err
taskset 2 bpfhold plain >/tmp/held &
read -r jited </tmp/held
# Without a JIT there is no code, and so no change.
change=changed
[ "$jited" != 0 ] || change=
step bpf $change
kill $!
[ "$jited" = 0 ] || await grep -q '"free".*kxt_held' watch.json
step bpf-gone $change

echo sync_filesystem >$tracing/set_ftrace_filter
echo function >$tracing/current_tracer
echo sock_sendmsg+0 | set_kprobes
# The library is allowed a second to see a trampoline.
sleep 1
step traced
echo nop >$tracing/current_tracer
stop_kprobes
kill $watch
wait $watch || true

# One module replaces the other while kmapx is away, and again just as it comes back.
rmmod kmapx kxt_spin_b
load kxt_spin_a
step without changed
rmmod kxt_spin_a
load kmapx
load kxt_spin_b
step back changed
# The kernel has kept the trampoline, and says nothing when it uses it again.
echo function >$tracing/current_tracer
sleep 1
step retraced
echo nop >$tracing/current_tracer
exec 3>&- 5>&- 7>&-
wait
rmmod kxt_spin_b

profile 600 >samples &
profiler=$!
await sh -c "[ \$(grep -c perf_event /proc/$profiler/maps) = 4 ]"
until_reused take_turns spin
until_reused take_turns spin
kill $profiler
wait $profiler
