#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What a user is told when the module can't be built or loaded.

load guest

setup_file() {
	boot advice
}

@test "if the module doesn't compile, dkms installs a placeholder and says so, and kmapx check gives the reason" {
	reason='error: #error this kernel is too new'
	contains "$(<../dkms.log)" "only a placeholder is installed"
	contains "$(<../dkms.log)" "$reason"
	failed modprobe "not supported"
	grep -q "^problem *module .*placeholder: main.c.*$reason" placeholder.out
	grep -q "$reason" dmesg
}

@test "the advice on signing names the key that dkms uses" {
	contains "$(<no-key.advice)" "there is no /var/lib/dkms/mok.pub"
	contains "$(<tool.advice)" "the key that /etc/dkms/sign_helper.sh signs with"
	contains "$(<debian.advice)" "--import /var/lib/dkms/mok.pub'"
	contains "$(<ubuntu.advice)" "--import /var/lib/shim-signed/mok/MOK.der'"
	contains "$(<own.advice)" "/keys/$RELEASE/my key.der"
}
