#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The packages and the README's installation, in a whole Debian 12 with the real dkms.
# The packages are built here, so this machine must run Debian 12 on x86-64 too.

export KERNEL=amd64-6.1
load ../vm/guest

# debian_system IMAGE: with the running kernel installed, and another one's packages in /second.
debian_system() {
	local root=$BATS_FILE_TMPDIR/root second
	# mmdebstrap hands its own descriptors to dash, which takes none above 9.
	mmdebstrap --variant=minbase --include="dkms,git,kmod,openssl,tiny-initramfs,linux-image-$RELEASE,linux-headers-$RELEASE" \
		--include=libarchive13,libbpf1,libdw1,libkdumpfile10 --aptopt='APT::Install-Recommends false' "$SUITE" "$root" "$(debian_mirror)" \
		3>&- 4>&- 9>&-
	mkdir "$root/second"
	for second in $(debian_names "$SUITE" "$ARCH" 'linux-headers-[0-9.-]+-(cloud-)?amd64' | sort -s -t - -k 5,5r); do
		second=${second#linux-headers-}
		[[ $second != "$RELEASE" ]] || continue
		(cd "$root/second" && debian_apt "$SUITE" "$ARCH" apt-get -qq download \
			"linux-"{image,headers}"-$second" "linux-headers-$(cut -d - -f 1,2 <<<"$second")-common") && break
		rm -f "$root"/second/*
	done
	disk_image "$root" "$1"
}

# first_release FOLDER: gets the packages of release 0.1.0.
first_release() {
	local tree=$BATS_FILE_TMPDIR/first
	git clone -q "$TOP" "$tree"
	git -C "$tree" checkout -q 657c278
	make -s -C "$tree" deb
	mkdir "$1"
	cp "$tree"/build/deb/kmapx{,-dkms}_*.deb "$1"
}

setup_file() {
	local given=$BATS_FILE_TMPDIR/given
	kernel_fetch
	make -s -C "$TOP" helper deb
	mkdir "$given"
	cp "$TOP"/build/deb/kmapx{,-dkms}_*.deb "$given"
	cached "$CACHE/extra/first-release" first_release
	cp -r "$CACHE/extra/first-release" "$given/first"
	git clone -q --bare "$TOP" "$given/repository"
	readme_block 'git clone' >"$given/readme-install"
	readme_block 'cat /sys/kernel' >"$given/readme-use"

	export GUEST_EXTRA=$CACHE/extra/debian-system-$RELEASE.img OUT=$BUILD/out/install
	cached "$GUEST_EXTRA" debian_system
	rm -rf "$OUT"
	GUEST_THREADS=multi GUEST_TIMEOUT=5400 GUEST_QEMU_ARGS="-m 4G" \
		"$VM/rig" run "$KERNEL" "$TOP/tests/install/guest.sh" "$OUT" "$given"
}

@test "the packages are clean under lintian, and were built from the tarball" {
	lintian --fail-on error,warning "$TOP"/build/deb/*.changes
}

@test "so are the RPM packages under rpmlint, and they hold the same commands and source" {
	# Debian's rpm knows nothing of what dpkg has installed.
	make -s -C "$TOP" rpm RPMFLAGS=--nodeps
	rpmlint --strict --config "$TOP/tests/install/rpmlint.toml" "$TOP/kmapx.spec" "$TOP"/build/rpm/RPMS/*/*.rpm
	equal "$(rpm -qlp "$TOP"/build/rpm/RPMS/*/*.rpm | grep -c '/man1/kmapx')" 3
	same <(for deb in "$TOP"/build/deb/kmapx{,-dkms}_*.deb; do dpkg-deb --fsys-tarfile "$deb" | tar -t; done | sed 's|^\.||; s|/$||' | grep -E '^/usr/(bin|src)/.') \
		<(rpm -qlp "$TOP"/build/rpm/RPMS/*/*.rpm | grep -E '^/usr/(bin|src)/.')
}

@test "they install, and the README's commands work" {
	succeeded packages
	succeeded use
	grep -q '^kmapx 0x' use.out
	grep -q '^ok *fits' use.out
}

@test "they replace the first release's, whose saved file still opens" {
	version=$(kmapx --version | cut -d ' ' -f 2)
	succeeded first-release
	grep -x 'kmapx 0\.1\.0' first-release.out
	grep -E '^(problem|note) .*0\.1\.0' not-reloaded.out
	succeeded upgraded
	equal "$(grep '^kmapx/' upgraded.out | cut -d , -f 1)" "kmapx/$version"
	grep -xF "$version" upgraded.out
	grep -w vfs_read upgraded.out
}

@test "one version serves the packages, modinfo and --version; dkms has signed the module" {
	version=$(kmapx --version | cut -d ' ' -f 2)
	grep -Eq "^version: +$version$" use.out
	equal "$(for deb in "$TOP"/build/deb/kmapx{,-dkms}_*.deb; do dpkg-deb -f "$deb" Version; done | uniq)" "$version"
	grep -Eq '^signer: +DKMS' use.out
}

@test "a second kernel gets the module too" {
	succeeded second-kernel
	equal "$(grep -c '^kmapx/.*: installed' second-kernel.out)" 2
}

@test "a kernel that kmapx doesn't compile for is installed all the same" {
	succeeded unsupported
	contains "$(<unsupported.out)" "kmapx does not support this kernel"
}

@test "the README's installation works from a git URL" {
	succeeded git
	grep -q '^kmapx 0x' git.out
}

@test "the package ships the unit, switched off" {
	succeeded unit
	equal "$(<unit.out)" ""
}

@test "removal leaves nothing, either way" {
	succeeded purge
	succeeded git-removed
	equal "$(cat after-purge.out after-git.out)" ""
}
