#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Which shared libraries are loaded at the start, which on first use, and what a missing one does.

load cli

# loaded COMMAND...: the libraries that the dynamic loader has opened on the command's request.
loaded() {
	rm -f trace.*
	LD_DEBUG=files LD_DEBUG_OUTPUT=trace "$@" >/dev/null 2>&1 || true
	grep -q 'file=libc\.so' trace.* || echo "no trace"
	sed -nE 's/.*file=(lib[a-z]+)\.so.*dynamically loaded by.*/\1/p' trace.* | sort -u | xargs
}

# without LIBRARY COMMAND...: runs it with an empty file in that library's place.
without() {
	mkdir -p "no-$1"
	: >"no-$1/$(readelf -d "$TOP/build/dlopened.so" | grep -Eo "$1\.so[.0-9]*")"
	LD_LIBRARY_PATH=$PWD/no-$1 "${@:2}"
}

make_inputs() {
	xz <"$SMALL" >small.xz
	# A compressed dump's header: version 6, and blocks of 4 KiB.
	python3 -c 'import struct, sys; sys.stdout.buffer.write(struct.pack("<8sI416x3I", b"KDUMP   ", 6, 4096, 1, 2).ljust(16384, b"\0"))' >vmcore
	echo "sample 1500 0x3ff80002104 3" | "$TOP/build/fakeperf" big >recording
	echo "record 81" | "$TOP/build/fakeperf" big >compressed
}

@test "the library and the commands start with at most 8 objects, and a note names the others" {
	for file in "$TOP"/build/lib/libkmapx.so.1 "$TOP"/build/bin/*; do
		equal "$(readelf -d "$file" | grep NEEDED | grep -Eo '\[lib[a-z]+' | sort | xargs)" "[libbpf [libc [libelf [libz"
		(($(ldd "$file" | wc -l) <= 8))
		equal "$(readelf -p .note.dlopen "$file" | grep -Eo '"lib[a-z]+\.so' | tr -d '"' | xargs)" \
			"libarchive.so libdw.so libkdumpfile.so libkmod.so libmd.so libzstd.so"
	done
}

@test "plain and gzip'ed files and folders load nothing more" {
	make_host
	gzip <"$SMALL" >small.gz
	for source in "$SMALL" small.gz host "$MAP"; do
		kmapx symbols --from "$source" >/dev/null
		equal "$(loaded kmapx symbols --from "$source")" ""
	done
	equal "$(loaded kmapx symbols --from - <small.gz)" ""
	equal "$(loaded kmapx-elf --from "$SMALL" -o small.elf)" ""
	equal "$(loaded kmapx check --from "$SMALL" small.elf)" ""
}

@test "each other input loads only its own library" {
	make_inputs
	make_host
	tar -czf host.tar.gz host
	equal "$(loaded kmapx symbols --from small.xz)" libarchive
	equal "$(loaded kmapx symbols --from host.tar.gz)" libarchive
	equal "$(loaded kmapx check --from "$SMALL" vmcore)" libkdumpfile
	equal "$(loaded kmapx check --from "$SMALL" compressed)" libzstd
}

@test "libkmod is loaded only to look a module with a build-id up in an index" {
	make_host
	mkdir -p host/lib/modules/6.1.0-pot host/sys/module/jug/notes
	: >host/lib/modules/6.1.0-pot/modules.dep.bin
	equal "$(loaded kmapx symbols --from host)" ""
	printf '\4\0\0\0\4\0\0\0\3\0\0\0GNU\0abcd' >host/sys/module/jug/notes/.note.gnu.build-id
	equal "$(loaded kmapx symbols --from host)" libkmod
}

@test "a library that can't be loaded is named, and what doesn't need it works" {
	make_inputs
	make_host
	refused "cannot unpack small.xz: cannot load libarchive.so" without libarchive kmapx symbols --from small.xz
	refused "cannot load libkdumpfile.so" without libkdumpfile kmapx check --from "$SMALL" vmcore
	refused "cannot load libzstd.so" without libzstd kmapx check --from "$SMALL" compressed
	refused "cannot load libmd.so" without libmd kmapx-perf inject --from "$SMALL" -i recording -o exact
	contains "$(without libkmod kmapx-perf mmap --text --from host 2>&1)" "cannot load libkmod.so"
	identical <(kmapx symbols --from "$SMALL") <(gzip <"$SMALL" | without libarchive kmapx symbols --from -)
}
