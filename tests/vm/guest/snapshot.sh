# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash

load kmapx
cat "$TABLES/snapshot" >snapshot
