// SPDX-License-Identifier: GPL-2.0-or-later
/* Searches spans, which overlap in memory but not at one time. */
#include "perf/span_index.h"

static int compare_slots(const void *left, const void *right)
{
	const struct kmapx_span_slot *a = left, *b = right;

	return KMAPX_COMPARE(a->span->region.start, b->span->region.start);
}

int kmapx_span_index_init(struct kmapx_span_index *index, const struct kmapx_timeline *timeline)
{
	struct kmapx_span_slot *slot;
	struct kmapx_span *span;
	uint64_t reach = 0;

	*index = (struct kmapx_span_index){ .recent = { timeline->spans.at, timeline->spans.at } };
	kmapx_array_for_each(span, &timeline->spans)
		if (kmapx_array_push(&index->slots, (struct kmapx_span_slot){ .span = span }))
			return -ENOMEM;
	kmapx_array_sort(&index->slots, compare_slots);
	kmapx_array_for_each(slot, &index->slots) {
		uint64_t last = slot->span->region.start + slot->span->region.size - 1;

		slot->reach = reach = last > reach ? last : reach;
	}
	return 0;
}

struct kmapx_span *kmapx_span_index_find(struct kmapx_span_index *index, uint64_t address,
					 uint64_t time)
{
	size_t at;

	for (size_t i = 0; i < ARRAY_SIZE(index->recent); i++)
		if (kmapx_span_holds(index->recent[i], address, time))
			return index->recent[i];
	kmapx_array_bisect(at, &index->slots, index->slots.at[at].span->region.start <= address);
	for (; at > 0 && index->slots.at[at - 1].reach >= address; at--) {
		struct kmapx_span *span = index->slots.at[at - 1].span;

		if (kmapx_span_holds(span, address, time)) {
			index->recent[1] = index->recent[0];
			index->recent[0] = span;
			return span;
		}
	}
	return NULL;
}
