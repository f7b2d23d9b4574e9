# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Runs the library under ThreadSanitizer while modules and BPF programs come and go.

allow_bpf_names
load kmapx
kmapx lookup vfs_read >/dev/null
{
	await grep -q ready threads.out
	for _ in $(seq 10); do
		churn 2 kxt_spin_a kxt_spin_b >/dev/null
		timeout 0.2 bpfhold >/dev/null || true
	done
} | attempt threads /kmapx/threads
