# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Runs the library under ThreadSanitizer while modules and BPF programs come and go.

allow_bpf_names
load kmapx
kmapx lookup vfs_read >/dev/null
mkfifo /tmp/loaded
{
	await grep -q ready threads.out
	round=0
	until [ $((round += 1)) -gt 10 ] && [ "$(grep -c enough threads.out)" = 4 ]; do
		[ $round -lt 200 ] || fail "in 200 rounds, some thread has had too few snapshots"
		churn 2 kxt_spin_a kxt_spin_b >/dev/null
		bpfhold >/tmp/loaded &
		read -r _ </tmp/loaded
		kill $!
	done
	touch /tmp/churned
} | attempt threads /kmapx/threads
[ -e /tmp/churned ] || fail "the churn beside the threads has failed"
