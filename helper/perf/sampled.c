// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the spans that a recording's samples point into, and keeps those that tracepoints point
 * into mapped after the last sample.
 */
#include <search.h>

#include "perf/exact.h"

static int compare_ends(const void *left, const void *right)
{
	const struct kmapx_span *a = *(struct kmapx_span *const *)left;
	const struct kmapx_span *b = *(struct kmapx_span *const *)right;

	if (a->to != b->to)
		return KMAPX_COMPARE(a->to, b->to);
	return KMAPX_COMPARE(a->from, b->from);
}

/* Indexes the spans that have been put into @index, in the order that they have there. */
static void index_by_address(struct kmapx_span_index *index)
{
	struct kmapx_ranges ranges = { 0 };

	for (size_t i = 0; i < index->spans.count; i++) {
		const struct kmapx_region *region = &index->spans.at[i]->region;

		kmapx_ranges_add(&ranges, region->start, region->size);
	}
	index->by_address = kmapx_ranges_index(&ranges);
}

void kmapx_span_index_init(struct kmapx_span_index *index, const struct kmapx_timeline *timeline)
{
	struct kmapx_span *core = &timeline->spans.at[0];
	struct kmapx_span *span;

	*index = (struct kmapx_span_index){ .recent = { core, core } };
	kmapx_array_for_each(span, &timeline->spans)
		xarray_push(&index->spans, span);
	kmapx_array_sort(&index->spans, compare_ends);
	index_by_address(index);
}

void kmapx_span_index_deinit(struct kmapx_span_index *index)
{
	kmapx_range_index_deinit(&index->by_address);
	free((void *)index->spans.at);
}

static bool span_holds(const struct kmapx_span *span, uint64_t address, uint64_t time)
{
	return kmapx_region_holds(&span->region, address) && time >= span->from && time < span->to;
}

/* Spans share memory but never at one time, so of each run only the next to end can be the one. */
static struct kmapx_span *search_spans(const struct kmapx_span_index *index, uint64_t address,
				       uint64_t time)
{
	struct kmapx_range_search search = kmapx_range_search_start(&index->by_address, address,
								    address);
	struct kmapx_span *const *spans = index->spans.at;

	while (kmapx_range_search_next(&search)) {
		size_t next;

		kmapx_array_bisect(next, &search, spans[search.at[next]]->to <= time);
		if (next < search.count && spans[search.at[next]]->from <= time)
			return spans[search.at[next]];
	}
	return NULL;
}

struct kmapx_span *kmapx_span_index_find(struct kmapx_span_index *index, uint64_t address,
					 uint64_t time)
{
	struct kmapx_span *span;

	for (size_t i = 0; i < ARRAY_SIZE(index->recent); i++)
		if (span_holds(index->recent[i], address, time))
			return index->recent[i];
	span = search_spans(index, address, time);
	if (span) {
		index->recent[1] = index->recent[0];
		index->recent[0] = span;
	}
	return span;
}

struct scan {
	struct kmapx_timeline *timeline;
	const struct kmapx_recording *recording;
	struct kmapx_span_index index;
};

/* Notes that the file of the span at @address is sampled. Returns that span, or NULL. */
static const struct kmapx_span *note_address(struct scan *scan, uint64_t address, uint64_t time)
{
	const struct kmapx_span *span = kmapx_span_index_find(&scan->index, address, time);

	if (span)
		scan->timeline->spans.at[span->first_use].is_sampled = true;
	return span;
}

static void note_return_address(struct scan *scan, uint64_t address, uint64_t time)
{
	const struct kmapx_span *span = note_address(scan, address, time);

	/* An address in no span may be in the core's freed init code. */
	if (!span)
		span = &scan->timeline->spans.at[0];
	kmapx_callers_note(&scan->timeline->spans.at[span->first_use].callers, &span->symbols,
			   address);
}

/* A chain's addresses are mixed with markers, which say whose the next ones are. */
static void scan_chain(struct scan *scan, struct kmapx_sample_part chain, uint64_t time)
{
	bool is_in_kernel = false;
	bool is_innermost = true;

	for (size_t offset = 0; offset < chain.size; offset += PERF_WORD) {
		const uint64_t word = kmapx_recording_word(scan->recording, chain.at + offset);

		if (word >= (uint64_t)PERF_CONTEXT_MAX) {
			is_in_kernel = word == (uint64_t)PERF_CONTEXT_KERNEL;
			continue;
		}
		if (!is_in_kernel)
			continue;
		if (is_innermost)
			note_address(scan, word, time);
		else
			note_return_address(scan, word, time);
		is_innermost = false;
	}
}

/* Each word is tried, and so the tracepoint's format is not needed. */
static void scan_tracepoint(struct scan *scan, struct kmapx_sample_part fields, uint64_t time)
{
	const size_t size = scan->timeline->input.snap->kernel.bits == 32 ? 4 : 8; /* a pointer */

	for (size_t offset = 0; offset + size <= fields.size; offset += size) {
		const uint64_t word = kmapx_recording_load(scan->recording, fields.at + offset,
							   size);
		struct kmapx_span *span = kmapx_span_index_find(&scan->index, word, time);

		if (span)
			span->is_traced = true;
	}
}

static int scan_record(void *context, const struct kmapx_record *record, struct kmapx_error *error)
{
	struct scan *scan = context;
	struct kmapx_sample sample;

	if (record->type != PERF_RECORD_SAMPLE)
		return 0;
	sample = kmapx_record_parse_sample(scan->recording, record);
	note_address(scan, record->ip, record->time);
	/* A word that is no address is very unlikely to fall in a span, so each word is tried. */
	for (size_t at = 0; at < sample.branches.size; at += PERF_WORD)
		note_address(scan, kmapx_recording_word(scan->recording, sample.branches.at + at),
			     record->time);
	scan_tracepoint(scan, sample.raw, record->time);
	scan_chain(scan, sample.chain, record->time);
	return 0;
}

int kmapx_timeline_scan(struct kmapx_timeline *timeline, struct kmapx_recording *recording,
			struct kmapx_error *error)
{
	struct scan scan = { .timeline = timeline, .recording = recording };
	int err;

	kmapx_span_index_init(&scan.index, timeline);
	err = kmapx_recording_walk(recording, scan_record, &scan, error);
	kmapx_span_index_deinit(&scan.index);
	return err;
}

/*
 * "perf kmem" names its call sites only after the last sample, by whatever is mapped then. So a
 * traced span that has gone is mapped again, in place of whatever took its memory. Where two traced
 * spans have shared memory, either name could be wrong, and neither stays.
 *
 * Spans with the same file at the same address give the same names, and count as one "placement".
 */
static int compare_placements(const void *left, const void *right)
{
	const struct kmapx_span *a = left, *b = right;

	if (a->first_use != b->first_use)
		return KMAPX_COMPARE(a->first_use, b->first_use);
	return KMAPX_COMPARE(a->region.start, b->region.start);
}

static void keep_span(void *span)
{
}

/* Indexes the earliest traced span of each placement, by address only. */
static void index_traced(struct kmapx_span_index *index, const struct kmapx_timeline *timeline)
{
	struct kmapx_span *span;
	void *seen = NULL;

	*index = (struct kmapx_span_index){ 0 };
	kmapx_array_for_each(span, &timeline->spans) {
		if (!span->is_traced || tfind(span, &seen, compare_placements))
			continue;
		xcheck_pointer(tsearch(span, &seen, compare_placements));
		xarray_push(&index->spans, span);
	}
	tdestroy(seen, keep_span);
	index_by_address(index);
}

static bool shares_memory(const struct kmapx_span_index *traced, const struct kmapx_span *span)
{
	struct kmapx_range_search search =
		kmapx_ranges_search(&traced->by_address, span->region.start, span->region.size);
	size_t i;

	while (kmapx_ranges_next(&search, &i))
		if (traced->spans.at[i] != span)
			return true;
	return false;
}

/*
 * Makes the remaining spans in @gone's memory end at @end. One with the same placement is spared
 * and returned; NULL if there is none.
 */
static struct kmapx_span *clear_memory(const struct kmapx_span_index *remaining,
				       const struct kmapx_span *gone, uint64_t end)
{
	struct kmapx_range_search search =
		kmapx_ranges_search(&remaining->by_address, gone->region.start, gone->region.size);
	struct kmapx_span *same = NULL;
	size_t i;

	while (kmapx_ranges_next(&search, &i)) {
		if (compare_placements(remaining->spans.at[i], gone) == 0)
			same = remaining->spans.at[i];
		else
			remaining->spans.at[i]->to = end;
	}
	return same;
}

/* Appends a span that maps the one at @index again, from the timeline's end on. */
static void map_again(struct kmapx_timeline *timeline, size_t index)
{
	struct kmapx_span span = timeline->spans.at[index];

	span.from = timeline->end;
	span.to = KMAPX_FOREVER;
	span.is_first_use = false;
	span.callers = (struct kmapx_callers){ 0 };
	span.mapping.path = xstrdup(span.mapping.path);
	xarray_push(&timeline->spans, span);
}

void kmapx_timeline_add_final_mappings(struct kmapx_timeline *timeline,
				       const struct kmapx_summary *summary)
{
	/* These wait apart, because the indexes point into the timeline's array. */
	KMAPX_ARRAY(size_t) gone = { 0 };
	/* The spans that are still there at the last sample. */
	struct kmapx_span_index remaining = { 0 };
	struct kmapx_span_index traced;
	struct kmapx_span *span;

	timeline->end = summary->last_time + 1;
	xarray_reserve(&remaining.spans, timeline->spans.count);
	kmapx_array_for_each(span, &timeline->spans) {
		if (span->to < timeline->end)
			continue;
		xarray_push(&remaining.spans, span);
		if (span->is_traced)
			span->to = KMAPX_FOREVER;
	}
	index_by_address(&remaining);
	index_traced(&traced, timeline);

	for (size_t i = 0; i < traced.spans.count; i++) {
		struct kmapx_span *reloaded;

		span = traced.spans.at[i];
		if (span->to >= timeline->end)
			continue;
		reloaded = clear_memory(&remaining, span, timeline->end);
		if (shares_memory(&traced, span))
			continue;
		if (reloaded)
			reloaded->to = KMAPX_FOREVER;
		else
			xarray_push(&gone, (size_t)(span - timeline->spans.at));
	}
	kmapx_span_index_deinit(&remaining);
	kmapx_span_index_deinit(&traced);

	for (size_t i = 0; i < gone.count; i++)
		map_again(timeline, gone.at[i]);
	free(gone.at);
}
