#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# All of drgn's files at once, in a folder or an archive. tests/vm/drgn.bats has drgn read them.

load cli

FULL=$FIXTURES/v1/s390x-6.12.tar.zst

@test "a folder gets a private file for the core and for each module, with its build-id" {
	umask 0
	kmapx-elf --from "$FULL" --drgn -o files/
	tar -xf "$FULL"
	same <(echo vmlinux.drgn 4581f08e1a8be2afce33b2e9dbbcd35ea1519c7f && table modules kmapx/tables | awk '{ print $1 ".ko.drgn", $NF }') \
		<(cd files && for file in *; do echo "$file $(build_id "$file")"; done)
	equal "$(stat -c %a files files/* | uniq | xargs)" "700 600"
	equal "$(nm files/vmlinux.drgn | grep -w vfs_read)" "00000000004973b0 T vfs_read"
	eu-elflint --gnu-ld -dq files/*
}

@test "a module's file has its own types, and only declares those of the core" {
	kmapx-elf --from "$FULL" --drgn --module ext4 -o ext4
	run -0 gdb-multiarch -nx -batch -ex 'ptype struct ext4_sb_info' -ex 'ptype *((struct ext4_sb_info *)0)->s_sb' ext4
	contains "$output" "struct super_block *s_sb;"
	contains "$output" "type = struct super_block {
    <incomplete type>"
	kmapx-elf --from "$FULL" --drgn --module crc16 -o crc16
	(($(wc -c <crc16) < 10000))
}

# The outside truth is in "a folder gets a private file".
@test "against itself: the folder, the archive and the single files have the same bytes" {
	mkdir files
	kmapx-elf --from "$FULL" --drgn --module ext4,crc16 -o files
	equal "$(echo files/*)" "files/crc16.ko.drgn files/ext4.ko.drgn files/vmlinux.drgn"
	kmapx-elf --from "$FULL" --drgn | identical - files/vmlinux.drgn
	kmapx-elf --from "$FULL" --drgn --module ext4 | identical - files/ext4.ko.drgn
	kmapx-elf --from "$FULL" --drgn --tar | tar -x
	for file in files/*; do
		identical "$file" "kmapx-drgn/${file#*/}"
	done
}

@test "only a file whose addresses KASLR may have moved has the section that drgn passes over" {
	"$TOP/build/fakekernel" vmlinux >image
	for case in "0 --from image" "1 --from image --offset 0x200000" "1 --from $FULL" "0 --from $FULL --drgn"; do
		# shellcheck disable=SC2086 # several arguments
		kmapx-elf ${case#* } -o out
		equal "$(readelf -SW out | grep -c gnu_debugaltlink) ${case#* }" "$case"
	done
}

@test "a folder that has anything in it is left alone, and so is a file" {
	mkdir files
	echo mine | tee files/vmlinux.drgn >plain
	refused "files is not empty" kmapx-elf --from "$FULL" --drgn -o files
	refused "Not a directory" kmapx-elf --from "$FULL" --drgn -o plain/
	refused "No such file" kmapx-elf --from "$FULL" --drgn -o no/such/
	equal "$(cat files/* plain | xargs)" "mine mine"
	run -2 kmapx-elf --from "$FULL" --tar -o archive
}

@test "a failure leaves no file, and no folder but one that was there" {
	refused "'kmapx save --full'" kmapx-elf --from "$SMALL" --drgn -o new/
	mkdir old
	for folder in new/ old; do
		refused "File too large" prlimit --fsize=1000000 kmapx-elf --from "$FULL" --drgn -o $folder
		# The third file is cut short, when two are whole.
		run strace -o calls -P "$PWD/${folder%/}/crc32c_generic.ko.drgn" -e inject=pwrite64:signal=TERM \
			kmapx-elf --from "$FULL" --drgn -o "$folder"
		equal "$status" 143
	done
	equal "$(find . -name '*.drgn' -o -name new -o -name old)" ./old
}

@test "no module's name leads out of the folder, or to the core's file" {
	tar -xf "$FULL"
	sed -i 's|\bmbcache\b|../../x|; s|\boverlay\b|-v%2E.a|' kmapx/tables
	crc=$(gzip <kmapx/tables | tail -c 8 | od -An -N 4 -t x4 --endian=little | tr -d ' ')
	sed -i "/^tables /s/[^ ]*$/0x$crc/" kmapx/contents
	kmapx-elf --from kmapx --drgn -o files/
	equal "$(echo files/%*)" "files/%2Dv%252E%2Ea.ko.drgn files/%2E%2E%2F%2E%2E%2Fx.ko.drgn"
}
