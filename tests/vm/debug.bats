#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# bats file_tags=amd64-6_1,amd64-7_3,s390x-6_12,amd64-6_12-ubuntu24
# kmapx-elf's code, types and flavours, as stock tools read them.

load guest

setup_file() {
	kernel_fetch
	debug_fetch
	debuggers_fetch
	export VMLINUX
	boot debug "$TOP/gdb"
}

# address NAME
address() {
	awk -v name="$1" '$4 == name { print $1; exit }' snapshot
}

ask_gdb() {
	gdb-multiarch -nx -batch "${@/#/--eval-command=}" full.syms
}

@test "eu-elflint passes every flavour, and elfutils reads all of the DWARF" {
	succeeded full
	for file in full.syms one.syms vmlinux drgn.syms; do
		eu-elflint --gnu-ld -d $file
	done
	eu-readelf --numeric-addresses --debug-dump=info --debug-dump=frames full.syms 2>"$BATS_TEST_TMPDIR/errors" >/dev/null
	equal "$(<"$BATS_TEST_TMPDIR/errors")" ""
}

@test "--code has the instructions of the .ko and of the debug vmlinux, and no data" {
	mnemonics() {
		objdump -d --no-show-raw-insn --disassemble="$2" "$1" | awk -F '\t' '/^ *[0-9a-f]+:/ { split($2, word, " "); print word[1] }'
	}
	# The kernel patches calls to the tracer, and returns.
	steady() {
		mnemonics "$@" | grep -Ev '^(call|nop|jmp|ret|int3|brcl|jg|cs|endbr|br|lea|xchg|data16)'
	}
	same <(steady "$(ko overlay)" ovl_dentry_upper; steady "$(ko kxt_fixture)" kxt_cold; steady "$VMLINUX" strncasecmp) \
		<(for name in ovl_dentry_upper kxt_cold strncasecmp; do steady full.syms $name; done)
	equal "$(readelf -SW full.syms | awk '/ PROGBITS / && / W?A / { print }')" ""
}

@test "gdb knows structs, bitfields, enums, prototypes, per-CPU variables and modules' types" {
	contains "$(ask_gdb 'ptype struct task_struct')" "unsigned int sched_reset_on_fork : 1;"
	equal "$(ask_gdb 'print (int)PIDTYPE_SID' 'whatis vfs_read' 'whatis runqueues' 'whatis ovl_dentry_upper' 'ptype pid_t')" \
		"\$1 = 3
type = ssize_t (struct file *, char *, size_t, loff_t *)
type = struct rq
type = struct dentry *(struct dentry *)
type = int"
	contains "$(ask_gdb 'ptype struct nf_conntrack_helper')" "struct hlist_node hnode;"
	contains "$(ask_gdb 'info scope vfs_read')" "optimized out"
}

# layouts FILE: "struct size member:offset...", for names that have one layout.
layouts() {
	pahole -F dwarf "$1" 2>/dev/null | awk '/^struct \w+ \{/ { name = $2; text = "" }
		name && match($0, /^\t[^\t].*\/\* +([0-9]+(: *[0-9]+)?) +([0-9]+) \*\//, found) { text = text " " gensub(/ /, "", "g", found[1]) }
		name && /^\t\/\* size: / { print name, $3, text; name = "" }' | sort -u | awk '{ n[$1]++; line[$1] = $0 } END { for (name in n) if (n[name] == 1) print line[name] }' | sort
}

@test "500 or more structs have the size and member offsets of the debug vmlinux" {
	[[ $VMLINUX.layouts -nt $VMLINUX ]] || { layouts "$VMLINUX" >"$VMLINUX.$$" && mv "$VMLINUX.$$" "$VMLINUX.layouts"; }
	layouts full.syms | bigawk 'NR == FNR { truth[$1] = $0; next }
		$1 in truth { n++; if (truth[$1] != $0) complain($0 "\n" truth[$1]) }
		END { print n, "structs"; verdict(n >= 500) }' "$VMLINUX.layouts" -
}

@test "addr2line and lldb name core and module addresses, and pahole reads .BTF" {
	for name in vfs_read kxt_cold; do
		equal "$(addr2line -f -e full.syms "$(address $name)" | sed -n 1p)" $name
		contains "$(lldb -b -o "image lookup -a $(address $name)" full.syms 2>&1)" "full.syms\`$name"
	done
	contains "$(lldb -b -o 'type lookup list_head' full.syms 2>&1)" "list_head *next;"
	contains "$(pahole -F btf -C list_head full.syms)" "next;"
}

@test "the file for drgn has link-time addresses" {
	succeeded drgn-flavour
	equal "$(elf_symbols drgn.syms | awk '$5 == "init_task" { print $1 }')" \
		"$(nm "$VMLINUX" | bigawk '$3 == "init_task" { print hex(num($1)) }')"
}

@test "on the live kernel, gdb reads jiffies and a task's name, and so does drgn" {
	[[ $ARCH == amd64 ]] || skip "Debian has neither for this machine"
	succeeded gdb
	jiffies=$(sed -n 's/^.1 = //p' gdb.out)
	((jiffies <= $(<jiffies) && jiffies > $(<jiffies) - 60000))
	grep -q '^.2 = "swapper/0' gdb.out
	grep -q '^.3 = 0x1122334455667788' gdb.out
	succeeded drgn
	contains "$(<drgn.out)" "swapper/0 $(address init_task) "
}

@test "with the hook, gdb has the commands, and neither a module that has gone nor another boot gives a value" {
	[[ $ARCH == amd64 ]] || skip "Debian has no gdb for this machine"
	equal "$(grep '^\$' hooked.out | paste -sd ,)" "\$1 = 1,\$2 = 0 '\\000'"
	grep -Eq '^0xffff[0-9a-f]+ kxt_stall$' hooked.out
	equal "$(grep '^\$' unloaded.out)" "\$1 = 1"
	contains "$(<unloaded.err)" "Cannot access memory at address $(address in_exit)"
	contains "$(<rebooted.err)" "is of another boot"
	run -1 grep '^\$' rebooted.out
}

@test "perf takes the event of kmapx breakpoint, and sees the writes" {
	if [[ $ARCH == amd64 ]]; then
		equal "$(<event)" "mem:$(address in_exit)/1:w"
		equal "$(grep -c ' kstrtobool$' watchers)" 3
	else
		run -1 kmapx breakpoint --from snapshot in_exit
		contains "$output" "no hardware breakpoints on s390x"
	fi
}

@test "perf's own test finds that the core's ELF matches kallsyms" {
	grep -a 'ERR\|matches kallsyms\|Using' perf-test.err | head -n 30
	grep -aq 'Using vmlinux for symbols' perf-test.err
	grep -aq 'matches kallsyms.*: Ok' perf-test.err
}

@test "--module and --no-modules choose the owners" {
	owners() {
		readelf -SW "$1" | grep -Eo ' \.text(\.\S+)? ' | xargs
	}
	same <(printf '%s\n' .text .text.kxt_fixture) <(owners one.syms | tr ' ' '\n')
	equal "$(owners vmlinux)" .text
}

@test "kmapx check says whether a file still fits" {
	succeeded fits
	succeeded still-fits
	equal "$(<stale.status)" 1
	contains "$(<stale.out)" "has kxt_stall, which has been unloaded since"
	run -1 kmapx check --from <(sed 's/boot_id=./boot_id=x/' snapshot) full.syms
	contains "$output" "make it again"
}

@test "where kcore is closed it says why, and --full gives the rest" {
	failed closed "locked down for confidentiality"
	[[ ! -e closed.syms ]]
	succeeded rest
	contains "$(<rest.err)" "no code"
	contains "$(readelf -SW rest.syms)" .debug_info
	equal "$(<full.err)" ""
}
