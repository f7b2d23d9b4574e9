# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Loads the module that dkms has installed, and runs the commands, in each stage of install.bats.

modprobe overlay

# enter STAGE: the steps that follow run in that copy of the system.
enter() {
	root=/tmp/$1
	mkdir "$root" "$root.upper" "$root.work"
	mount -t overlay -o "lowerdir=/opt/$1,upperdir=$root.upper,workdir=$root.work" none "$root"
	for dir in dev proc sys out; do
		mkdir -p "$root/$dir"
		mount --rbind /$dir "$root/$dir"
	done
}

# step NAME COMMANDS
step() {
	attempt "$1" chroot "$root" /usr/bin/env -i PATH=/usr/bin:/usr/sbin HOME=/root bash -ec "cd /root; $2"
}

cp /kmapx/readme-use /out
enter installed
step use "modprobe -a kmapx xfs; bash /out/readme-use >/out/printed; kmapx check vmlinux.syms; modinfo kmapx; rmmod kmapx"

enter cloned
step git-loaded '. ./put-off; cat /sys/kernel/debug/kmapx/modules; rmmod kmapx'
