# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash

load dkms-built
cat /sys/module/kmapx/version >version
cat "$TABLES/symbols" >symbols

# The README's commands for using it, on a machine like the one that it shows.
load_stock xfs
sh /kmapx/readme >printed
