#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Every command of docs/getting-started.md, as it is written there.

load guest

setup_file() {
	boot started
}

@test "the commands of getting started print what the page shows" {
	has_shape <(page_blocks docs/getting-started.md) printed
}

@test "stock perf names none of the module's functions, as the page says" {
	sed -n '/^\$ sudo perf report -i stock.data/,/^\$ sudo kmapx-perf/p' printed >stock.report
	grep -q '%' stock.report
	run -1 grep '%.*raid6' stock.report
}
