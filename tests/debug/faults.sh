# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Allocations fail, modules hang and are forced out, and files are hoarded.

# Only allocations with a module's code on the stack fail, and only kmapx's code runs.
for kind in failslab fail_page_alloc; do
	(
		cd "/sys/kernel/debug/$kind" || exit
		echo N >ignore-gfp-wait
		echo 0 >verbose
		echo 32 >stacktrace-depth
		echo 0xffffffffa0000000 >require-start
		echo 0xffffffffff000000 >require-end
	)
done
attempt starve.load starve load kmapx
load kmapx
attempt starve.churn starve churn kxt_twin
load kxt_fixture
for file in modules events snapshot; do
	attempt "starve.$file" starve read "$TABLES/$file"
done
cat "$TABLES/snapshot" >after-starving

exec 3<"$TABLES/snapshot" 4<"$TABLES/events"
/usr/sbin/rmmod --force kxt_fixture
cat <&3 >forced
cat <&4 >forced.events
exec 3<&- 4<&-

hoard 1000 /kmapx/kxt_many.ko kxt_many >hoarded
cat "$TABLES/snapshot" >after-hoarding
rmmod kmapx

# shellcheck source=tests/vm/guest/lifecycle.sh
. /kmapx/lifecycle.sh
# shellcheck source=tests/debug/leaks.sh
. /kmapx/leaks.sh
