/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the span that held an address at a time. */
#ifndef KMAPX_PERF_SPAN_INDEX_H
#define KMAPX_PERF_SPAN_INDEX_H

#include "perf/timeline.h"

struct kmapx_span_slot {
	struct kmapx_span *span;
	/* The highest address of this span and those before it. */
	uint64_t reach;
};

/* Free ->slots.at when done. It holds until the timeline gets another span. */
struct kmapx_span_index {
	/* By start. */
	KMAPX_ARRAY(struct kmapx_span_slot) slots;
	/* The last two that were found. Samples mostly keep to the core and one module. */
	struct kmapx_span *recent[2];
};

/* Returns 0 or -ENOMEM. */
int kmapx_span_index_init(struct kmapx_span_index *index, const struct kmapx_timeline *timeline);
struct kmapx_span *kmapx_span_index_find(struct kmapx_span_index *index, uint64_t address,
					 uint64_t time);

#endif
