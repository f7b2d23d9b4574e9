# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Reads the core's text, with the module and then without, where KVM is not protected.

# shellcheck source=tests/vm/guest/hypervisor-lib.sh
. /kmapx/hypervisor-lib.sh
load kmapx
cat "$TABLES/symbols" >symbols
read_code with
rmmod kmapx
read_code without
