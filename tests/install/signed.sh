# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash

mount -t securityfs none /sys/kernel/security
attempt unsigned load kmapx
attempt check-unsigned kmapx check
load signed
attempt check-signed kmapx check
