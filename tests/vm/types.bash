# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the bats files that hold variables' types to the debug vmlinux's, which drgn reads for them.

# For setup_file. Sets VMLINUX.
use_drgn() {
	use_vmlinux
	tools_install trixie python3-drgn
}

# judge_types FILE...: leaves "verdicts": see same_types.py.
judge_types() {
	# Only a name that one symbol has means the same variable in both files.
	nm -S --defined-only "$VMLINUX" | awk '{ print $1, (NF == 4 ? $2 : 0), $NF }' | sort -k 3 | uniq -u -f 2 |
		tools_run trixie python3 "$VM/same_types.py" "$VMLINUX" "${@/#/$PWD/}" | sed "s|^$PWD/||" >verdicts
}

# typed FILE LEAST [FAULTS]: it gives at least so many variables a type, and none a wrong one.
typed() {
	cut -d ' ' -f 1,2 verdicts | sort | uniq -c
	equal "$(grep -E "^$1 (${3-different|flattened}) " verdicts)" ""
	(($(grep -c "^$1 same " verdicts) >= $2))
}

# mostly_typed FILE: it gives at least 60% of the variables a type, and at most one in 5,000 a wrong one.
mostly_typed() {
	local all right wrong
	all=$(grep -c "^$1 " verdicts)
	right=$(grep -c "^$1 same " verdicts)
	wrong=$(grep -Ec "^$1 (different|flattened) " verdicts || true)
	echo "# $KERNEL: of $all variables, $right have the right type and $wrong a wrong one" >&3
	grep -E "^$1 (different|flattened) " verdicts || true
	((all > 10000 && right * 100 >= all * 60 && wrong * 5000 <= right + wrong))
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
