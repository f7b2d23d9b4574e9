# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# What "kmapx check" advises where the module is a placeholder, or must be signed.

# The kernel's own modules give way to a folder that holds only the placeholder.
modules=/lib/modules/$(uname -r)
mount -t tmpfs none /usr/lib/modules
mkdir "$modules"
cp /kmapx/dkms-built.ko "$modules/kmapx.ko"
/usr/sbin/depmod 2>/dev/null
attempt modprobe modprobe kmapx
attempt placeholder kmapx check

echo 1 >/sys/module/module/parameters/sig_enforce
mkdir -p /etc/dkms/framework.conf.d /var/lib/dkms /var/lib/shim-signed/mok "/keys/$(uname -r)"

# The advice needs no symbols, and reading them all would take most of the time.
head -n 100 /proc/kallsyms >/tmp/kallsyms
mount --bind /tmp/kallsyms /proc/kallsyms

# advice NAME
advice() {
	kmapx check | grep signing >"$1.advice"
}

advice no-key
echo 'sign_tool="/etc/dkms/sign_helper.sh"' >/etc/dkms/framework.conf
advice tool
touch /var/lib/dkms/mok.pub /var/lib/shim-signed/mok/MOK.der "/keys/$(uname -r)/my key.der"
printf '%s\n' '# mok_certificate=/var/lib/dkms/other.pub' >/etc/dkms/framework.conf
advice debian
printf '%s\n' ID=linuxmint 'ID_LIKE="ubuntu debian"' >/etc/os-release
advice ubuntu
# shellcheck disable=SC2016 # for dkms
printf '%s\n' 'mok_signing_key=/keys/private' 'mok_certificate="/keys/${kernelver}/my key.der" # mine' \
	>/etc/dkms/framework.conf.d/own.conf
advice own
