# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Has QEMU dump the guest: first with no VMCOREINFO note, and then with one in both forms.

load_stock xfs nf_conntrack overlay
ask_qemu stop "dump-guest-memory -z -R @OUT@/no-note" cont
load_stock qemu_fw_cfg
ask_qemu stop "dump-guest-memory -z -R @OUT@/compressed" "dump-guest-memory @OUT@/elf" cont
