/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When the kept file may be written again, so that a day's writes stay under 1 GB. */
#ifndef KMAPX_CRASH_PACE_H
#define KMAPX_CRASH_PACE_H

#include <stdint.h>

/* How much a write matters. Each level has an allowance that those before it can't use up. */
enum kmapx_urgency {
	/* Modules that have been seen before are still coming and going. */
	KMAPX_CHURNING,
	/* They have stopped, so the next file is likely to stay current. */
	KMAPX_SETTLED,
	/* A build of a module is there for the first time, or the file is missing. */
	KMAPX_URGENT,
};

/* All zeros before the first write. Times are milliseconds on any clock that doesn't step. */
struct kmapx_pace {
	/* When the bytes written so far will have been paid for, at the steady rate. */
	int64_t paid_ms;
	/* From then on a write is allowed whatever is owed. */
	int64_t overdue_ms;
};

void kmapx_pace_charge(struct kmapx_pace *pace, int64_t now_ms, uint64_t size);
/* The earliest time for the next write, which may be in the past. */
int64_t kmapx_pace_next(const struct kmapx_pace *pace, enum kmapx_urgency urgency);

#endif
