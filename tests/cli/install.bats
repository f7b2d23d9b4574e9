#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# make install and uninstall, always under a DESTDIR.

load cli

setup_file() {
	VERSION=$(kmapx --version | cut -d ' ' -f 2)
	export VERSION
}

# unpack FOLDER: this tree as its tarball has it, with a file of the user's.
unpack() {
	mkdir -p "$1"
	tar -cC "$TOP" --exclude ./build --exclude ./.git . | tar -xC "$1"
	echo mine >"$1/kmod/notes"
	echo '/* mine */' >>"$1/kmod/main.c"
}

digest() {
	find "$1" -type f -print0 | sort -z | xargs -0 cksum | cksum
}

@test "install honours DESTDIR and PREFIX, and uninstall leaves no file" {
	# The dkms targets go through every file of their tree, so they get one without a build folder.
	unpack tree
	for _ in 1 2; do
		make -s -C "$TOP" install DESTDIR="$PWD/root" PREFIX=/opt/k
		make -s -C tree dkms-install DESTDIR="$PWD/root" PREFIX=/opt/k
	done
	root/opt/k/bin/kmapx-elf --version
	ls root/opt/k/share/{man/man1/kmapx-perf.1,man/man5/kmapx.5,bash-completion/completions/kmapx-elf}
	grep -x 'ExecStart=/opt/k/bin/kmapx keep' root/opt/k/lib/systemd/system/kmapx.service
	ls root/{opt/k,usr}/src/"kmapx-$VERSION"/{dkms.conf,kmod/Kbuild,common/extent/x86.c,dkms/build.mk}
	[[ -x root/usr/src/kmapx-$VERSION/dkms/notice && -x root/usr/src/kmapx-$VERSION/kmod/declared/collect ]]
	make -s -C "$TOP" uninstall DESTDIR="$PWD/root" PREFIX=/opt/k
	make -s -C tree dkms-uninstall DESTDIR="$PWD/root" PREFIX=/opt/k
	run -0 find root ! -type d -o -name 'kmapx*'
	equal "$output" ""
}

@test "the packages and the changelogs have the commands' version" {
	contains "$(head -n 1 "$TOP/debian/changelog")" "kmapx ($VERSION) "
	grep -Eq "^Version: +$VERSION$" "$TOP/kmapx.spec"
	contains "$(grep -m 1 '^\* ' "$TOP/kmapx.spec")" " - $VERSION-"
	equal "$(grep -m 1 '^## ' "$TOP/CHANGELOG.md")" "## $VERSION"
}

@test "the hook lies where gdb looks, works from there, and leaves no compiled files" {
	make -s -C "$TOP" install DESTDIR="$PWD/root"
	folder=$(gdb-multiarch --configuration | sed -n 's/.*--with-system-gdbinit-dir=//p')
	kmapx-elf --from "$SMALL" -o elf
	before=$(digest root)
	run -1 gdb-multiarch -nx -batch -ix "root$folder/kmapx.py" -ex 'help kmapx-log' -ex 'x/x f' elf
	contains "$output" "Print the kernel's log"
	contains "$output" "Cannot access memory"
	equal "$(digest root)" "$before"
}

@test "drgn's plugin lies where the system's Python looks, whatever PREFIX is" {
	sites=$(/usr/bin/python3 -I -c 'import site; print(*site.getsitepackages(), sep=":")')
	for prefix in /usr/local /usr /opt/k; do
		make -s -C "$TOP" install-drgn DESTDIR="$PWD/root" PREFIX=$prefix
		mkdir -p root/mock
		touch root/mock/drgn.py
		PYTHONPATH=root/mock:root${sites//:/:root} run -0 /usr/bin/python3 -c 'import importlib.metadata
for entry in importlib.metadata.entry_points(group="drgn.plugins"):
    print(entry.name, entry.load().BINDIR, entry.load().drgn_prog_set.__name__)'
		equal "$output" "kmapx $prefix/bin drgn_prog_set"
		[[ $prefix == /opt/k ]] || equal "$(find root -name 'kmapx*' ! -path "root$prefix/*")" ""
		make -s -C "$TOP" uninstall DESTDIR="$PWD/root" PREFIX=$prefix
		equal "$(find root -name 'kmapx*')" ""
	done
}

@test "a second Python's link to the plugin can be removed after the plugin itself" {
	places=(DESTDIR="$PWD/root" PREFIX=/usr)
	make -s -C "$TOP" install-drgn "${places[@]}" PYTHONDIR=/venv
	make -s -C "$TOP" uninstall "${places[@]}" PYTHONDIR=/system
	[[ -L root/venv/kmapx_drgn.py ]]
	make -s -C "$TOP" uninstall-drgn "${places[@]}" PYTHONDIR=/venv
	equal "$(find root -name 'kmapx*')" ""
}

@test "a tree that was unpacked where the source is installed stays as it is, whichever tree make runs in" {
	for case in "usr/local/src:install-source uninstall" "usr/src:dkms-install dkms-uninstall"; do
		tree=root/${case%:*}/kmapx-$VERSION
		unpack "$tree"
		before=$(digest "$tree")
		for target in ${case#*:}; do
			make -s -C "$tree" "$target" DESTDIR="$PWD/root"
			run make -s -C "$TOP" "$target" DESTDIR="$PWD/root"
			# dkms would build the other tree.
			equal "$target $((status != 0))" "$target $([[ $target == dkms-install ]] && echo 1 || echo 0)"
			equal "$(digest "$tree")" "$before"
		done
	done
}

@test "another's hook, and a checkout that the source folder links to, stay as they are" {
	unpack tree
	mkdir -p root/etc/init "root/usr/local/src/kmapx-$VERSION"
	echo mine >root/etc/init/kmapx.py
	ln -s "$PWD/tree/kmod" "root/usr/local/src/kmapx-$VERSION"
	before=$(digest tree)
	make -s -C "$TOP" install uninstall DESTDIR="$PWD/root" GDBINITDIR=/etc/init
	equal "$(digest tree) $(<root/etc/init/kmapx.py)" "$before mine"
}

@test "uninstall removes what was installed, or what dkms has copied, and nothing beside it" {
	make -s -C "$TOP" install DESTDIR="$PWD/root"
	unpack tree
	mkdir -p "root/usr/src/kmapx-$VERSION"
	cp -r tree/* "root/usr/src/kmapx-$VERSION"
	touch root/usr/local/share/kmapx/mine root/usr/{local/,}src/"kmapx-$VERSION"/kmod/mine
	make -s -C tree uninstall dkms-uninstall DESTDIR="$PWD/root"
	equal "$(find root ! -type d -printf '%f\n' | xargs)" "mine mine mine"
}
