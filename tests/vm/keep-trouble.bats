#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# "kmapx keep" has this boot's file, or says why not. The guest fails if the file stays out of date.

load guest

setup_file() {
	boot keep-trouble
}

@test "on a full disk, the clean boot's file makes room; the crashed one's stays, and so do other people's" {
	same <(printf '%s\n' .kmapx-backup .kmapx-a1B2c3 000001 000003 000099 20270101) <(sed 's/\([0-9]\)-.*/\1/' full-disk.files)
}

@test "it is silent while all is well, and names each thing that stops it" {
	equal "$(cat crashed.err clean.err)" ""
	contains "$(<running.err)" "No space left on device"
	equal "$(grep -c 'nothing is being kept: .*kernel.kptr_restrict is 2' running.err)" 1
}

@test "a step of the clock is in the file, with the time when it was made" {
	IFS=:, read -r _ before from after < <(tar -xOf stepped.tar.zst kmapx/tables | sed -n 's/^# kmapx history .* wall=\([^ ]*\).*/\1/p')
	echo "$before $from $after"
	# date(1) drops the fraction of a second, and takes time to start.
	least=$((86400 - 2 - ($(<stepped.uptime) - $(<step.uptime))))
	(((after - before) / 1000000000 >= least && (after - before) / 1000000000 <= 86400))
	((from / 1000000000 >= $(<step.uptime)))
}

@test "amid churn, a module that is new gets into the file" {
	kmapx modules --from churning.tar.zst kxt_fixture
}
