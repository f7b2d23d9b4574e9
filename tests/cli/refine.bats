#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Sizes from a vmlinux, which here is a small file that the linker has made.

load cli

ID=00112233445566778899aabbccddeeff00112233

# link_vmlinux BUILD-ID: "vmlinux", linked 1 MiB above where the snapshot has it.
link_vmlinux() {
	cat >vmlinux.s <<-'END'
		.text
		_stext: .skip 0x20
		.type f, %function; f: .skip 0xe0; .size f, 0x2a
		.type g.isra.0, %function; g.isra.0: .skip 0x200; .size g.isra.0, 0x108
		g.llvm.1: .skip 0x2d00
		.type jiffies_64, %object; jiffies_64: .skip 4; .size jiffies_64, 4
		.type g.cold, %function; g.cold: .skip 4; .size g.cold, 4
	END
	gcc -nostdlib -static -Wl,-e0,-Ttext=0x101000,"--build-id=0x$1" -o vmlinux vmlinux.s
}

row() {
	awk -v name="$1" '$4 == name { print $2, $6, $7 }' <<<"$output"
}

@test "--vmlinux gives a size where name and address both match, and says elf" {
	link_vmlinux $ID
	run -0 kmapx symbols --raw --from "$SMALL" --vmlinux vmlinux
	equal "$(row f), $(row g.isra.0), $(row jiffies_64)" "0x2a func elf, 0x108 func elf, 0x4 object elf"
	equal "$(row g.llvm.1)" "0x20 func code"
	# It lies within g.isra.0, and the file's g.cold is elsewhere.
	equal "$(row g.cold)" "0x0 marker none"
}

@test "a file of another build-id is refused, naming both" {
	link_vmlinux ffffffffffffffffffffffffffffffffffffffff
	refused "its build-id is ffffffffffffffffffffffffffffffffffffffff, but the kernel's is $ID" \
		kmapx-elf --from "$SMALL" --vmlinux vmlinux
}

@test "so are a stripped file, kmapx-elf's own, and one that isn't ELF" {
	link_vmlinux $ID
	strip vmlinux
	refused "no symbol table" kmapx symbols --from "$SMALL" --vmlinux vmlinux
	kmapx-elf --from "$SMALL" -o own
	refused "kmapx-elf made it" kmapx symbols --from "$SMALL" --vmlinux own
	refused "not an ELF file" kmapx symbols --from "$SMALL" --vmlinux "$SMALL"
}

@test "the usual places are searched, but not with --no-refine" {
	link_vmlinux $ID
	# A chroot allows no user namespace, and root needs none.
	namespaces=-m
	((EUID == 0)) || namespaces=-rm
	for place in boot/vmlinux-6.1.0-test lib/modules/6.1.0-test/vmlinux ".build-id/00/${ID#00}.debug"; do
		rm -rf debug
		install -D vmlinux "debug/$place"
		for case in :elf --no-refine:code; do
			run -0 unshare "$namespaces" sh -c "mount --bind debug /usr/lib/debug && kmapx symbols --raw --from $SMALL ${case%:*}"
			contains "$(row f)" "${case#*:}"
		done
	done
}

@test "SUSE's compressed vmlinux is found" {
	link_vmlinux $ID
	namespaces=-m
	((EUID == 0)) || namespaces=-rm
	for case in "gzip /boot vmlinux-6.1.0-test.gz" "xz /usr/lib modules/6.1.0-test/vmlinux.xz"; do
		read -r packer folder name <<<"$case"
		mkdir -p "$packer/$(dirname "$name")"
		$packer <vmlinux >"$packer/$name"
		# This machine may have no /usr/lib/modules to mount over.
		run -0 unshare "$namespaces" sh -c "mount -t overlay -o lowerdir=$packer:$folder none $folder && kmapx symbols --raw --from $SMALL"
		equal "$(row f)" "0x2a func elf"
	done
}

@test "debuginfod is asked only with --debuginfod" {
	link_vmlinux $ID
	install -D vmlinux "server/buildid/$ID/debuginfo"
	export DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache
	run -0 kmapx symbols --raw --from "$SMALL"
	[[ $(row f) == *code && ! -e cache ]]
	run -0 kmapx symbols --raw --from "$SMALL" --debuginfod
	equal "$(row f)" "0x2a func elf"
	rm -r server/* cache
	refused "debuginfod gave no vmlinux" kmapx symbols --from "$SMALL" --debuginfod
}
