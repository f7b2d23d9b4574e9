/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which code lay where, and when, during a recording. */
#ifndef KMAPX_PERF_TIMELINE_H
#define KMAPX_PERF_TIMELINE_H

#include "history.h"
#include "perf/survey.h"

#define KMAPX_FOREVER UINT64_MAX

/* One executable region, from its load to its being freed, on the recording's clock. */
struct kmapx_span {
	/* The map that has its symbols. */
	const struct kmapx_map *map;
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

/* It points into @map. Needs _deinit() even after a failure. */
int kmapx_timeline_init(struct kmapx_timeline *timeline, const struct kmapx_map *map,
			const struct kmapx_survey *survey, struct kmapx_error *error);
void kmapx_timeline_deinit(struct kmapx_timeline *timeline);

/* In coverage.c. Fails if modules may have come or gone unseen during the recording. */
int kmapx_coverage_check(const struct kmapx_map *map, const struct kmapx_survey *survey,
			 struct kmapx_error *error);
int kmapx_coverage_check_repeat(const struct kmapx_timeline *timeline,
				const struct kmapx_survey *survey, struct kmapx_error *error);

#endif
