#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Variables' types, as gdb, drgn and "kmapx breakpoint" use them; and the reduced vmlinux.

load guest

# The kernel's BTF as it would be with every global variable in it, which Debian's lacks.
encode_variables() {
	tools_run trixie pahole -j --btf_features=default,global_var --btf_encode_detached="$1" "$VMLINUX"
}

has_variables() {
	has_config DEBUG_INFO_BTF && has_config KALLSYMS_ALL
}

setup_file() {
	local files=("$VM/guest/ask_drgn.py" "$TOP/gdb/kmapx_gdb.py")
	kernel_fetch
	has_variables || return 0
	kernel_build
	debug_fetch
	debuggers_fetch
	tools_install trixie pahole python3-drgn
	ID=$(readelf -n "$VMLINUX" 2>/dev/null | sed -n 's/.*Build ID: //p')
	REDUCED=$BATS_FILE_TMPDIR/$ID.debug
	export VMLINUX ID REDUCED
	kmapx-elf --reduce "$VMLINUX" -o "$REDUCED"
	if [[ $KERNEL == amd64-6.1 ]]; then
		cached "$KERNEL_DIR/vmlinux.btf-with-variables" encode_variables
		files+=("$KERNEL_DIR/vmlinux.btf-with-variables")
	fi
	# As if it had been built for an update of the kernel that kept the release's name.
	sed "s/\(\x00#\)[0-9]\([^\x00]* SMP \)/\1X\2/" "$BUILD/kmod/kmapx.ko" >"$BATS_FILE_TMPDIR/misfit.ko"
	boot variables "$REDUCED" "$BATS_FILE_TMPDIR/misfit.ko" "${files[@]}"
	cd "$OUT" || return
	# Only a name that one symbol has means the same variable in both files.
	nm -S --defined-only "$VMLINUX" | awk '{ print $1, (NF == 4 ? $2 : 0), $NF }' | sort -k 3 | uniq -u -f 2 |
		tools_run trixie python3 "$VM/same_types.py" "$VMLINUX" "$OUT"/*.syms | sed "s|^$OUT/||" >verdicts
}

setup() {
	has_variables || skip "the kernel has no BTF, or lists no variables"
	cd "$OUT" || return
}

# typed FILE LEAST [FAULTS]: it gives at least so many variables a type, and none a wrong one.
typed() {
	cut -d ' ' -f 1,2 verdicts | sort | uniq -c
	equal "$(grep -E "^$1 (${3-different|flattened}) " verdicts)" ""
	(($(grep -c "^$1 same " verdicts) >= $2))
}

# all_exact TABLES: so are the sizes of all of the core's functions and variables.
all_exact() {
	local score
	score=$(score_sizes "$VMLINUX" "$1")
	echo "$score"
	equal "$(awk '$1 == "basis" && $2 != "elf" || $1 ~ /^(functions|data)$/ && $2 != $3 || $1 == "wrong" && $2' <<<"$score")" ""
}

# offset_of STRUCT MEMBER: according to the debug vmlinux.
offset_of() {
	ask_vmlinux "drgn.offsetof(prog.type('struct $1'), '$2')"
}

ask_vmlinux() {
	tools_run trixie python3 -c "import drgn
prog = drgn.Program()
prog.extra_module('', create=True).try_file('$VMLINUX')
print($1)"
}

address() {
	table symbols snapshot | awk -v name="$1" '$4 == name { print $1; exit }'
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

@test "every type that --types claims is the debug vmlinux's" {
	succeeded types
	equal "$(<types.err)" ""
	typed types.syms 1000
	equal "$(gdb-multiarch -nx -batch -ex 'print (int)(s8)255' types.syms)" "\$1 = -1"
}

@test "that includes every static of the table that this kernel has" {
	names=$(sed -n '/statics\[\]/,/^};/s/^\t{ "\(\w*\)".*/\1/p' "$TOP/helper/lib/types/headers.c")
	(($(wc -w <<<"$names") > 10))
	equal "$(grep '^types.syms missing ' verdicts | cut -d ' ' -f 3 | grep -xF "$names")" ""
}

@test "gdb knows the types of the core's variables, and of those that a module exports" {
	equal "$(gdb-multiarch -nx -batch -ex 'whatis init_task.comm' -ex 'whatis modules' -ex 'whatis jiffies_64' \
		-ex 'whatis nf_conntrack_max' -ex 'whatis nf_conntrack_hash' types.syms 2>&1)" "type = char [16]
type = struct list_head
type = u64
type = unsigned int
type = struct hlist_nulls_head *"
}

@test "without the module, --types says what is missing" {
	succeeded unloaded
	contains "$(<unloaded.err)" "few variables have types"
}

@test "a module that was built for another build of the kernel declares nothing" {
	grep -q ' decl$' snapshot
	equal "$(grep -c ' decl$' misfit.symbols) $(wc -c <misfit.declarations)" "0 0"
	grep -q ' data$' misfit.symbols
	grep -q '^note *sizes .*no declarations for this build' misfit-check.out
}

@test "kmapx check counts the variables by how their sizes are known" {
	count() {
		table symbols snapshot | grep -c " vmlinux object $1$"
	}
	grep -Eq "^ok +sizes .*variables: 0 from a vmlinux, $(count decl) from their declarations, $(count data) from their bytes" check.out
	equal "$(grep -c 'no declarations' check.out)" 0
}

@test "lookup names the member at an address" {
	offset=$(offset_of task_struct 'comm[3]')
	run -0 kmapx lookup --members --from snapshot --vmlinux "$REDUCED" "$(printf '0x%x' $(($(address init_task) + offset)))"
	contains "$output" "member=init_task.comm[3]"
	succeeded members
	contains "$(<members.out)" "member=init_uts_ns."
}

# bats test_tags=amd64
@test "on the live kernel, gdb prints variables with no cast, and a CPU's copy of one" {
	succeeded gdb
	grep -q '^.1 = "swapper/0' gdb.out
	grep -qx ".2 = $(<proc/nf_conntrack_max)" gdb.out
	grep -q '^.3 = "swapper/1' gdb.out
}

# bats test_tags=amd64
@test "the gdb script lists tasks and modules, and prints the log with its escapes as text" {
	awk '{ print $2 }' gdb.tasks >"$BATS_TEST_TMPDIR/tasks"
	covers_tasks "$BATS_TEST_TMPDIR/tasks"
	grep -q " $(<proc/sleeper) $(<proc/comm)$" gdb.tasks
	same <(cut -d ' ' -f 1 proc/modules) <(cut -d ' ' -f 2 gdb.modules)
	has_log gdb.log
	grep -qF 'a line with \x1b in it' gdb.log
}

# bats test_tags=amd64
@test "drgn's helpers agree with /proc on tasks, their stacks and files" {
	succeeded drgn
	# Older BTF can't answer these two, which the tests below ask for where it can.
	equal "$(grep Traceback drgn.err | grep -vE '^(pages|module_type) ')" ""
	covers_tasks answers/tasks
	same proc/comm answers/find_task
	same <(tr '\0' '\n' <proc/cmdline) answers/cmdline
	same <(sed 's/anon_inode:.*/[anon_inodefs]/' proc/files) answers/files
	has_stack answers/stack proc/stack
}

# bats test_tags=amd64
@test "they do on pages" {
	readelf -p .BTF "$VMLINUX" >"$BATS_TEST_TMPDIR/names"
	grep -aqw vfs_read "$BATS_TEST_TMPDIR/names"
	grep -aqw vmemmap_populate "$BATS_TEST_TMPDIR/names" ||
		skip "its BTF lacks the function by which drgn tells how pages are kept"
	equal "$(xargs <answers/pages)" "$((0x$(tr -d ' ' <proc/pagemap) & (1 << 55) - 1)) $(tr -d ' ' <proc/code)"
}

# bats test_tags=amd64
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

# bats test_tags=amd64
@test "drgn takes a module's symbols, types, variables and frames from its own file" {
	has_stack answers/module_stack module.stack
	same proc/nf_conntrack_max answers/module_variable
	equal "$(<answers/module_symbol)" nf_conntrack_in
	! has_config DEBUG_INFO_BTF_MODULES || equal "$(<answers/module_type)" hnode
}

# bats test_tags=amd64
@test "breakpoint watches a variable by its name alone, an element of a member, and one CPU's copy" {
	equal "$(<swappiness.event)" "mem:$(address vm_swappiness)/$(ask_vmlinux "drgn.sizeof(prog['vm_swappiness'])"):w"
	equal "$(wc -l <swappiness.writers)" 3
	offset=$(offset_of uts_namespace 'name.nodename[2]')
	equal "$(<hostname.event)" "$(printf 'mem:0x%x/1:w' $(($(address init_uts_ns) + offset)))"
	[[ -s hostname.writers ]]
	equal "$(awk '{ print $1 }' forks.writers | sort -u)" "[001]"
}

# bats test_tags=amd64
@test "breakpoint says what is wrong with a name" {
	failed no-cpu "give --cpu"
	failed no-member "has no member" nothing
	failed past-end 16
}

# bats test_tags=amd64-6_1
@test "where BTF lists the global variables, they have their sizes and types from it" {
	score=$(score_sizes "$VMLINUX" btf.symbols)
	echo "$score"
	contains "$score" "wrong 0"
	(($(awk '$1 == "basis" && $2 == "btf" { print $3 }' <<<"$score") > 10000))
	# BTF has only the number of all elements for an array of several dimensions.
	typed btf.syms 10000 different
}

@test "the reduced vmlinux has at most 5 MB, and elfutils finds no fault in it" {
	stat -c %s "$REDUCED"
	(($(stat -c %s "$REDUCED") <= 5000000))
	contains "$(readelf -n "$REDUCED")" "$ID"
	eu-elflint --gnu-ld -d "$REDUCED"
}

@test "in its standard place it makes every size exact, for the commands and for the library" {
	all_exact fleet.symbols
	equal "$(cut -d ' ' -f 2- fleet.library)" "vm_swappiness+0x0/0x4 vmlinux elf"
	truth=$(awk '$5 == "vmlinux" && $7 == "elf" && $6 == "func" { print $2, $4 }' fleet.symbols | sort -u)
	files=(fleet.syms)
	# Of the files that kmapx-perf gives perf, the largest is the core's.
	[[ $ARCH != amd64 ]] || files+=("$(find fleet.cache -name elf -printf '%s %p\n' | sort -n | sed -n '$s/.* //p')")
	for file in "${files[@]}"; do
		equal "$(elf_symbols "$file" | awk '{ print $2, $5 }' | sort -u | comm -13 - <(echo "$truth") | head)" ""
	done
}

@test "and it gives every listed variable its type" {
	succeeded fleet
	typed fleet.syms 10000
	equal "$(awk 'NR == FNR { if ($5 == "vmlinux" && $6 ~ /object|percpu/) listed[$4]; next }
		$1 == "fleet.syms" && $2 == "missing" && $3 in listed' fleet.symbols verdicts | head)" ""
}

@test "debuginfod can serve it" {
	install -D "$REDUCED" "$BATS_TEST_TMPDIR/server/buildid/$ID/debuginfo"
	export DEBUGINFOD_URLS=file://$BATS_TEST_TMPDIR/server DEBUGINFOD_CACHE_PATH=$BATS_TEST_TMPDIR/cache
	kmapx symbols --raw --from snapshot --debuginfod >"$BATS_TEST_TMPDIR/served"
	all_exact "$BATS_TEST_TMPDIR/served"
	kmapx-elf --types --from snapshot --debuginfod -o "$BATS_TEST_TMPDIR/served.syms"
	equal "$(gdb-multiarch -nx -batch -ex 'whatis vm_swappiness' "$BATS_TEST_TMPDIR/served.syms")" "type = int"
}
