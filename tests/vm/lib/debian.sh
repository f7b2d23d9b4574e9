# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Debian packages of any suite and architecture, unpacked into the cache.
# Nothing here needs root or touches the machine's own package state.

debian_mirror() {
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' \
		'Label: Debian' 'Identifier: Packages' | sed -n 1p
}

# debian_apt SUITE ARCH apt-get|apt-cache ARG...
debian_apt() {
	APT_CONFIG=$CACHE/apt/$1-$2/apt.conf "${@:3}"
}

# debian_index SUITE ARCH: makes sure of a package index no older than a day.
debian_index() (
	local suite=$1 arch=$2 dir=$CACHE/apt/$1-$2 mirror name
	mkdir -p "$dir"/{lists/partial,archives/partial,empty}
	exec 9>"$dir/lock"
	flock 9
	[[ $(find "$dir" -maxdepth 1 -name updated -mtime -1) ]] && return

	mirror=${KMAPX_MIRROR:-$(debian_mirror)}
	[[ $mirror ]] ||
		die "apt knows no Debian mirror: run 'apt-get update' or set KMAPX_MIRROR"
	for name in $(printf '%s\n' "${suite%-backports}" "$suite" | uniq); do
		echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $name main"
	done >"$dir/sources.list"
	: >"$dir/status"
	cat >"$dir/apt.conf" <<-END
		APT::Architecture "$arch";
		APT::Architectures { "$arch"; };
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Acquire::Retries "3";
		Dir::Cache "$dir";
		Dir::Etc::SourceList "$dir/sources.list";
		Dir::Etc::SourceParts "$dir/empty";
		Dir::Etc::PreferencesParts "$dir/empty";
		Dir::State "$dir";
		Dir::State::status "$dir/status";
	END
	progress "reading the index of $suite/$arch"
	quietly debian_apt "$suite" "$arch" apt-get update --error-on=any
	touch "$dir/updated"
)

# debian_names SUITE ARCH REGEX: matching package names, newest first.
debian_names() {
	debian_index "$1" "$2"
	debian_apt "$1" "$2" apt-cache pkgnames | grep -Ex "$3" | sort -rV
}

# debian_unpack SUITE ARCH DIR PACKAGE...: without their dependencies.
# Fails before it changes DIR if the mirror doesn't serve one of them.
debian_unpack() (
	local suite=$1 arch=$2 dir=$3 debs deb
	shift 3
	debian_index "$suite" "$arch"
	debs=$(download_dir)
	trap 'rm -rf "$debs"' EXIT
	cd "$debs" || exit
	debian_apt "$suite" "$arch" apt-get -qq download "$@" || exit

	mkdir -p "$dir"/usr/{bin,sbin,lib,lib64}
	for deb in bin sbin lib lib64; do
		[[ -e $dir/$deb ]] || ln -s "usr/$deb" "$dir/$deb"
	done
	for deb in *.deb; do
		dpkg-deb --fsys-tarfile "$deb" |
			tar -x -C "$dir" --keep-directory-symlink --no-same-owner \
				--exclude='./usr/share/'{doc,man,locale,info} || exit
	done
)

# debian_install SUITE ARCH DIR PACKAGE...: with their dependencies.
# No maintainer script runs. DIR/.have remembers what is there.
debian_install() (
	local suite=$1 arch=$2 dir=$3 action name plan missing=()
	shift 3
	mkdir -p "$dir/.have"
	exec 9>"$dir/.have/.lock"
	flock 9
	(cd "$dir/.have" && ls "${@%/*}") &>/dev/null && return

	debian_index "$suite" "$arch"
	plan=$(debian_apt "$suite" "$arch" apt-get -s install "$@") ||
		die "can't resolve $* in $suite/$arch"
	while read -r action name _; do
		[[ $action != Inst || -e $dir/.have/$name || " $* " == *" $name/"* ]] || missing+=("$name")
	done <<<"$plan"
	for name; do
		[[ $name != */* ]] || missing+=("$name")
	done
	progress "unpacking ${#missing[@]} packages of $suite/$arch into $dir"
	debian_unpack "$suite" "$arch" "$dir" "${missing[@]}" ||
		die "can't fetch $* from $suite/$arch"
	cd "$dir/.have" && touch "${missing[@]%/*}"
)
