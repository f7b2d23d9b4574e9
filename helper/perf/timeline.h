/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which code lay where, and when, during a recording. */
#ifndef KMAPX_PERF_TIMELINE_H
#define KMAPX_PERF_TIMELINE_H

#include "model/history.h"
#include "perf/summary.h"

#define KMAPX_FOREVER UINT64_MAX

/* One executable region, from its load to its being freed, on the recording's clock. */
struct kmapx_span {
	struct kmapx_region region;
	/* 0 for what was there at the first sample. */
	uint64_t from, to;
	struct kmapx_mapping mapping;
	/* No earlier span has the same file. */
	bool is_first_use;
	/* Which of the files of its name that is, from 1. */
	unsigned int build;
};

struct kmapx_timeline {
	/* The core is the first. */
	KMAPX_ARRAY(struct kmapx_span) spans;
};

/* It points into @snap and @history, which may be NULL. Needs _deinit() even after a failure. */
int kmapx_timeline_init(struct kmapx_timeline *timeline, const struct kmapx_snapshot *snap,
			const struct kmapx_history *history, const struct kmapx_summary *summary,
			struct kmapx_error *error);
void kmapx_timeline_deinit(struct kmapx_timeline *timeline);

/* In history_check.c. Fails if modules may have come or gone unseen during the recording. */
int kmapx_history_check(const struct kmapx_snapshot *snap, const struct kmapx_history *history,
			const struct kmapx_summary *summary, struct kmapx_error *error);
int kmapx_history_check_repeat(const struct kmapx_timeline *timeline,
			       const struct kmapx_summary *summary, struct kmapx_error *error);

#endif
