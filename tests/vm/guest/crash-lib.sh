# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# For the scripts of crash.bats and keep-trouble.bats.

kept_file() {
	ls /var/lib/kmapx/*-"$(tr -d - </proc/sys/kernel/random/boot_id)".tar.zst
}

# The archive starts with its table of contents, whose title has the generation.
is_current() {
	zstd -dc "$(kept_file)" | head -c 1024 |
		grep -aq "# kmapx contents 1 $(head -n 1 "$TABLES/modules" | cut -d ' ' -f 5) "
}

# Whether the keeper has written the file since it was last stopped.
is_running() {
	zstd -dc "$(kept_file)" | head -c 16384 | grep -aq '^still-running '
}

# kallsyms_address NAME
kallsyms_address() {
	big_awk -v name="$1" '$3 == name { print $1; exit }' /proc/kallsyms
}

say() {
	echo "$*" >/sys/module/kxt_crash/parameters/say
}
