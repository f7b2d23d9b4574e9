// SPDX-License-Identifier: GPL-2.0-or-later
/* Notes which spans a recording's samples point into. */
#include "perf/data/sample.h"
#include "perf/span_index.h"

struct marker {
	struct kmapx_timeline *timeline;
	const struct kmapx_recording *recording;
	struct kmapx_span_index index;
	/* Of the kernel's pointers. */
	size_t word_size;
};

/* Returns the first use of @span, which may be NULL. */
static struct kmapx_span *mark_sampled(struct marker *m, const struct kmapx_span *span)
{
	struct kmapx_span *first = span ? &m->timeline->spans.at[span->first_use] : NULL;

	if (first)
		first->is_sampled = true;
	return first;
}

static int mark_chain(struct marker *m, struct kmapx_sample_part chain, uint64_t time)
{
	struct kmapx_span *core = m->timeline->spans.at;
	bool is_in_kernel = false;
	size_t depth = 0;
	int err = 0;

	for (size_t at = 0; !err && at < chain.size; at += 8) {
		uint64_t address = kmapx_recording_load(m->recording, chain.at + at, 8);
		struct kmapx_span *span, *first;

		if (address >= (uint64_t)PERF_CONTEXT_MAX)
			is_in_kernel = address == (uint64_t)PERF_CONTEXT_KERNEL;
		if (address >= (uint64_t)PERF_CONTEXT_MAX || !is_in_kernel)
			continue;
		span = kmapx_span_index_find(&m->index, address, time);
		first = mark_sampled(m, span);
		/* The first is where the sample was taken, and the rest are return addresses. */
		if (depth++)
			err = kmapx_callers_note(first ? &first->callers : &core->callers,
						 span ? &span->named : &core->named, address);
	}
	return err;
}

/* A word that is no address is very unlikely to fall in a span, so each is tried. */
static struct kmapx_span *span_of_word(struct marker *m, const uint8_t *word, size_t size,
				       uint64_t time)
{
	return kmapx_span_index_find(&m->index, kmapx_recording_load(m->recording, word, size),
				     time);
}

static int visit(void *context, const struct kmapx_record *record, struct kmapx_error *error)
{
	struct marker *m = context;
	struct kmapx_sample sample;

	if (record->type != PERF_RECORD_SAMPLE)
		return 0;
	sample = kmapx_sample_parse(m->recording, record);
	mark_sampled(m, kmapx_span_index_find(&m->index, record->ip, record->time));
	for (size_t at = 0; at < sample.branches.size; at += 8)
		mark_sampled(m, span_of_word(m, sample.branches.at + at, 8, record->time));
	for (size_t at = 0; at + m->word_size <= sample.raw.size; at += m->word_size) {
		struct kmapx_span *span = span_of_word(m, sample.raw.at + at, m->word_size,
						       record->time);

		if (span)
			span->is_cited = true;
	}
	return mark_chain(m, sample.chain, record->time) ? kmapx_fail_memory(error) : 0;
}

int kmapx_timeline_mark(struct kmapx_timeline *timeline, struct kmapx_recording *recording,
			struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = timeline->spans.at[0].region.owner->snapshot;
	struct marker m = { timeline, recording, .word_size = snap->kernel.bits == 32 ? 4 : 8 };
	int err = kmapx_span_index_init(&m.index, timeline) ?
			  kmapx_fail_memory(error) :
			  kmapx_recording_walk(recording, visit, &m, error);

	free(m.index.slots.at);
	return err;
}
