// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the deferred call chains that come too late.
 *
 * With "--call-graph fp,defer", the user part of a call chain comes in a record of its own when the
 * task leaves the kernel, and perf names the whole sample only then. Code that has been freed in
 * between would have no name, or another's. So such a sample gets a copy of that record at once.
 */
#include <search.h>

#include "perf/exact.h"

/* A deferred sample's chain ends with two words: PERF_CHAIN_DEFERRED, and a cookie. */
#define CHAIN_TAIL_SIZE (2 * PERF_WORD)
#define TRAILER_SIZE_MAX 64
/* With any trailer, a copy of this many addresses still fits in a record. */
#define ADDRESSES_MAX ((UINT16_MAX - PERF_DEFERRED_ADDRESSES - TRAILER_SIZE_MAX) / PERF_WORD)

/* The samples between a task's entering and leaving the kernel share one chain, and its cookie. */
struct chain {
	uint64_t cookie;
	/* When the first code in any of those samples is freed. */
	uint64_t deadline;
	/* The chain's own record has been read into @addresses. */
	bool is_found;
	struct kmapx_bytes addresses;
};

/* A sample whose user part is deferred. */
struct deferred_sample {
	uint32_t pid, tid;
	uint64_t cookie;
	/* When the first code in the sample is freed. */
	uint64_t deadline;
};

static int compare_cookies(const void *left, const void *right)
{
	const struct chain *a = left, *b = right;

	return KMAPX_COMPARE(a->cookie, b->cookie);
}

static void destroy_chain(void *node)
{
	struct chain *chain = node;

	kmapx_bytes_deinit(&chain->addresses);
	free(chain);
}

static struct chain *find_chain(const struct kmapx_late_chains *late, uint64_t cookie)
{
	const struct chain key = { .cookie = cookie };
	struct chain **found = (struct chain **)tfind(&key, &late->tree, compare_cookies);

	return found ? *found : NULL;
}

/* Brings @sample's deadline forward to when the code that lay at @address at @time is freed. */
static void note_frame(struct kmapx_late_chains *late, struct deferred_sample *sample,
		       uint64_t address, uint64_t time)
{
	const struct kmapx_span *span = kmapx_span_index_find(&late->index, address, time);

	if (span)
		sample->deadline = kmapx_min(sample->deadline, span->to);
}

/* Returns false unless @record is a deferred sample, and some of its code is freed later. */
static bool parse_sample_at_risk(struct kmapx_late_chains *late, const struct kmapx_record *record,
				 struct deferred_sample *deferred)
{
	const struct kmapx_recording *recording = late->recording;
	struct kmapx_sample sample;
	const uint8_t *tail;

	if (record->type != PERF_RECORD_SAMPLE || !record->attr->defers_chains)
		return false;
	sample = kmapx_record_parse_sample(recording, record);
	if (sample.chain.size < CHAIN_TAIL_SIZE)
		return false;
	tail = sample.chain.at + sample.chain.size - CHAIN_TAIL_SIZE;
	if (kmapx_recording_word(recording, tail) != PERF_CHAIN_DEFERRED)
		return false;

	*deferred = (struct deferred_sample){
		.pid = sample.pid,
		.tid = sample.tid,
		.cookie = kmapx_recording_word(recording, tail + PERF_WORD),
		.deadline = KMAPX_FOREVER,
	};
	note_frame(late, deferred, record->ip, record->time);
	for (const uint8_t *frame = sample.chain.at; frame < tail; frame += PERF_WORD)
		note_frame(late, deferred, kmapx_recording_word(recording, frame), record->time);
	return deferred->deadline != KMAPX_FOREVER;
}

/* Of the chains that samples wait for, keeps one that is late and forgets one that is in time. */
static int note_chain(void *context, const struct kmapx_record *record, struct kmapx_error *error)
{
	struct kmapx_late_chains *late = context;
	struct chain *chain;
	uint64_t cookie, count;

	if (record->type != PERF_TYPE_DEFERRED_CHAIN || record->size < PERF_DEFERRED_ADDRESSES)
		return 0;
	cookie = kmapx_recording_word(late->recording, record->bytes + PERF_DEFERRED_COOKIE);
	count = kmapx_recording_word(late->recording, record->bytes + PERF_DEFERRED_COUNT);
	if (count > (record->size - PERF_DEFERRED_ADDRESSES) / PERF_WORD)
		return 0;
	chain = find_chain(late, cookie);
	if (!chain || chain->is_found)
		return 0;

	if (record->time < chain->deadline) {
		tdelete(chain, &late->tree, compare_cookies);
		destroy_chain(chain);
		return 0;
	}
	chain->is_found = true;
	kmapx_bytes_put(&chain->addresses, record->bytes + PERF_DEFERRED_ADDRESSES,
			kmapx_min(count, (uint64_t)ADDRESSES_MAX) * PERF_WORD);
	xcheck(chain->addresses.failed);
	return 0;
}

static int note_sample_or_chain(void *context, const struct kmapx_record *record,
				struct kmapx_error *error)
{
	struct kmapx_late_chains *late = context;
	struct deferred_sample sample;
	struct chain *chain;

	if (!parse_sample_at_risk(late, record, &sample))
		return note_chain(context, record, error);
	chain = find_chain(late, sample.cookie);
	if (!chain) {
		chain = xcalloc(1, sizeof(*chain));
		*chain = (struct chain){ .cookie = sample.cookie, .deadline = KMAPX_FOREVER };
		xcheck_pointer(tsearch(chain, &late->tree, compare_cookies));
	}
	chain->deadline = kmapx_min(chain->deadline, sample.deadline);
	return 0;
}

static bool defers_chains(const struct kmapx_recording *recording)
{
	const struct kmapx_attr *attr;

	kmapx_array_for_each(attr, &recording->attrs)
		if (attr->defers_chains)
			return true;
	return false;
}

int kmapx_late_chains_init(struct kmapx_late_chains *late, struct kmapx_recording *recording,
			   const struct kmapx_timeline *timeline, struct kmapx_error *error)
{
	int err;

	*late = (struct kmapx_late_chains){ .recording = recording };
	if (!defers_chains(recording))
		return 0;
	kmapx_span_index_init(&late->index, timeline);
	err = kmapx_recording_walk(recording, note_sample_or_chain, late, error);
	if (err || !late->tree)
		return err;
	/* If the task has changed CPUs, its chain may lie before its samples in the file. */
	return kmapx_recording_walk(recording, note_chain, late, error);
}

void kmapx_late_chains_deinit(struct kmapx_late_chains *late)
{
	tdestroy(late->tree, destroy_chain);
	kmapx_span_index_deinit(&late->index);
}

void kmapx_late_chains_put(struct kmapx_late_chains *late, const struct kmapx_record *record,
			   struct kmapx_trailer trailer, struct kmapx_bytes *to)
{
	struct deferred_sample sample;
	const struct chain *chain;

	if (!late->tree || !parse_sample_at_risk(late, record, &sample))
		return;
	chain = find_chain(late, sample.cookie);
	if (!chain)
		return;
	/* For a task that never left the kernel, the copy has no addresses. */
	trailer.pid = sample.pid;
	trailer.tid = sample.tid;
	kmapx_record_put_deferred_chain(to, chain->cookie, &chain->addresses, &trailer);
}
