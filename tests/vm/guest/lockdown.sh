# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Opens each table under both modes of lockdown, which can't be undone.

load kmapx
mount -t securityfs none /sys/kernel/security
for mode in integrity confidentiality; do
	echo $mode >/sys/kernel/security/lockdown
	cat /sys/kernel/security/lockdown >"$mode.mode"
	for table in modules regions sections symbols snapshot; do
		head -n 1 "$TABLES/$table"
	done >"$mode.titles"
done
