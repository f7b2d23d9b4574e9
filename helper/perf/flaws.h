/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is wrong with the module records that stock perf wrote. */
#ifndef KMAPX_PERF_FLAWS_H
#define KMAPX_PERF_FLAWS_H

#include "perf/summary.h"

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

struct kmapx_flaws {
	KMAPX_ARRAY(struct kmapx_flaw) list;
	/* The kernel samples that are in any flaw, and those that are in no map at all. */
	uint64_t nr_samples, nr_unmapped;
};

/* Without a @snap that lists the same boot's modules, it finds only overlaps. Free ->flaws.at. */
int kmapx_flaws_find(struct kmapx_flaws *flaws, struct kmapx_recording *recording,
		     const struct kmapx_summary *summary, const struct kmapx_snapshot *snap,
		     struct kmapx_error *error);

#endif
