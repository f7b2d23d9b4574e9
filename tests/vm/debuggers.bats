#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# gdb and drgn on the running kernel, with no debug package, against /proc.

load guest

setup_file() {
	use_vmlinux
	boot debuggers
}

# covers_tasks FILE: it has every task that lived throughout, and none twice.
covers_tasks() {
	(($(wc -l <"$1") > 30))
	equal "$(sort proc/tasks.{before,after} | uniq -d | grep -vxFf "$1"; sort "$1" | uniq -d)" ""
}

# has_stack FRAMES STACK: the kernel leaves out the scheduler's, and drgn goes on into user space.
has_stack() {
	# The two may choose different aliases of a function.
	first_aliases() {
		table symbols snapshot | awk 'NR == FNR { if (!first[$1]) first[$1] = $4; alias[$4] = first[$1]; next }
			{ printf "%s ", $1 in alias ? alias[$1] : $1 }' - "$1"
	}
	(($(wc -l <"$2") > 2))
	contains "$(first_aliases "$1")" "$(first_aliases <(cut -d ' ' -f 2 "$2" | cut -d + -f 1))"
}

# has_log FILE: it is dmesg's output, up to the line that the guest logged.
has_log() {
	# drgn gives only the first line of a message its time.
	untimed() {
		sed '/a line with/Q; s/^\[[ 0-9.]*\] //' "$1" | tr -cd ' -~\n'
	}
	equal "$(untimed "$1")" "$(untimed proc/dmesg)"
	equal "$(grep -ao '.*a line with' "$1")" "$(grep -ao '.*a line with' proc/dmesg)"
}

@test "on the live kernel, gdb prints variables with no cast, and a CPU's copy of one" {
	succeeded gdb
	grep -q '^.1 = "swapper/0' gdb.out
	grep -qx ".2 = $(<proc/nf_conntrack_max)" gdb.out
	grep -q '^.3 = "swapper/1' gdb.out
}

@test "the gdb script lists tasks and modules, and prints the log with its escapes as text" {
	awk '{ print $2 }' gdb.tasks >"$BATS_TEST_TMPDIR/tasks"
	covers_tasks "$BATS_TEST_TMPDIR/tasks"
	grep -q " $(<proc/sleeper) $(<proc/comm)$" gdb.tasks
	same <(cut -d ' ' -f 1 proc/modules) <(cut -d ' ' -f 2 gdb.modules)
	has_log gdb.log
	grep -qF 'a line with \x1b in it' gdb.log
}

@test "drgn's helpers agree with /proc on tasks, their stacks and files" {
	succeeded drgn
	run -1 grep -E '^(warning|error|critical)' drgn.err
	# Older BTF can't answer these two, which the tests below ask for where it can.
	equal "$(grep Traceback drgn.err | grep -vE '^(pages|module_type) ')" ""
	covers_tasks answers/tasks
	same proc/comm answers/find_task
	same <(tr '\0' '\n' <proc/cmdline) answers/cmdline
	same <(sed 's/anon_inode:.*/[anon_inodefs]/' proc/files) answers/files
	has_stack answers/stack proc/stack
}

@test "they do on pages" {
	readelf -p .BTF "$VMLINUX" >"$BATS_TEST_TMPDIR/names"
	grep -aqw vfs_read "$BATS_TEST_TMPDIR/names"
	grep -aqw vmemmap_populate "$BATS_TEST_TMPDIR/names" ||
		skip "its BTF lacks the function by which drgn tells how pages are kept"
	equal "$(xargs <answers/pages)" "$((0x$(tr -d ' ' <proc/pagemap) & (1 << 55) - 1)) $(tr -d ' ' <proc/code)"
}

@test "they do on the log, modules, CPUs, sysctls, mounts, slabs, disks, network devices and BPF" {
	has_log answers/dmesg
	same <(cut -d ' ' -f 1 proc/modules) answers/modules
	equal "$(paste -sd - answers/cpus)" "$(<proc/online)"
	equal "$(xargs <answers/per_cpu)" "0 swapper/0 1 swapper/1"
	same <(cat proc/{overcommit_memory,osrelease}) answers/sysctls
	same <(cut -d ' ' -f 2 proc/mounts | sort -u) <(sort -u answers/mounts)
	same <(awk 'NR > 2 { print $1 }' proc/slabinfo) answers/slabs
	same <(sort proc/disks) <(sort answers/disks)
	same <(sed -n 's/^ *\(\w*\):.*/\1/p' proc/dev) answers/netdevs
	grep -qx kxt_held answers/bpf
}

@test "drgn takes a module's symbols, types, variables and frames from the plugin" {
	has_stack answers/module_stack module.stack
	same proc/nf_conntrack_max answers/module_variable
	equal "$(<answers/module_symbol)" nf_conntrack_in
	! has_config DEBUG_INFO_BTF_MODULES || equal "$(<answers/module_type)" hnode
}
