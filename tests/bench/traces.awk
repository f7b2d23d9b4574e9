# SPDX-License-Identifier: GPL-2.0-or-later
# Reads the rows of a table of symbols, and prints about "bytes" of text in the form "kind", as that
# kernel might have written it from second 100 on. As in a real trace, a few functions take most of
# the lines, unless "uniform" is set.

# Chooses one of four calls in a function. Sets "name", "address", "offset", "frame" and "module".
function pick(    i, inside) {
	i = uniform ? int(rand() * count) : int(count ^ rand()) * 7919 % count
	inside = int((1 + int(rand() * 4)) * size[i] / 5)
	name = names[i]
	module = owner[i]
	address = sprintf("%s%08x", high[i], low[i] + inside)
	offset = sprintf("%s+0x%x", name, inside)
	frame = sprintf("%s/0x%x%s", offset, gap[i], module == "vmlinux" ? "" : " [" module "]")
}

function pointer() {
	return sprintf("ffff8b0f%08x", int(rand() * 2 ^ 26) * 64)
}

function say(text) {
	print text
	bytes -= length(text) + 1
}

function ftrace(text) {
	say(sprintf("%16s-%-7d [%03d] %s %12.6f: %s", task, pid, cpu, rand() < 0.3 ? "d..1." : ".....", now, text))
}

function printk(text,    date) {
	now += 0.00002
	date = 1798761500 + now
	if (kind == "dmesg")
		say(sprintf("[%12.6f] %s", now, text))
	else if (kind == "journal")
		say(strftime("%b %d %T", date, 1) " web1 kernel: " text)
	else if (kind == "journal-iso")
		say(strftime("%FT%T", date, 1) sprintf(".%06d+00:00 web1 kernel: ", now % 1 * 1e6) text)
	else
		say(sprintf("{\"_TRANSPORT\":\"kernel\",\"PRIORITY\":\"4\",\"__REALTIME_TIMESTAMP\":\"%d\",\"_HOSTNAME\":\"web1\"," \
			    "\"_SOURCE_MONOTONIC_TIMESTAMP\":\"%d\",\"MESSAGE\":\"%s\"}", date * 1e6, now * 1e6, text))
}

function oops(    i) {
	pick()
	printk("WARNING: CPU: " cpu " PID: " pid " at fs/inode.c:417 " frame)
	printk("CPU: " cpu " UID: 0 PID: " pid " Comm: " task " Not tainted " release " #1")
	printk("RIP: 0010:" frame)
	printk("Code: 90 90 66 0f 1f 00 0f 1f 44 00 00 48 8b 05 08 20 00 00 48 83 c0 01 <0f> 0b 07 c3 cc cc cc cc 66 66 2e 0f")
	for (i = 10; i < 15; i++) {
		pick()
		printk("R" i ": " pointer() " RBX: 0000000000000010 RCX: " address)
	}
	printk("Call Trace:")
	printk(" <TASK>")
	for (i = 0; i < 16; i++) {
		pick()
		printk((rand() < 0.3 ? " ? " : " ") frame)
	}
	printk(" </TASK>")
	printk("---[ end trace 0000000000000000 ]---")
}

function entry(    i, callee) {
	pick()
	if (kind == "function") {
		callee = address
		pick()
		ftrace("0x" callee " <-0x" address)
	} else if (kind == "names") {
		callee = name
		pick()
		ftrace(callee " <-" name)
	} else if (kind == "events" && rand() < 0.5) {
		ftrace("kmalloc: call_site=" frame " ptr=" pointer() " bytes_req=48 bytes_alloc=64 gfp_flags=GFP_KERNEL|__GFP_ZERO node=-1 accounted=false")
	} else if (kind == "events" && rand() < 0.5) {
		ftrace("kfree: call_site=" address " ptr=" pointer())
	} else if (kind == "events") {
		ftrace("sched_switch: prev_comm=" task " prev_pid=" pid " prev_prio=120 prev_state=S ==> next_comm=swapper/" cpu " next_pid=0 next_prio=120")
	} else if (kind == "stacks") {
		ftrace("<stack trace>")
		for (i = 0; i < 10; i++) {
			pick()
			say(" => " frame)
		}
	} else if (kind == "perf") {
		say(sprintf("%s %7d [%03d] %12.6f:     250000 cpu-clock:pppH: ", task, pid, cpu, now))
		for (i = 0; i < 8; i++) {
			pick()
			say("\t" address " " offset " (" (module == "vmlinux" ? "[kernel.kallsyms]" : "/lib/modules/" release "/" module ".ko") ")")
		}
		say("\t    7f3a1c2e4b17 __libc_read+0x17 (/usr/lib/x86_64-linux-gnu/libc.so.6)\n")
	} else if (kind == "oops") {
		kind = "dmesg"
		oops()
		exit
	} else if (rand() < 0.03) {
		oops()
	} else {
		printk(sprintf("usb 1-%d: new high-speed USB device number %d using xhci_hcd", cpu, pid % 100))
	}
}

# Sets the last function's size as the kernel prints it: the distance to the next symbol.
function end_function(here) {
	if (count && !gap[count - 1] && here != low[count - 1])
		gap[count - 1] = $5 == owner[count - 1] && here > low[count - 1] ? here - low[count - 1] : size[count - 1]
}

BEGIN { count = 0 }

# awk's numbers can't hold an address, so only the low eight digits are added to.
{
	here = strtonum("0x" substr($1, length($1) - 7))
	end_function(here)
}

$6 == "func" && $3 ~ /^[tT]$/ && strtonum($2) && $5 !~ /^\[/ && here != low[count - 1] {
	high[count] = substr($1, 3, length($1) - 10)
	low[count] = here
	size[count] = strtonum($2)
	names[count] = $4
	owner[count++] = $5
}

END {
	srand(1)
	split("bash kworker/u8:2 postgres <idle> nginx", tasks)
	for (now = 100; bytes > 0; now += rand() / 2000) {
		if (!task || rand() < 0.05) {
			task = tasks[1 + int(rand() * 5)]
			pid = int(rand() * 30000)
			cpu = int(rand() * 8)
		}
		entry()
	}
}
