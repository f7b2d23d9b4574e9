#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Modules that come, go, stall and fail. The guest fails if any insmod or rmmod does.

load guest

setup_file() {
	boot lifecycle
}

# stall FILE COLUMN: from kxt_stall's row.
stall() {
	table modules "$1" | awk -v column="$2" '$1 == "kxt_stall" { print $column }'
}

@test "a module stuck in its init is listed, with its init code and no .text yet" {
	equal "$(stall loading 6) $(stall loading 3)" "loading -"
	! frees_init || grep -q '^kxt_stall init_text ' loading
	grep -q "^0x$(awk '$3 == "kxt_stall_init" { print $1 }' loading.kallsyms) .* kxt_stall_init kxt_stall func elf$" loading
}

@test "once it is live, its init code is gone" {
	equal "$(stall live 6)" live
	run -1 grep ' init_text ' live
	equal "$(grep -c ' kxt_stall_init ' live)" "$(frees_init && echo 0 || echo 1)"
}

@test "a module stuck in its exit is listed whole, under the same load_id" {
	equal "$(stall unloading 6)" unloading
	equal "$(stall unloading 3)" "$(stall live 3)"
	equal "$(stall unloading 7) $(stall loading 7)" "$(stall live 7) $(stall live 7)"
	grep -q ' kxt_stall_exit kxt_stall func elf$' unloading
}

@test "so is one that was stuck before kmapx came, until it goes" {
	equal "$(stall already-unloading 6)" unloading
	grep -q '^kxt_stall text ' already-unloading
	equal "$(stall after-unload 1)" ""
}

@test "a failed init leaves nothing, and a new load gets a new load_id" {
	failed failed-init "Invalid parameters"
	equal "$(stall after-failure 1)" ""
	(($(stall reloaded 7) > $(stall live 7)))
}

@test "the generation changes when a row does, and not otherwise" {
	equal "$(title generation live.again)" "$(title generation live)"
	equal "$(for file in already-unloading after-unload loading live unloading after-failure reloaded; do
		title generation $file
	done | sort -u | wc -l)" 7
}

@test "a reload of kmapx shows in the instance, and the generation doesn't start again" {
	equal "$(title instance reloaded)" "$(title instance live)"
	(($(title instance instance.1) > $(title instance live)))
	(($(title instance instance.2) > $(title instance instance.1)))
	equal "$(title instance instance.2.events)" "$(title instance instance.2)"
	(($(title generation instance.1) > $(title generation churn.modules.1)))
	(($(title generation instance.2) > $(title generation instance.1)))
}

@test "kmapx check doesn't take a load_id from before the reload for the same load" {
	equal "$(awk '$1 == "kxt_twin" { print $7 }' instance.1 instance.2 | uniq | wc -l)" 1
	succeeded same-instance
	equal "$(<other-instance.status)" 1
	contains "$(<other-instance.out)" "kmapx has been reloaded since /tmp/twin.syms was made"
}

# The count includes threads' stacks, of which a few may come or go.
reclaimed() {
	gave_back held closed dropped 256
}

# The outside truth is in "the symbols are kallsyms's" of tables.bats.
@test "against itself: an open file keeps its instant through an unload and reclaim" {
	grep -q '^kxt_twin ' held
	cmp before-unload held
	# The same request does take the rows, once the file is closed.
	reclaimed
}

# The outside truth is in "the symbols are kallsyms's" of tables.bats.
@test "against itself: after reclaim the core's symbols are the same" {
	reclaimed
	same <(grep ' vmlinux ' after-reclaim) <(table symbols held | grep ' vmlinux ')
}

# The outside truth is in "base, .text, core size and build-id equal" of tables.bats.
@test "against itself: small reads during churn each see one instant" {
	for file in churn.modules.*; do
		kmapx modules --raw --from "$file" | cmp - "$file"
	done
	(($(for file in churn.modules.*; do title generation "$file"; done | sort -u | wc -l) >= 5))
	for file in churn.snapshot.*; do
		kmapx symbols --raw --from "$file" >/dev/null
		same <(table modules "$file" | cut -d ' ' -f 1; echo vmlinux) <(table regions "$file" | cut -d ' ' -f 1 | sort -u)
		for name in kxt_fixture kxt_notext; do
			equal "$(grep -c "^$name text " "$file")" "$(grep -c " ${name}_exit $name func " "$file")"
		done
	done
}

# bats test_tags=amd64
@test "a livepatch's entries for vmlinux's addresses claim nothing" {
	address=$(awk '$3 == ".klp.sym.vmlinux.version_proc_show,0" { print "0x" $1 }' livepatched.kallsyms)
	contains "$(grep "^$address " unpatched)" " version_proc_show vmlinux func code"
	equal "$(grep "^$address " livepatched)" "$(grep "^$address " unpatched)"
	grep -q ' kxt_cmdline_show kxt_livepatch func elf$' livepatched
	run -1 grep -E ' (\.klp\.sym\S*|klp_enable_patch|kxt_livepatch_init) kxt_livepatch ' livepatched
}
