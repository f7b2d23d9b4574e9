#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# gdb with kmapx's hook, on made-up dumps and a made-up /proc.

load cli

BOOT=00112233-4455-6677-8899-aabbccddeeff
OTHER_BOOT=ff112233-4455-6677-8899-aabbccddeeff

# symbol_file NAME [SED-SCRIPT]: a kernel whose image has two pages, and one module. TITLE adds to its title.
symbol_file() {
	local title="1 generation=1 arch=${MACHINE:-x86_64} release=6.1.0 boot_id=$BOOT ${TITLE-}"
	sed -E "${2-}" >"$1.tables" <<-END
		# kmapx modules $title rows=1
		# name base text_start text_size core_size state load_id build_id
		jug 0xffffffffc0400000 - - 0x1000 live 1 -
		# kmapx regions $title rows=3
		# owner kind start size
		vmlinux text 0xffffffff81000000 0x1000
		vmlinux data 0xffffffff81001000 0x1000
		jug data 0xffffffffc0400000 0x1000
		# kmapx symbols $title rows=16
		# address size type name owner kind basis
		0xffffffff81000000 0x0 T _stext vmlinux marker none
		0xffffffff81000000 0x10 T vfs_read vmlinux func elf
		0xffffffff81000800 0x0 T __hyp_idmap_text_start vmlinux marker none
		0xffffffff81000900 0x0 T __hyp_text_end vmlinux marker none
		0xffffffff81001000 0x4 D panic_on_oops vmlinux object elf
		0xffffffff81001010 0x10 b sysctl_bootid vmlinux object elf
		0xffffffff81001020 0x8 B hyp_mem_base vmlinux object elf
		0xffffffff81001028 0x8 B hyp_mem_size vmlinux object elf
		0xffffffff81001400 0x0 D __init_begin vmlinux freed none
		0xffffffff81001500 0x0 D __per_cpu_start vmlinux marker none
		0xffffffff81001500 0x4 D counter vmlinux percpu elf
		0xffffffff81001600 0x0 D __init_end vmlinux marker none
		0xffffffff81001800 0x0 B __hyp_bss_start vmlinux marker none
		0xffffffff81001800 0x4 B hyp_variable vmlinux object elf
		0xffffffff81001900 0x0 B __hyp_bss_end vmlinux marker none
		0xffffffffc0400000 0x4 d jug_level jug object elf
	END
	kmapx-elf --symbols-only --from "$1.tables" -o "$1"
}

# core PATH [with-module]: each word of its memory is 7, but for the variables that the hook reads.
# The image lies at physical 0x2000, and the hypervisor's pool at 0x5000.
core() {
	python3 - "${MACHINE:-x86_64}" "$BOOT" "${2-}" >"$1" <<-'END'
		import struct, sys
		TEXT, LINEAR, PAGE = 0xffffffff81000000, 0xffff888000000000, 4096
		number, status_size = {"x86_64": (62, 336), "aarch64": (183, 392)}[sys.argv[1]]
		def note(name, kind, data):
		    return struct.pack("<III", len(name), len(data), kind) + name + bytes(-len(name) % 4) + data + bytes(-len(data) % 4)
		notes = note(b"CORE\0", 1, bytes(status_size)) + note(b"VMCOREINFO\0", 0, f"OSRELEASE=6.1.0\nSYMBOL(_stext)={TEXT:x}\n".encode())
		memory = bytearray(struct.pack("<I", 7) * 2 * PAGE)
		struct.pack_into("<16sQQ", memory, 3 * PAGE + 16, bytes.fromhex(sys.argv[2].replace("-", "")), 5 * PAGE, PAGE)
		loads = [(TEXT, 2 * PAGE, 2 * PAGE, 2), (LINEAR, 0, 0, 8)] + [(0xffffffffc0400000, 0, -1, 1)] * bool(sys.argv[3])
		header = struct.pack("<16sHHIQQQI6H", b"\x7fELF\2\1\1", 4, number, 1, 0, 64, 0, 0, 64, 56, 1 + len(loads), 0, 0, 0)
		header += struct.pack("<II6Q", 4, 0, 512, 0, 0, len(notes), len(notes), 0)
		for address, offset, physical, pages in loads:
		    header += struct.pack("<IIQQq3Q", 1, 7, PAGE + offset, address, physical, pages * PAGE, pages * PAGE, 0)
		sys.stdout.buffer.write((header.ljust(512, b"\0") + notes).ljust(PAGE, b"\0") + memory)
	END
}

# Most tests need only these two files, as they are.
setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	symbol_file syms
	core vmcore
}

setup() {
	begin_test
	cp "$BATS_FILE_TMPDIR"/{syms,vmcore} .
}

make_proc() {
	mkdir -p proc/sys/kernel/random
	core proc/kcore with-module
	echo "$BOOT" >proc/sys/kernel/random/boot_id
	echo 'jug 4096 0 - Live 0xffffffffc0400000' >proc/modules
	printf '  %s\n' '00002000-00002fff : Kernel code' '00003000-00003fff : Kernel data' >proc/iomem
}

hooked_gdb() {
	gdb-multiarch -nx -batch -ix "$TOP/gdb/kmapx_hook.py" "$@" </dev/null 2>&1 || true
}

# values "PLACE..." GDB-ARGUMENT...: the number at each name or address, or "error" or "unknown".
values() {
	local place commands=()
	for place in $1; do
		[[ $place == 0x* ]] || place="&$place"
		commands+=(-ex "print *(int *)$place")
	done
	hooked_gdb "${@:2}" "${commands[@]}" | tee said |
		sed -En 's/^\$[0-9]+ = //p; s/^Cannot access memory.*/error/p; s/^No symbol (table|").*/unknown/p; s/^Python Exception.*|^Traceback.*/exception/p' | xargs
}

@test "with no target, code and variables are errors however gdb got the file, and keep their names" {
	equal "$(gdb-multiarch -nx -batch -ex 'print (int)panic_on_oops' syms)" "\$1 = 0"
	for way in syms --se=syms "-e /bin/true -s syms" "-e syms -s syms" "-ex file:syms" "-ex exec-file:syms -ex symbol-file:syms" \
		"/bin/true -ex add-symbol-file:syms"; do
		read -ra words <<<"$way"
		equal "$way: $(values "panic_on_oops vfs_read jug_level" "${words[@]//:/ }")" "$way: error error error"
	done
	equal "$(values 0xffffffff81001000 -e syms)" error
	equal "$(values panic_on_oops syms -ex "source $TOP/gdb/kmapx_hook.py")" error
	equal "$(hooked_gdb -ex 'info symbol 0xffffffff81001002' syms)" "panic_on_oops + 2 in section .data"
}

@test "a dump gives what it has, and the file does not stand in for the rest" {
	equal "$(values "panic_on_oops vfs_read jug_level" syms vmcore)" "7 7 error"
	equal "$(values "panic_on_oops jug_level" -c vmcore -ex 'file syms')" "7 error"
	equal "$(values panic_on_oops syms vmcore -ex core-file)" error
	head -c 16384 vmcore >short
	equal "$(values "vfs_read panic_on_oops" syms short)" "7 error"
	printf 'KDUMP   %040d' 0 >compressed
	equal "$(values panic_on_oops syms compressed)" error
}

@test "the files may have any name, in any locale" {
	for name in "d'été 1" $'latin\xe9'; do
		mkdir "$name"
		cp syms vmcore "$name"
		for locale in C C.UTF-8; do
			equal "$(LC_ALL=$locale values "panic_on_oops jug_level" "$name/syms" "$name/vmcore")" "7 error"
		done
	done
}

@test "a per-CPU variable's freed template is not its value" {
	equal "$(values counter syms vmcore)" error
}

@test "a command says whether it lacks a variable, or only its type" {
	symbol_file syms s/panic_on_oops/init_task/
	run -0 hooked_gdb syms vmcore -ex kmapx-tasks -ex kmapx-modules
	contains "$output" "init_task has no type: that needs the kernel's BTF"
	contains "$output" "doesn't list modules: that needs CONFIG_KALLSYMS_ALL"
}

@test "a file of another release, place or boot is refused, whether it comes before the dump or after" {
	for change in s/release=6.1.0/release=6.2.0/ s/0xffffffff810/0xffffffff820/ "s/$BOOT/$OTHER_BOOT/"; do
		symbol_file syms "$change"
		equal "$(values panic_on_oops syms vmcore)" unknown
		contains "$(<said)" "is of another boot"
		equal "$(values panic_on_oops -c vmcore -ex 'symbol-file syms')" error
		contains "$(<said)" "is of another boot"
		equal "$(values panic_on_oops /bin/true -ex 'add-symbol-file syms' -ex 'core-file vmcore')" unknown
	done
}

@test "on the running kernel, so is a file from before a reboot; and a module that has gone or moved is an error" {
	make_proc
	equal "$(values "panic_on_oops jug_level" syms proc/kcore)" "7 7"
	for row in '' 'jug 4096 0 - Live 0xffffffffc0500000'; do
		echo "$row" >proc/modules
		equal "$(values "panic_on_oops jug_level" syms proc/kcore)" "7 error"
	done
	echo "$OTHER_BOOT" >proc/sys/kernel/random/boot_id
	equal "$(values panic_on_oops syms proc/kcore)" unknown
}

@test "a protected hypervisor's code, data and pool are errors, also by the linear map" {
	export MACHINE=aarch64
	make_proc
	places="panic_on_oops 0xffff888000004000 0xffffffff81000800 hyp_variable 0xffff888000002800 0xffff888000005000"
	for case in "protected_kvm=1:7 7 error error error error" ":7 7 error error error error" "protected_kvm=0:7 7 7 7 7 7"; do
		TITLE=${case%:*} symbol_file syms
		equal "${case%:*}:$(values "$places" -s syms -c proc/kcore)" "$case"
	done
	# Without CONFIG_KALLSYMS_ALL, nothing says which of the data is the hypervisor's.
	symbol_file syms '/^0xffffffff81001/d; s/rows=16/rows=5/'
	equal "$(values "vfs_read 0xffffffff81001800" syms proc/kcore)" "7 error"
}

@test "for any other file it changes nothing, and it leaves the user's own regions" {
	questions=(-ex 'info mem' -ex 'show mem inaccessible-by-default' -ex 'help kmapx-log' -ex 'python print(sorted(globals()))')
	echo 'int zero; int main(void) { return zero; }' | gcc -g -no-pie -x c -o program -
	run -0 hooked_gdb program -ex 'print zero' "${questions[@]}"
	contains "$output" "\$1 = 0"
	equal "$output" "$(gdb-multiarch -nx -batch program -ex 'print zero' "${questions[@]}" 2>&1)"
	run -0 hooked_gdb -ex 'mem 0x10 0x20 wo' -ex 'file syms' -ex 'file program' -ex 'info mem'
	equal "$(grep -c ' wo ' <<<"$output")" 1
}

@test "it can tell that a region of the user's has kept one of its own out" {
	ask='python import kmapx_guard; kmapx_guard.forbid([(0x1000, 0x9000)]); print("in force:", kmapx_guard.is_in_force())'
	contains "$(hooked_gdb -ex "$ask")" "in force: True"
	contains "$(hooked_gdb -ex 'mem 0x1000 0x1010 wo' -ex "$ask")" "in force: False"
}

@test "its reader of ELF headers refuses a damaged file, and never fails in another way" {
	PYTHONPATH=$TOP/gdb timeout 300 python3 -B - <<-'END'
		import os, random, kmapx_elf
		random.seed(1)
		for reader, name in (kmapx_elf.SymbolFile, "syms"), (kmapx_elf.Core, "vmcore"):
		    whole, refused = open(name, "rb").read()[:4096], 0
		    reader(name)
		    for _ in range(3000):
		        data = bytearray(whole[:random.choice([len(whole)] * 9 + [random.randrange(1, len(whole))])])
		        for _ in range(random.randrange(1, 12)):
		            data[random.randrange(min(len(data), random.choice([64, 4096])))] = random.choice([0, 255, random.randrange(256)])
		        open("damaged", "wb").write(data)
		        try:
		            reader("damaged")
		        except ValueError:
		            refused += 1
		        # ext4 would flush a file that is written over.
		        os.unlink("damaged")
		    assert 100 < refused < 2900, refused
	END
}
