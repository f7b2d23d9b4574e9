// SPDX-License-Identifier: GPL-2.0-or-later
/* A leaky bucket of bytes. A day's 691 MB and the largest allowance add up to 893 MB. */
#include "crash/pace.h"

#define BYTES_PER_MS 8
#define MIB ((int64_t)1 << 20)

/* How far the writes may run ahead of the steady rate. */
static const int64_t allowances[] = {
	[KMAPX_CHURNING] = 16 * MIB,
	[KMAPX_SETTLED] = 128 * MIB,
	[KMAPX_URGENT] = 192 * MIB,
};

void kmapx_pace_charge(struct kmapx_pace *pace, int64_t now_ms, uint64_t size)
{
	int64_t cost_ms = (int64_t)(size / BYTES_PER_MS);

	if (pace->paid_ms < now_ms)
		pace->paid_ms = now_ms;
	pace->paid_ms += cost_ms;
	/* At half the steady rate the file never gets very old, and the debt still shrinks. */
	pace->overdue_ms = now_ms + 2 * cost_ms;
}

int64_t kmapx_pace_next(const struct kmapx_pace *pace, enum kmapx_urgency urgency)
{
	int64_t allowed_ms = pace->paid_ms - allowances[urgency] / BYTES_PER_MS;

	return allowed_ms < pace->overdue_ms ? allowed_ms : pace->overdue_ms;
}
