# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Records while modules come and go, and brings back the exact recording, the raw one and the tables.

# shellcheck source=tests/vm/guest/perf-lib.sh
. /kmapx/perf-lib.sh
start_perf
sed s/kxt_spin_c/kxt_spin_a/g /kmapx/kxt_spin_c.ko >/tmp/renamed.ko

# A link keeps perf's own recording.
cat >/tmp/perf-keeping <<'END'
#!/busybox/sh
ln "$6" churn.raw
exec perf "$@"
END
chmod +x /tmp/perf-keeping
load kxt_busy
enter turns.0 a
PERF=/tmp/perf-keeping exact churn.data churn
names_if_big_endian churn.data
cat "$TABLES/snapshot" "$TABLES/events" >churn.kmapx

# What stock perf makes of its own, for the figures in docs/accuracy.md.
load kxt_spin_a
names churn.raw
