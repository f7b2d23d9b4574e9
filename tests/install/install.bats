#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The packages and the README's installation, in a whole Debian 12 with the real dkms.
# The packages are built here, so this machine must run Debian 12 on x86-64 too.
#
# dpkg and dkms need no kernel, and under emulation each build of the module takes many minutes.
# So they run here, in a chroot. A guest then gets copies of that system, as it was at three stages.

load ../vm/guest

# debian_system FOLDER: with the guest's kernel installed, and another one's packages in /second.
debian_system() {
	local root=$1 second
	progress "making a Debian system"
	# mmdebstrap hands its own descriptors to dash, which takes none above 9.
	mmdebstrap --variant=minbase --include="dkms,git,kmod,openssl,tiny-initramfs,linux-image-$RELEASE,linux-headers-$RELEASE" \
		--include=libarchive13,libbpf1,libdw1,libkdumpfile10 --aptopt='APT::Install-Recommends false' "$SUITE" "$root" "$(debian_mirror)" \
		3>&- 4>&- 7>&- 9>&-
	mkdir "$root/second"
	for second in $(debian_names "$SUITE" "$ARCH" 'linux-headers-[0-9.-]+-(cloud-)?amd64' | sort -s -t - -k 5,5r); do
		second=${second#linux-headers-}
		[[ $second != "$RELEASE" ]] || continue
		(cd "$root/second" && debian_apt "$SUITE" "$ARCH" apt-get -qq download \
			"linux-"{image,headers}"-$second" "linux-headers-$(cut -d - -f 1,2 <<<"$second")-common") && break
		rm -f "$root"/second/*
	done
}

# Within the chroot, uname names the guest's kernel, and a modprobe is written down for the guest to run.
plant_commands() {
	cat >"$ROOT/usr/local/bin/uname" <<-END
		#!/bin/sh
		[ "\$*" != -r ] || exec echo $RELEASE
		exec /usr/bin/uname "\$@"
	END
	cat >"$ROOT/usr/local/bin/sudo" <<-'END'
		#!/bin/sh
		[ "$1" = modprobe ] || exec "$@"
		echo "$*" >>/root/put-off
	END
	chmod +x "$ROOT"/usr/local/bin/{uname,sudo}
}

# step NAME COMMANDS: runs them in the chroot, without the right to load modules. Leaves what an "attempt" does.
step() {
	local status=0
	progress "in the chroot: $1"
	unshare --pid --fork --mount-proc="$ROOT/proc" setpriv --bounding-set -sys_module chroot "$ROOT" \
		/usr/bin/env -i PATH=/usr/local/bin:/usr/bin:/usr/sbin HOME=/root DEBIAN_FRONTEND=noninteractive \
		bash -ec "cd /root; $2" >"$OUT/$1.out" 2>"$OUT/$1.err" || status=$?
	echo $status >"$OUT/$1.status"
}

# keep_stage NAME: a copy of the system as it is now, less what only a build needs.
keep_stage() {
	cp -al "$ROOT" "$STAGES/$1"
	rm -rf "${STAGES:?}/$1"/{second,boot,usr/local/bin/*,usr/src/linux-*,usr/lib/gcc,usr/share}
}

leftovers() {
	step "$1" 'dkms status; find / -xdev -iname "*kmapx*" ! -path "/root/*" ! -path "/var/log/*"'
}

install_and_remove() {
	step packages 'dpkg -i given/*.deb'
	step registered 'dkms status'
	keep_stage installed
	# The folder stands for what the unit keeps, which the purge must delete.
	step unit 'test -f /lib/systemd/system/kmapx.service; find /etc/systemd -name kmapx.service; mkdir -p /var/lib/kmapx'
	step second-kernel 'dpkg -i /second/*.deb; dkms status'

	# A kernel from before symbols had a table of types.
	# shellcheck disable=SC2016 # for the inner shell
	step unsupported 'second=$(ls /lib/modules | grep -vx "$(uname -r)")
		dkms remove "kmapx/$(modinfo -k "$second" -F version kmapx)" -k "$second"
		sed -i /typetab/d /lib/modules/"$second"/source/include/linux/module.h
		dpkg-reconfigure "linux-image-$second"
		modinfo -k "$second" -F description kmapx'
	step purge 'dpkg --purge kmapx kmapx-dkms'
	leftovers after-purge

	step git "$(readme_block 'git clone' | commands_of | sed 's|URL|file:///root/given/repository|')"
	keep_stage cloned
	step git-removed 'make -C kmapx dkms-uninstall; make -C kmapx dkms-uninstall'
	leftovers after-git
}

setup_file() {
	local ROOT=$BATS_FILE_TMPDIR/root STAGES=$BATS_FILE_TMPDIR/stages given
	export OUT=$JOB_OUT
	rm -rf "$OUT"
	mkdir -p "$OUT" "$STAGES"
	kernel_fetch
	cached "$CACHE/extra/debian-system-$RELEASE" debian_system
	progress "building the packages"
	make -s -C "$TOP" helper deb

	cp -a "$CACHE/extra/debian-system-$RELEASE" "$ROOT"
	given=$ROOT/root/given
	mkdir "$given"
	cp "$TOP"/build/deb/kmapx{,-dkms}_*.deb "$given"
	git clone -q --bare "$TOP" "$given/repository"
	plant_commands
	install_and_remove

	disk_image "$STAGES" "$STAGES.img"
	readme_block 'sudo kmapx modules' | session_of >"$OUT/readme-use"
	GUEST_EXTRA=$STAGES.img "$VM/rig" run "$KERNEL" "$TOP/tests/install/guest.sh" "$OUT" "$OUT/readme-use"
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

@test "the packages have CHANGELOG.md" {
	for deb in "$TOP"/build/deb/kmapx{,-dkms}_*.deb; do
		contains "$(dpkg-deb -c "$deb")" /CHANGELOG.md
	done
}

@test "they install, and the README's commands work" {
	succeeded packages
	succeeded use
	has_shape <(readme_block 'sudo kmapx modules') printed
	grep -q '^ok *fits' use.out
}

@test "one version serves the packages, modinfo and --version; dkms has signed the module" {
	version=$(kmapx --version | cut -d ' ' -f 2)
	grep -Eq "^version: +$version$" use.out
	equal "$(grep '^kmapx/' registered.out | cut -d , -f 1)" "kmapx/$version"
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
	succeeded git-loaded
	grep -q '^kmapx 0x' git-loaded.out
}

@test "the package ships the unit, switched off" {
	succeeded unit
	equal "$(<unit.out)" ""
}

@test "removal leaves nothing, either way" {
	succeeded purge
	succeeded git-removed
	succeeded after-purge
	succeeded after-git
	equal "$(cat after-purge.out after-git.out)" ""
}
