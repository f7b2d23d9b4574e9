#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kmapx-elf's code, types and flavours, made from a full file, as stock tools read them.

load guest

setup_file() {
	use_vmlinux
	boot full
	cd "$OUT" || return
	kmapx-elf --from code.tar.zst --full -o full.syms 2>full.err
	kmapx-elf --from code.tar.zst --module kxt-fixture >one.syms
	kmapx-elf --from code.tar.zst --no-modules --code >vmlinux
	kmapx-elf --from code.tar.zst --drgn -o drgn.syms
}

ask_gdb() {
	gdb-multiarch -nx -batch "${@/#/--eval-command=}" full.syms
}

@test "eu-elflint passes every flavour, and elfutils reads all of the DWARF" {
	equal "$(cat code.err full.err)" ""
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
}

# arguments.bats and places.bats hold the places to the debug vmlinux's.
@test "gdb breaks at the first instruction of the core's and of a module's function, and finds arguments there" {
	for name in vfs_read ovl_dentry_upper; do
		equal "$(ask_gdb "break $name")" "Breakpoint 1 at $(printf %#x "$(address $name)")"
		contains "$(ask_gdb "info scope $name")" "a variable in \$"
	done
}

@test "gdb takes the address of a per-CPU variable with no error" {
	[[ $(ask_gdb 'print &runqueues' 2>&1) =~ ^.'1 = (struct rq *) 0x'[0-9a-f]+(' <runqueues>')?$ ]]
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
	equal "$(elf_symbols drgn.syms | awk '$5 == "init_task" { print $1 }')" \
		"$(nm "$VMLINUX" | bigawk '$3 == "init_task" { print hex(num($1)) }')"
}

@test "--module and --no-modules choose the owners" {
	owners() {
		readelf -SW "$1" | grep -Eo ' \.text(\.\S+)? ' | xargs
	}
	same <(printf '%s\n' .text .text.kxt_fixture) <(owners one.syms | tr ' ' '\n')
	equal "$(owners vmlinux)" .text
}
