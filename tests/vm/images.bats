#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A kernel's image alone, beside its debug vmlinux. Only the test of gdb boots a guest.

load guest
load sizes

setup_file() {
	use_vmlinux
	export OUT=$BATS_FILE_TMPDIR IMAGE
	IMAGE=$(kernel_image)
	kmapx save --no-refine --from "$IMAGE" >"$OUT/tables"
}

# linked NAME: "ADDRESS SIZE" in the debug vmlinux.
linked() {
	elf_symbols "$VMLINUX" | awk -v name="$1" '$5 == name && !found++ { print $1, $2 }'
}

# reads_alike FILE: it gives the image's tables.
reads_alike() {
	kmapx save --no-refine --from "$1" | cmp - tables
}

@test "functions meet the floors, at the vmlinux's addresses, with its build-id and release" {
	meets_target "$(score tables)"
	equal "$(title build_id tables) $(title release tables)" "$(build_id "$VMLINUX") $RELEASE"
	read -r address _ < <(linked vfs_read)
	equal "$(($(table symbols tables | awk '$4 == "vfs_read" { print $1 }')))" "$((address))"
}

@test "--offset moves the symbols, and init code is kept" {
	read -r address size < <(linked start_kernel)
	run -0 kmapx lookup --from "$IMAGE" --offset 0x200000 "$(printf %#x $((address + 0x200004)))"
	contains "$output" " start_kernel+0x4/$size "
}

@test "a vmlinux gives every size, and kmapx-elf's file gives back what it was made from" {
	kmapx save --from "$VMLINUX" >from-vmlinux
	read -r _ count exact _ < <(score from-vmlinux)
	((count > 15000 && exact == count))
	equal "$(grep ' vfs_read ' from-vmlinux | cut -d ' ' -f 1)" "$(grep ' vfs_read ' tables | cut -d ' ' -f 1)"
	kmapx-elf --from "$IMAGE" -o image.syms
	same <(table symbols tables | awk '$6 == "func" { print $1, $2, $4 }') \
		<(kmapx symbols --raw --from image.syms | awk '$6 == "func" { print $1, $2, $4 }')
}

@test "kmapx-elf has the image's types" {
	has_config DEBUG_INFO_BTF || skip "the kernel has no BTF"
	kmapx-elf --from "$IMAGE" -o image.syms
	ask=(gdb-multiarch -nx -batch -ex 'print sizeof(struct task_struct)' -ex 'print &((struct module *)0)->init')
	equal "$("${ask[@]}" image.syms | grep -Eo '[0-9a-fx]+( <.*)?$' | cut -d ' ' -f 1)" \
		"$("${ask[@]}" "$VMLINUX" | grep -Eo '[0-9a-fx]+( <.*)?$' | cut -d ' ' -f 1)"
}

# bats test_tags=amd64,s390x
@test "a module's frame is checked and sized by the release's .ko" {
	! from_source || skip "a stand-in has no modules of its own"
	# A function that has padding after it. The kernel prints the distance to the next symbol.
	read -r name size distance < <(elf_symbols "$(ko xfs)" | bigawk '$3 == "FUNC" { print $4, num($1), num($2), $5 }' | sort -n -k 1,1 -k 2,2 |
		bigawk '$1 == section && name ~ /^xfs_file_/ && $2 > start + size && !found++ { print name, hex(size), hex($2 - start) }
			{ section = $1; start = $2; size = $3; name = $4 }')
	run -0 kmapx decode --from "$IMAGE" <<<" $name+0x4/$distance [xfs]"
	contains "$output" "($name+0x4/$size [xfs])"
	run -0 kmapx decode --from "$IMAGE" <<<" $name+0x4/0x8 [xfs]"
	contains "$output" "no notes for xfs"
}

@test "an image that is cut short is refused" {
	head -c "$(($(wc -c <"$IMAGE") / 4))" "$IMAGE" >part
	run -1 kmapx symbols --from part
	contains "$output" "cut short"
}

# bats test_tags=amd64,arm64
@test "it may be compressed as a whole, or be the .linux section of a UKI" {
	gzip -dcf "$IMAGE" | gzip -1 >image.gz
	reads_alike image.gz
	echo 'void _start(void) {}' | gcc -x c -c -o stub.o -
	objcopy --add-section .linux="$IMAGE" --set-section-flags .linux=alloc,load,data stub.o
	ld -m i386pep --subsystem 10 -e _start -o uki.efi stub.o
	reads_alike uki.efi
}

# bats test_tags=arm64
@test "it may be EFI's zboot, whose header says where the compressed image lies" {
	for compressor in gzip zstd; do
		gzip -dcf "$IMAGE" | $compressor -1 | python3 -c 'import struct, sys
payload = sys.stdin.buffer.read()
header = struct.pack("<4s4sII8x32s", b"MZ", b"zimg", 4096, len(payload), sys.argv[1].encode())
sys.stdout.buffer.write(header.ljust(4096, b"\0") + payload + bytes(512))' $compressor >zboot.efi
		reads_alike zboot.efi
	done
}

# bats test_tags=amd64,arm64
@test "gdb stops a guest at start_kernel" {
	local dir=$BATS_TEST_TMPDIR guest
	guest_fetch
	kmapx-elf --from "$IMAGE" -o image.syms
	cpio --quiet -o -H newc </dev/null >"$dir/initramfs"
	GUEST_CMDLINE=nokaslr GUEST_QEMU_ARGS="-S -gdb unix:$dir/gdb,server=on,wait=off" guest_qemu "$dir" "$dir/console.log" 3>&- &
	guest=$!
	until [[ -S $dir/gdb ]]; do
		kill -0 $guest || die "QEMU has ended: $(<"$dir/qemu.log")"
		sleep 0.1
	done
	run timeout 600 gdb-multiarch -nx -batch image.syms -ex "target remote $dir/gdb" -ex 'hbreak start_kernel' \
		-ex continue -ex 'backtrace 1' -ex kill
	wait $guest || true
	grep -E '^#0 .* start_kernel ' <<<"$output"
}
