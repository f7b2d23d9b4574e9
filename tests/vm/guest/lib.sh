# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# For scripts in a guest. They run in /out under "sh -e", and only collect
# evidence: the tests that judge it run outside.

export TABLES=/sys/kernel/debug/kmapx

# busybox would run its own.
modprobe() {
	/usr/sbin/modprobe "$@"
}

# These are many times faster than busybox's, once a file has thousands of lines.
big_grep() {
	/usr/bin/grep "$@"
}

big_awk() {
	/usr/bin/mawk "$@"
}

load() {
	local name="$1"
	shift
	/usr/sbin/insmod "/kmapx/$name.ko" "$@"
}

# Loads those that this kernel has as modules.
load_stock() {
	for name; do
		modprobe -q "$name" || true
	done
}

# attempt NAME COMMAND...: keeps NAME.out, NAME.err and NAME.status.
attempt() {
	local name="$1" status=0
	shift
	echo "$(cut -d ' ' -f 1 /proc/uptime): $name" >&2
	"$@" >"$name.out" 2>"$name.err" || status=$?
	echo $status >"$name.status"
}

# await COMMAND...: until it succeeds. The limit of five minutes is only for what never will.
await() {
	local tries=0
	until "$@" >/dev/null 2>&1; do
		[ $((tries += 1)) -lt 3000 ] || fail "gave up waiting for: $*"
		sleep 0.1
	done
}

fail() {
	echo "$*" >&2
	exit 1
}

# ask_qemu COMMAND...: runs them in QEMU's monitor, which needs GUEST_MONITOR. The results disk
# grows when they are done.
ask_qemu() {
	local file="/sys/block/${RESULTS##*/}/size" sectors
	sectors=$(cat "$file")
	printf 'rig: monitor: %s;\n' "$@" "block_resize results $((sectors / 2048 + 1))M" >&2
	await grep -vx "$sectors" "$file"
}

# is_polling PID: it sleeps until one of its descriptors is ready.
is_polling() {
	grep -q 'poll' "/proc/$1/stack"
}

# text_address MODULE: an address in its text. With LTO a module has no .text.
text_address() {
	cat "/sys/module/$1/sections/.exit.text"
}

# until_reused COMMAND...: the command has two modules take a turn each, and prints where they were.
# It is repeated until the two had the same place, which memory that is freed late can prevent.
until_reused() {
	local tries=0 first second
	while [ $((tries += 1)) -le 10 ]; do
		"$@" >/tmp/places
		{ read -r first && read -r second; } </tmp/places || fail "set-up: $1 printed no two places"
		[ "$first" != "$second" ] || return 0
	done
	fail "set-up: in 10 tries, the second module never took the address of the first"
}

# address NAME: from the copy of kallsyms that the script has left in /out.
address() {
	big_awk -v name="$1" '$3 == name { print $1; exit }' kallsyms
}

# set_kprobes: at each "NAME+OFFSET" on standard input where the kernel allows one.
# They patch the code, and record nothing.
set_kprobes() {
	local place
	while read -r place; do
		echo "p $place" 2>/dev/null >>/sys/kernel/tracing/kprobe_events || true
	done
	echo 0 >/sys/kernel/tracing/tracing_on
	echo 1 >/sys/kernel/tracing/events/kprobes/enable
}

vmalloc_kib() {
	awk '$1 == "VmallocUsed:" { print $2 }' /proc/meminfo
}

stop_kprobes() {
	echo 0 >/sys/kernel/tracing/events/kprobes/enable
	: >/sys/kernel/tracing/kprobe_events
}

allow_bpf_names() {
	for switch in /proc/sys/net/core/bpf_jit_enable /proc/sys/net/core/bpf_jit_kallsyms; do
		[ ! -e $switch ] || echo 1 >$switch
	done
}

# save_system DIR: what the kernel itself says, in the shape of a sosreport.
save_system() {
	mkdir -p "$1/proc" "$1/sys/kernel"
	cat /proc/kallsyms >"$1/proc/kallsyms"
	cat /proc/modules >"$1/proc/modules"
	cat /sys/kernel/notes >"$1/sys/kernel/notes"
	cp -r --parents /proc/sys/kernel/random/boot_id /proc/sys/kernel/osrelease \
		/sys/module/*/coresize /sys/module/*/sections /sys/module/*/notes "$1"
}

# hand_over_to_gdb: gives start_stub_guest, outside, the ELF file that it waits for.
hand_over_to_gdb() {
	kmapx-elf >/tmp/stub.syms
	tar -cf "$RESULTS" -C /tmp stub.syms
	sync
	echo "ready for gdb"
}

# use_kmapx_gdb: puts gdb's scripts where "kmapx gdb" looks for them.
use_kmapx_gdb() {
	mkdir -p /kmapx/share
	ln -sfn ../gdb /kmapx/share/kmapx
}

# use_extra PROGRAM...: makes each run from the extra disk, through that root's own loader.
use_extra() {
	local libs name
	libs=$(echo /opt/lib/*-linux-gnu*)
	for name; do
		# shellcheck disable=SC2016 # for the wrapper
		printf '#!/busybox/sh\nexec %s --library-path %s /opt/bin/%s "$@"\n' \
			"$(ls "$libs"/ld*.so.?)" "$libs" "$name" >"/kmapx/bin/${name##*/}"
		chmod +x "/kmapx/bin/${name##*/}"
	done
}
