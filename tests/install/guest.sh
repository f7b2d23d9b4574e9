# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Installs and removes kmapx in a whole Debian system, with its own dpkg and dkms.

modprobe overlay
mkdir /tmp/upper /tmp/work /debian
mount -t overlay -o lowerdir=/opt,upperdir=/tmp/upper,workdir=/tmp/work none /debian
for dir in dev proc sys out; do
	mkdir -p /debian/$dir
	mount --rbind /$dir /debian/$dir
done
cp -r /kmapx/given /debian/root/given

# step NAME COMMANDS
step() {
	echo "step $1"
	attempt "$1" chroot /debian /usr/bin/env -i PATH=/usr/bin:/usr/sbin HOME=/root DEBIAN_FRONTEND=noninteractive \
		bash -ec "cd /root; $2"
}

leftovers() {
	step "$1" 'dkms status; find / -xdev -iname "*kmapx*" ! -path "/root/*" ! -path "/var/log/*"'
}

step first-release 'dpkg -i given/first/*.deb; modprobe kmapx; kmapx save first.kmapx; kmapx --version'
step packages 'dpkg -i given/*.deb'
step not-reloaded 'kmapx check'
step upgraded 'rmmod kmapx; modprobe kmapx; dkms status; cat /sys/module/kmapx/version; kmapx check
	kmapx lookup --from first.kmapx vfs_read; rmmod kmapx'
step use "modprobe kmapx; $(cat /kmapx/given/readme-use); kmapx check vmlinux.syms; modinfo kmapx; rmmod kmapx"
# The folder stands for what the unit keeps, which the purge must delete.
step unit 'test -f /lib/systemd/system/kmapx.service; find /etc/systemd -name kmapx.service; mkdir -p /var/lib/kmapx'
step second-kernel 'dpkg -i /second/*.deb; dkms status'

# A kernel from before symbols had a table of types.
# shellcheck disable=SC2016 # for the inner shell
step unsupported 'second=$(ls /lib/modules | grep -vx "$(uname -r)")
	dkms remove "kmapx/$(modinfo -F version kmapx)" -k "$second"
	sed -i /typetab/d /lib/modules/"$second"/source/include/linux/module.h
	dpkg-reconfigure "linux-image-$second"
	modinfo -k "$second" -F description kmapx'
step purge 'dpkg --purge kmapx kmapx-dkms'
leftovers after-purge

step git "sudo() { \"\$@\"; }; $(sed 's|URL|file:///root/given/repository|' /kmapx/given/readme-install)
	cat /sys/kernel/debug/kmapx/modules; rmmod kmapx"
step git-removed 'make -C kmapx dkms-uninstall; make -C kmapx dkms-uninstall'
leftovers after-git
