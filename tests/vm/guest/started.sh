# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Runs the commands of docs/getting-started.md, where kmapx, perf, gdb and drgn are installed.

export PYTHONHOME=/opt PYTHONPATH=/kmapx/plugin/site
use_extra gdb perf python3
use_kmapx_gdb
drgn() {
	python3 -m drgn "$@"
}
load kmapx

# shellcheck source=/dev/null
(. /kmapx/session) >printed
