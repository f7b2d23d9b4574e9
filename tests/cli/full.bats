#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Full files, and choosing one with --boot. The fixture was saved by Debian's 6.12 for s390x, and
# what is expected of it is from that kernel's debug vmlinux and from its log.

load cli

FULL=$FIXTURES/v1/s390x-6.12.tar.zst

# repacked COMMAND...: the fixture as "repacked", after that command has run on its files.
repacked() {
	rm -rf kmapx
	tar -xf "$FULL"
	(cd kmapx && "$@")
	tar -cf repacked kmapx
}

# replace NAME: with standard input, and makes the contents agree.
replace() {
	cat >"$1"
	sed -i "s|^$1 .*|$1 $(printf '%#x' "$(wc -c <"$1")") 0x$(gzip <"$1" | tail -c 8 | od -An -N 4 -t x4 --endian=little | tr -d ' ')|" contents
}

@test "a full file of s390x gives its types, unwind tables and link-time addresses here" {
	kmapx-elf --from "$FULL" --types --unwind -o syms
	equal "$(gdb-multiarch -nx -batch -s syms -ex 'output sizeof(struct task_struct)' -ex 'echo \n' -ex 'whatis jiffies_64')" $'5120\ntype = u64'
	start=$(nm syms | awk '$3 == "vfs_read" { print $1 }')
	# The compiler's rule once its prologue is done.
	readelf --debug-dump=frames-interp syms | grep -E "^$(printf %016x $((0x$start + 0x16))) r15\+360 .* c-48 .* c-24 "
	kmapx-elf --from "$FULL" --drgn -o drgn
	equal "$(nm drgn | grep -w vfs_read)" "00000000004973b0 T vfs_read"
	contains "$(readelf -n drgn)" 4581f08e1a8be2afce33b2e9dbbcd35ea1519c7f
	contains "$(kmapx lookup --from "$FULL" --members init_task+0x921)" " member=init_task.comm[1]"
	contains "$(kmapx lookup --from "$FULL" --at 11.456027 0x3ff7e9ee060)" " kxt_a_hot+0x0/0x6c kxt_spin_a"
}

@test "what it lacks is named, and is fatal only if it was asked for by name" {
	run -0 kmapx-elf --from "$FULL" --full -o syms
	equal "$output" "kmapx-elf: no code: $FULL was saved without the kernel's code, which only 'kmapx save --code' includes"
	refused "no code" kmapx-elf --from "$FULL" --code
	refused "no code" kmapx save --code --from "$FULL"
	refused "has only tables" kmapx save --full --from "$SMALL"
	refused "'kmapx save --full'" kmapx-elf --from "$SMALL" --drgn
}

# The outside truth is in "a full file of s390x gives".
@test "against itself: saving it again gives the same files, and plain save gives its text" {
	kmapx save --full --from "$FULL" again
	equal "$(stat -c %a again)" 600
	identical <(tar -xOf "$FULL") <(tar -xOf again)
	kmapx save --from "$FULL" | identical - <(tar -xOf "$FULL" kmapx/tables)
}

# The outside truth is in "a full file of s390x gives".
@test "against itself: it may be unpacked, packed again, compressed twice, wrapped or piped" {
	kmapx-elf --from "$FULL" --drgn -o expected
	[[ -s expected ]]
	mkdir unpacked deep
	tar -xf "$FULL" -C unpacked
	cp -rl unpacked/kmapx deep
	tar -cf deep.tar deep
	zstd -dc "$FULL" >plain.tar
	gzip -1 <"$FULL" >twice.gz
	tar -cf wrapped.tar -C "${FULL%/*}" "${FULL##*/}"
	tar -cf dot.tar -C unpacked/kmapx .
	tar -cf bare.tar -C unpacked/kmapx owners tables kernel.btf slide contents
	cp -rl unpacked/kmapx web1
	tar -cf web1.tar web1
	for from in unpacked unpacked/kmapx dot.tar bare.tar web1 web1.tar deep.tar plain.tar twice.gz wrapped.tar -; do
		kmapx-elf --from $from --drgn <"$FULL" | cmp - expected
	done
}

@test "members are named for another boot too" {
	address=$(kmapx lookup --from "$FULL" init_task | cut -d ' ' -f 1)
	contains "$(kmapx lookup --from "$FULL" --members --offset -0x200000 "$(printf %#x $((address - 0x200000 + 0x921)))")" \
		" member=init_task.comm[1]"
}

@test "a cut, a changed byte and a missing file are each refused with the cause" {
	for size in 100 100000 $(($(wc -c <"$FULL") - 5000)); do
		head -c "$size" "$FULL" >short
		refused "cut short or corrupt" kmapx modules --from short
	done
	repacked sed -i 's/ vfs_read / vfs_reed /' tables
	refused "repacked/kmapx/tables is damaged" kmapx modules --from repacked
	repacked rm owners/ext4.unwind
	refused "repacked has no kmapx/owners/ext4.unwind" kmapx modules --from repacked
	repacked sed -i /kxt_crash.unwind/d contents
	refused "the contents are cut short" kmapx modules --from repacked
	repacked sed -i '1s/contents 1/contents 2/' contents
	refused "contents:1: it is a contents table of format version 2" kmapx modules --from repacked
	repacked sed -i 's|^slide|../../slide|' contents
	refused "is outside the folder" kmapx modules --from repacked
	repacked sed -i 's|^slide 0x[0-9a-f]*|slide 0x40000000|' contents
	refused "slide takes it over the limit of 1024 MiB" kmapx modules --from repacked
}

@test "attachments that fit their checksums and make no sense are refused too" {
	repacked replace owners/ext4.unwind <<<short
	refused "the unwind rows of ext4 are damaged" kmapx-elf --from repacked --unwind
	repacked replace owners/vmlinux.variables <<<'0x1000 99999999 x'
	refused "expected an address, a type and a name, for vmlinux" kmapx-elf --from repacked --drgn
	# One type, a pointer to itself.
	repacked replace kernel.btf < <(printf '\x9f\xeb\1\0\x18\0\0\0\0\0\0\0\x0c\0\0\0\x0c\0\0\0\1\0\0\0\0\0\0\0\0\0\0\2\1\0\0\0\0')
	refused "the BTF of the kernel is damaged" kmapx-elf --from repacked --drgn
	# A pointer to void, after a header of 25 bytes.
	repacked replace kernel.btf < <(printf '\x9f\xeb\1\0\x19\0\0\0\0\0\0\0\x0c\0\0\0\x0c\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0\2\0\0\0\0\0')
	refused "the BTF of the kernel is damaged" kmapx-elf --from repacked --drgn
}

@test "--boot counts a folder's files as journalctl counts boots" {
	mkdir kept
	for boot in 9:a 10:b 11:c; do
		sed "s/^last /${boot#*:}_module /; s/ last / ${boot#*:}_module /" "$SMALL" >"kept/${boot%:*}-$(printf %032d 0 | tr 0 "${boot#*:}").tar.zst"
	done
	touch kept/{.kmapx-123456,12-notes.tar.zst}
	b=$(printf %032d 0 | tr 0 b)
	for choice in 0:c -0:c -1:b -2:a 1:a +3:c "$b:b" "$b-1:a" "${b^^}+1:c" bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb:b; do
		equal "$choice $(kmapx modules --from kept --boot "${choice%:*}" -n -o name '*_module')" "$choice ${choice#*:}_module"
	done
	for choice in -3 4 "$b+2" "${b/b/d}"; do
		refused "kept has no file for boot $choice" kmapx modules --from kept --boot "$choice"
	done
	for choice in last 1x "${b}1" - 99999999999; do
		run -2 kmapx modules --from kept --boot "$choice"
	done
}

@test "--boot takes no user's copy for a boot, and no older boot for one whose file is gone" {
	mkdir kept
	for boot in 000001:a 000003:c 000004:d 000099:a 20270101:e 7:f; do
		sed "s/^last /m${boot%:*} /; s/ last / m${boot%:*} /" "$SMALL" >"kept/${boot%:*}-$(printf %032d 0 | tr 0 "${boot#*:}").tar.zst"
	done
	for choice in 0:m000004 -1:m000003 -3:m000001 1:m000001; do
		equal "${choice%:*}:$(kmapx modules --from kept --boot "${choice%:*}" -n -o name 'm[0-9]*')" "$choice"
	done
	refused "kept has no file for boot -2" kmapx modules --from kept --boot -2
}

# notes_only KEY=VALUE...: an ELF dump of s390x that has that vmcoreinfo, and nothing else.
notes_only() {
	python3 - "$@" >vmcore <<-'END'
		import struct, sys
		text = "".join(line + "\n" for line in ["PAGESIZE=4096"] + sys.argv[1:]).encode()
		note = struct.pack(">III12s", 11, len(text), 0, b"VMCOREINFO") + text + bytes(-len(text) % 4)
		header = struct.pack(">16sHHIQQQI6H", b"\x7fELF\2\2\1", 4, 22, 1, 0, 64, 0, 0, 64, 56, 2, 0, 0, 0)
		header += struct.pack(">II6Q", 4, 0, 176, 0, 0, len(note), len(note), 0)
		header += struct.pack(">II6Q", 1, 7, 4096, 0, 0, 4096, 4096, 0)
		sys.stdout.buffer.write((header + note).ljust(8192, b"\0"))
	END
}

@test "check holds a file to a dump's release, build-id and place, and says what it could not compare" {
	same=(OSRELEASE=6.1.0-test BUILD-ID=00112233445566778899aabbccddeeff00112233 'SYMBOL(_stext)=1000')
	notes_only "${same[@]}"
	run -0 kmapx check --from "$SMALL" vmcore
	contains "$output" "no boot id confirms that they are of one boot"
	contains "$output" "vmcore has no symbols that kmapx can find"
	contains "$output" "not compared: "
	for fault in "0:OSRELEASE=6.1.0-other:the release is 6.1.0-other in vmcore, and 6.1.0-test in" \
		"1:BUILD-ID=ff:the build-id is ff in vmcore" "2:SYMBOL(_stext)=201000:the kernel's address is 201000 in vmcore, and 1000 in"; do
		IFS=: read -r index line cause <<<"$fault"
		notes_only "${same[@]:0:index}" "$line" "${same[@]:index+1}"
		run -1 kmapx check --from "$SMALL" vmcore
		contains "$output" "$cause"
	done
}

@test "keep and gdbserver refuse what they can't use" {
	run -2 kmapx keep --from "$SMALL"
	run -2 kmapx keep --boots 0
	run -2 kmapx keep one two
	printf 'KDUMP   %040d' 0 >vmcore
	refused "vmcore is cut short" kmapx check --from "$SMALL" vmcore
	refused "vmcore is cut short" kmapx gdbserver --from "$SMALL" vmcore </dev/null
	gzip vmcore
	refused "unpack it first" kmapx check --from "$SMALL" vmcore.gz
}
