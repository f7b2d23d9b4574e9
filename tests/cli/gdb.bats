#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# "kmapx gdb" on dumps of a made-up kernel. Each expected value is what tests/fake has put there.
# shellcheck disable=SC2016 # for gdb

load cli

BANNER='"Linux version 6.12.0-fake (me@here) (gcc) #1 SMP\n"'

# fake FORMAT [OPTION...]: as "vmcore". See tests/fake/main.c.
fake() {
	"$TOP/build/fakekernel" "$@" >vmcore
}

# banner PROGRAM ARGUMENT...: what that kmapx's gdb reads as the kernel's banner.
banner() {
	"$1" gdb "${@:2}" -- -nx -batch -ex 'x/s &linux_banner' </dev/null | sed -n 's/.*<linux_banner>:\t//p'
}

# ask COMMAND...: gdb's answers on "vmcore". What goes to standard error is in "said".
ask() {
	kmapx gdb vmcore -- -nx -batch "${@/#/-ex=}" </dev/null 2>said
}

# The rows of "info threads", from the name on, with each frame's function.
threads() {
	ask 'info threads' | sed -En 's/^. +[0-9]+ +Thread [0-9]+ (.*\)) +(0x[0-9a-f]+ in ([^ ]*)|(<unavailable>)) .*/\1 \3\4/p'
}

# registers THREAD NAME...
registers() {
	ask "thread $1" "info registers ${*:2}" | awk -v names=" ${*:2} " 'index(names, " " $1 " ") { print $2 }' | xargs
}

# only_programs NAME=SCRIPT...: makes the folder "path", to be all of PATH.
only_programs() {
	local each
	rm -rf path
	mkdir path
	for each; do
		printf '#!/bin/sh\n%s\n' "${each#*=}" >"path/${each%%=*}"
		chmod +x "path/${each%%=*}"
	done
}

@test "it opens each form of dump and each machine's, by an operand or by --from" {
	for form in kdump "elf no-note" "elf aarch64" "elf s390x" "elf riscv64" "elf ppc64le"; do
		# shellcheck disable=SC2086 # several arguments
		fake $form
		equal "$form: $(banner kmapx vmcore)" "$form: $BANNER"
	done
	equal "$(banner kmapx --from vmcore)" "$BANNER"
	kmapx save --from vmcore >'-saved $(tables)'
	equal "$(banner kmapx --from '-saved $(tables)' vmcore)" "$BANNER"
}

@test "gdb has the code, the modules and the hook's commands, and its status is the command's" {
	fake elf
	run -7 ask 'disassemble pot_boil' 'info symbol 0xffffffff81006012' 'help kmapx-log' 'quit 7'
	contains "$output" "xor    %eax,%eax"
	contains "$output" "jug_fill + 2"
	contains "$output" "Print the kernel's log"
	run -1 ask 'x/x 0xffffffff82000000'
	contains "$(<said)" "Cannot access memory"
}

@test "a path is text, whatever the user's shell is" {
	fake elf
	name=$'a b\'"$(touch ran)`touch ran`;\\\n!*\xe9'
	mkdir -p -- "-$name/bin" "-$name/share"
	cp "$TOP"/build/bin/kmapx{,-elf} "./-$name/bin"
	cp -r "$TOP/gdb" "./-$name/share/kmapx"
	mv vmcore "./-$name/$name"
	equal "$(SHELL=/bin/false banner "./-$name/bin/kmapx" --from "-$name/$name")" "$BANNER"
	[[ ! -e ran ]]
}

@test "it works once installed, and loads the hook once, also where gdb has loaded a copy" {
	make -s -C "$TOP" install-tools DESTDIR="$PWD/root" PREFIX=/opt/k GDBINITDIR=/init
	ln -s root/opt/k/bin/kmapx link
	fake elf
	equal "$(banner ./link vmcore)" "$BANNER"
	cat >count.py <<-'END'
		import sys
		def count(frame, event, _):
		    if event == "call" and frame.f_code.co_name == "start" and "kmapx" in frame.f_code.co_filename:
		        print("the guard starts")
		sys.setprofile(count)
	END
	SHELL=/bin/false run -0 kmapx gdb vmcore -- -nx -batch -ix count.py -ix root/init/kmapx.py -ex 'python print("SHELL", __import__("os").getenv("SHELL"))'
	equal "$(grep -c 'the guard starts' <<<"$output")" 1
	contains "$output" "SHELL /bin/false"
	rm -r root/opt/k/share/kmapx
	refused "share/kmapx/kmapx_open.py, which is a part of kmapx" ./link gdb vmcore
}

@test "it runs no script of another user's" {
	((EUID == 0)) || skip "only root can give a file away"
	fake elf
	mkdir -p own/share
	cp -r "$TOP/build/bin" own
	cp -r "$TOP/gdb" own/share/kmapx
	chown 65534 own/share/kmapx/kmapx_guard.py
	refused "kmapx_guard.py is not run" own/bin/kmapx gdb vmcore -- -batch
}

@test "the symbol file has no name, and a gdb that is killed leaves nothing" {
	fake elf
	mkdir home
	HOME=$PWD/home TMPDIR=$PWD/home run -137 ask 'python import os; name = gdb.objfiles()[0].filename' \
		'python print("links", os.stat(name).st_nlink, oct(os.stat(name).st_mode), flush=True)' 'python os.kill(os.getpid(), 9)'
	contains "$output" "links 0 0o100600"
	equal "$(find . -type f | sort | xargs)" "./said ./vmcore"
}

@test "where the target can't be opened, it says why, and none of the user's commands runs" {
	fake elf
	kmapx save --from vmcore | sed 's/release=6.12.0/release=6.13.0/' >other
	refused "the release is 6.12.0-fake in vmcore" kmapx gdb --from other vmcore -- -nx -batch -ex 'echo ran'
	refused "nothing: No such file" kmapx gdb nothing
	refused "other is no" kmapx gdb --from other
	fake elf lacks-kallsyms
	refused "vmcore lacks" kmapx gdb vmcore -- -nx -batch -ex 'echo ran'
	run -2 kmapx gdb vmcore other
	run -2 kmapx gdb -
}

@test "a gdb that is missing, or lacks Python or the dump's machine, is passed over or gets the cure" {
	fake elf s390x
	program=$(command -v kmapx)
	only_programs
	refused "there is no gdb in PATH" env PATH="$PWD/path" "$program" gdb vmcore
	only_programs 'gdb=exit 1'
	refused "can't run Python" env PATH="$PWD/path" "$program" gdb vmcore
	only_programs 'gdb=exit 0'
	refused "doesn't know s390:64-bit: install gdb-multiarch" env PATH="$PWD/path" "$program" gdb vmcore
	only_programs 'gdb=exit 1' "gdb-multiarch=exec $(command -v gdb-multiarch) \"\$@\""
	run -0 env PATH="$PWD/path" "$program" gdb vmcore -- -nx -batch -ex 'x/s &linux_banner'
	contains "$output" "$BANNER"
}

CPU='"runner" (pid 9) ??'
INIT='"init" (pid 1, sleeping) pot_stir'
COOK='"cook" (pid 7, disk sleep) pot_stir'
OVEN='"oven" (pid 8, stopped) pot_stir'
GHOST='"ghost" (pid 10, zombie) <unavailable>'
LOST='"lost" (pid 11, sleeping) <unavailable>'

lines() {
	printf '%s\n' "$@"
}

@test "each task that is on no CPU is a thread after the CPUs, also where init_task has no symbol" {
	for form in elf "kdump s390x no-init-task"; do
		# shellcheck disable=SC2086 # several arguments
		fake $form
		equal "$(threads)" "$(lines "$CPU" "$INIT" "$COOK" "$OVEN" "$GHOST" "$LOST")"
		run -1 grep '^kmapx:' said
	done
	contains "$(ask 'thread find oven')" "Thread 4 has target name 'oven'"
	equal "$(ask 'thread apply all backtrace 1' | grep -c '^#0 ')" 6
}

@test "a sleeping task has the registers that its switch has saved, and no others" {
	fake elf
	# The frame lies at 0x120 in the task's room, and has seven words.
	equal "$(registers 3 r15 r14 r13 r12 rbx rbp rip rsp rax eflags)" \
		"0x700 0x701 0x702 0x703 0x704 0x705 0xffffffff81000140 0xffffffff8100b358 <unavailable> <unavailable>"
	fake elf aarch64
	equal "$(registers 3 x18 x19 x28 x29 x30 sp pc cpsr)" \
		"<unavailable> 0x700 0x709 0x70a <unavailable> 0x70b 0xffff800080000140 <unavailable>"
	fake elf s390x
	equal "$(registers 3 r5 r6 r13 r14 r15 pswa pswm)" "<unavailable> 0x701 0x708 0x1000140 0x70a 0x1000140 <unavailable>"
}

@test "a running task whose CPU is not known has no registers, and a name stays text" {
	fake elf no-pid hostile
	equal "$(threads | sed -n '1p; 3p; 5p')" "$(lines '(unknown task) ??' \
		'"\033\042<&#$*}\134\357\277\277" (pid 7, disk sleep) pot_stir' '"runner" (pid 9, on a CPU) <unavailable>')"
}

@test "a damaged list of tasks, a missing page or no BTF loses only that part, and says so" {
	for fault in task-loop task-stray shared-signal; do
		fake elf $fault
		same <(lines "$CPU" "$INIT" "$COOK" "$OVEN" "$GHOST" "$LOST") <(threads)
		contains "$(<said)" "not every task is a thread: the lists of tasks in vmcore break off"
	done
	fake elf no-signal
	equal "$(threads)" "$(lines "$CPU" "$INIT" "$COOK" "$GHOST" "$LOST")"
	fake elf lacks-tasks
	equal "$(threads)" "(pid 9) ??"
	contains "$(<said)" "not every task is a thread"
	fake elf lacks-btf
	equal "$(threads)" "(pid 9) ??"
	contains "$(<said)" "only the CPUs are threads"
}

@test "the last of 12,000 tasks is a thread too, and a gdb that reads no XML gets the threads without names" {
	fake elf crowd
	contains "$(ask 'thread apply 12294 backtrace 1')" '"guest" (pid 13287, sleeping)):
#0  0xffffffff81000140 in pot_stir'
	fake elf
	run -0 kmapx gdb vmcore -- -nx -batch -iex 'set remote threads-packet off' -ex 'info threads'
	contains "$output" "Thread 4 (pid 8, stopped) "
}
