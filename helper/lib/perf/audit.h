/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is wrong with the module records that stock perf wrote. */
#ifndef KMAPX_PERF_AUDIT_H
#define KMAPX_PERF_AUDIT_H

#include "perf/survey.h"

enum kmapx_flaw_kind {
	KMAPX_FLAW_OVERLAPPING,
	KMAPX_FLAW_OVERSIZED,
	KMAPX_FLAW_STALE,
};

/* A part of one record that perf can't be trusted in, from time @since on. */
struct kmapx_flaw {
	enum kmapx_flaw_kind kind;
	const struct kmapx_mapping *mapping, *other;
	uint64_t start, size, since;
	uint64_t nr_samples;
};

struct kmapx_audit {
	KMAPX_ARRAY(struct kmapx_flaw) flaws;
	/* In any of them. */
	uint64_t nr_samples;
};

/* Without a @map that lists the same boot's modules, it finds only overlaps. Free ->flaws.at. */
int kmapx_audit_run(struct kmapx_audit *audit, struct kmapx_recording *recording,
		    const struct kmapx_survey *survey, const struct kmapx_map *map,
		    struct kmapx_error *error);

#endif
