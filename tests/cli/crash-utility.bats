#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The shape of the file for crash, from a made-up kernel. Each expected value is what tests/fake has
# put there. tests/vm/crash-utility.bats gives such a file to crash itself.

load cli

setup() {
	begin_test
	"$TOP/build/fakekernel" elf >vmcore
}

@test "the file for crash has the core's markers and freed symbols with kallsyms's letters, and no module" {
	kmapx-elf --crash --from vmcore -o file
	equal "$(nm -n file | awk '/ (_text|pot_stir|start_kernel|linux_banner|__start_BTF|modules|_edata|_end|jug_fill)$/ { print $2 $3 }' | xargs)" \
		"T_text tpot_stir Tstart_kernel Dlinux_banner R__start_BTF dmodules D_edata B_end"
}

@test "the file for crash has contents, its banner where crash looks, and types" {
	kmapx-elf --crash --from vmcore -o file
	equal "$(readelf -SW file | grep -Eo ' \.(text|init.text|rodata) +[A-Z]+' | xargs)" \
		".text PROGBITS .init.text PROGBITS .rodata PROGBITS"
	equal "$(objdump -h file | awk '$2 == ".rodata" { print $4 }')" "$(nm file | awk '$3 == "__start_rodata" { print $1 }')"
	equal "$(readelf -p .rodata file | sed -n 's/^ *\[ *//p')" '0]  Linux version 6.12.0-fake (me@here) (gcc) #1 SMP\n'
	equal "$(gdb-multiarch -nx -batch -s file -ex 'whatis modules')" "type = struct list_head"
}

@test "kmapx takes the file for crash neither as a source nor as a vmlinux" {
	kmapx-elf --crash --from vmcore -o file
	refused "is only for crash" kmapx symbols --from file
	refused "is for crash" kmapx check --from vmcore file
	refused "kmapx-elf made it" kmapx symbols --from vmcore --vmlinux file
}

@test "--crash leaves no file without the kernel's memory, banner or types, or with other contents" {
	refused "give --from the dump itself" kmapx-elf --crash --from "$SMALL" -o file
	refused "crash needs linux_banner" kmapx-elf --crash --from "$FIXTURES/v1/s390x-6.12.tar.zst" -o file
	run -2 kmapx-elf --crash --drgn --from vmcore -o file
	run -2 kmapx-elf --crash --reduce vmcore -o file
	"$TOP/build/fakekernel" elf lacks-btf >vmcore
	refused "no types" kmapx-elf --crash --from vmcore -o file
	[[ ! -e file ]]
}
