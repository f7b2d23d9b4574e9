// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Arranges the mappings that are left after the last sample. "perf kmem" names its call sites only
 * then, by whatever is mapped. So a module that a tracepoint has cited comes back, if it has gone.
 * Where two cited ones have shared memory, either name could be wrong, and neither stays.
 */
#include "perf/timeline.h"

static bool is_twin(const struct kmapx_span *a, const struct kmapx_span *b)
{
	return a->first_use == b->first_use && a->region.start == b->region.start;
}

static int bring_back(struct kmapx_timeline *timeline, struct kmapx_span gone)
{
	struct kmapx_span *span, *twin = NULL;
	bool is_contested = false;

	kmapx_array_for_each(span, &timeline->spans) {
		bool is_there = span->to >= timeline->end;

		if (is_twin(span, &gone)) {
			twin = is_there ? span : twin;
		} else if (kmapx_regions_overlap(&span->region, &gone.region)) {
			is_contested |= span->is_cited;
			span->to = is_there ? timeline->end : span->to;
		}
	}
	if (is_contested || (twin && twin->to == KMAPX_FOREVER))
		return 0;
	if (twin) {
		twin->to = KMAPX_FOREVER;
		return 0;
	}
	gone.from = timeline->end;
	gone.to = KMAPX_FOREVER;
	gone.is_first_use = false;
	gone.callers = (struct kmapx_callers){ 0 };
	gone.mapping.path = strdup(gone.mapping.path);
	if (gone.mapping.path && kmapx_array_push(&timeline->spans, gone) == 0)
		return 0;
	free(gone.mapping.path);
	return -ENOMEM;
}

int kmapx_timeline_add_ending(struct kmapx_timeline *timeline, const struct kmapx_summary *summary)
{
	size_t count = timeline->spans.count;
	struct kmapx_span *span;

	timeline->end = summary->last_time + 1;
	kmapx_array_for_each(span, &timeline->spans)
		if (span->is_cited && span->to >= timeline->end)
			span->to = KMAPX_FOREVER;
	for (size_t i = 0; i < count; i++)
		if (timeline->spans.at[i].is_cited && timeline->spans.at[i].to < timeline->end &&
		    bring_back(timeline, timeline->spans.at[i]))
			return -ENOMEM;
	return 0;
}
