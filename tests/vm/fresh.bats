#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Running commands and the library keep up with the kernel. kallsyms is the truth at each step.

load guest

setup_file() {
	boot fresh
}

# agrees STEP NAME [PATTERN]: each of kallsyms's addresses, or those on lines that match, has its name from
# lookup and decode alike, and NAME is among them.
agrees() {
	local rows address name owner
	rows=$(grep "${3-}" "$1.kallsyms")
	contains "$rows" "$2"
	while read -r address _ name owner; do
		[[ $name == kxt_* ]] && owner=${owner//[][]/}
		equal "$(jq -r "select(.address == \"0x$address\") | [.name, .offset, .owner] | @tsv" "$1.lookup" | xargs)" "$name 0 $owner"
		contains "$(grep "] at 0x$address" "$1.decode")" "($name+0x0/"
	done <<<"$rows"
	forgets "$1"
}

# forgets STEP: no answer has a name that kallsyms no longer has, but in the hint of what has gone.
forgets() {
	local name
	[[ -s $1.lookup && -s $1.decode ]]
	for name in kxt_a_ kxt_b_ _kxt_held; do
		grep -q $name "$1.kallsyms" ||
			run -1 grep $name <(jq -c 'del(.gone)' "$1.lookup") <(sed 's/ (unknown, was [^()]*)$//' "$1.decode")
	done
}

followed() {
	sed -n "s/^$1 //p" followed
}

@test "an address has its module's name, then none, and then the next module's" {
	agrees first kxt_a_hot
	run -1 grep kxt_ gone.kallsyms
	forgets gone
	agrees replaced kxt_b_hot
	equal "$(jq -c '[.name, .gone.name, .gone.owner]' gone.lookup)" '[null,"kxt_a_hot","kxt_spin_a"]'
	contains "$(<gone.decode)" "(unknown, was kxt_a_hot+0x0/"
}

@test "a BPF program is named for as long as it is loaded" {
	has_config BPF_JIT || skip "this kernel makes no code of BPF"
	agrees bpf _kxt_held
	run -1 grep _kxt_held bpf-gone.kallsyms
	agrees bpf-gone kxt_b_hot
}

@test "so are ftrace's trampolines and kprobes' pages" {
	grep -q __builtin__ traced.kallsyms || skip "this kernel lists none"
	agrees traced __builtin__
	agrees retraced __builtin__
}

@test "the answers stay right without kmapx, and once it is back" {
	agrees without kxt_a_hot
	agrees back kxt_b_hot kxt_
	equal "$(jq -r 'select(.name == "kxt_a_hot") | .basis' without.lookup)" elf
	equal "$(jq -r 'select(.name == "kxt_b_hot") | .basis' back.lookup)" elf
}

@test "the descriptor wakes and the snapshot is stale at each change, and not otherwise" {
	equal "$(followed first)" "woke=0 stale=0 refresh=0 shared=1 quiet=1"
	for step in gone replaced $(! has_config BPF_JIT || echo bpf bpf-gone); do
		equal "$step $(followed "$step")" "$step woke=1 stale=1 refresh=1 shared=1 quiet=1"
	done
	for step in without back; do
		contains "$(followed $step)" "woke=1 stale=1 refresh=1 "
	done
}

@test "watch shows the modules' events and those of generated code, in the order of their times" {
	equal "$(jq -r 'select(.module or (.name | test("kxt_held"))) | .event' watch.json | uniq | xargs)" \
		"unload load live$(! has_config BPF_JIT || echo ' code free')"
	jq .time_ns watch.json | sort -cn
}

@test "watch shows generated code where kallsyms has it" {
	has_config BPF_JIT || skip "this kernel makes no code of BPF"
	rows=$(sed '/\[kxt_/d' {bpf,traced}.kallsyms)
	contains "$rows" _kxt_held
	contains "$rows" __builtin__
	while read -r address _ name owner; do
		contains "$(jq -r 'select(.event == "code") | [.start, .name, .owner] | join(" ")' watch.json)" "0x$address $name $owner"
	done <<<"$rows"
}

@test "a source has no descriptor for each CPU, and a child may close the one that it inherits" {
	succeeded forked
	equal "$(<forked.out)" "rings: 2 mapped, 0 open
child: stale 1, refresh No child processes, own source vfs_read
parent: vfs_read"
}

@test "the example profiler gives each sample the module that was there, as two take turns at one address" {
	# Each .ko also has functions from the kernel's headers, where the compiler did not inline them.
	for module in kxt_spin_a kxt_spin_b; do
		elf_symbols "$(ko $module)" | awk -v module=$module '$3 == "FUNC" { print module, $5 }'
	done >functions
	# shellcheck disable=SC2016 # for awk
	run -0 awk 'FILENAME == "functions" { has[$1, $2]; next }
		FILENAME == "spinners" { ran[$1] = "kxt_spin_" $2; next }
		$3 ~ /^kxt_spin/ && $2 in ran { if ($3 == ran[$2] && ($3, $4) in has) right[$2] += $1; else print "wrong:", $0 }
		END { for (pid in ran) if (right[pid] < 20) print "too few:", pid, right[pid] }' functions spinners samples
	equal "$output" ""
	(($(wc -l <spinners) >= 4))
}
