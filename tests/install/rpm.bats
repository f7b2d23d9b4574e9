#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The RPM spec's options, dependencies and scriptlets, with Debian's rpm. install.bats runs rpmlint.

load ../cli/cli
# shellcheck source=tests/vm/lib/rig.sh
. "$TOP/tests/vm/lib/rig.sh"

SPEC=$TOP/kmapx.spec
OPTIONAL=(libarchive libbpf libiberty libkdumpfile libkmod libmd libzstd)

@test "RHEL 9 needs no libkdumpfile unless asked to, and others need it" {
	for kind in --buildrequires --requires; do
		rpmspec -q $kind "$SPEC" | grep libkdumpfile
		rpmspec -q $kind --define 'rhel 9' --with libkdumpfile "$SPEC" | grep libkdumpfile
		run -0 rpmspec -q $kind --define 'rhel 9' "$SPEC"
		contains "$output" libarchive
		[[ $output != *libkdumpfile* ]]
	done
}

@test "the spec asks for the versions that the build does" {
	run -0 sed -n 's/^optional \(\S*\) \(\S*\) .*/pkgconfig(\1) >= \2/p' "$TOP/helper/find-libraries"
	contains "$output" libbpf
	equal "$(grep -Fvxf <(rpmspec -q --buildrequires "$SPEC") <<<"$output")" ""
}

@test "a library that is left out is neither used nor required, though it is installed" {
	make -s -C "$TOP" rpm O="$PWD" RPMFLAGS="--nodeps --define 'optflags -O0' ${OPTIONAL[*]/#/--without }"
	rpm2cpio rpm/RPMS/*/kmapx-[0-9]*.rpm | cpio -id ./usr/bin/kmapx
	equal "$(usr/bin/kmapx --version | sed -n 's/^built without \(\w*\).*/\1/p' | sort | xargs)" "${OPTIONAL[*]}"
	run -0 rpm -qp --requires rpm/RPMS/*/*.rpm
	contains "$output" elfutils-libs
	run -1 grep -E 'archive|bpf|kdumpfile|kmod|libmd|zstd' <<<"$output"
}

@test "the commands don't require the module, but tie its version to theirs" {
	version=$(kmapx --version | awk 'NR == 1 { print $2 }')
	equal "$(rpmspec -q --requires "$SPEC" | grep kmapx-dkms)" "(kmapx-dkms = $version if kmapx-dkms)"
}

@test "an upgrade, also of the release alone, rebuilds the module for each kernel that has headers" {
	# The tools' root has only the checkout and the cache at their usual paths.
	folder=$TOP/build/scriptlets
	for version in 1 2; do
		mkdir -p "$folder/$version"
		sed "s/^Version:.*/Version: $version/" "$SPEC" >spec
		for script in post:POSTIN preun:PREUN posttrans:POSTTRANS; do
			rpmspec -q --qf "@%{NAME}\n%|${script#*:}?{%{${script#*:}}}|\n" spec |
				awk '/^@/ { is_wanted = $0 == "@kmapx-dkms"; next } is_wanted' >"$folder/$version/${script%:*}"
		done
	done
	for suite in bookworm trixie; do
		tools_install $suite dkms mount util-linux
		equal "$(tools_run $suite "$TOP/tests/install/scriptlets" "$folder")" "installed: 1-1 1-1, dkms has kmapx/1
new release: 1-2 1-2, dkms has kmapx/1
new version: 2-1 2-1, dkms has kmapx/2
erased: , dkms has "
	done
}
