// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the deferred call chains that come after the code of their samples has been freed. */
#include <search.h>

#include "perf/data/sample.h"
#include "perf/deferred.h"

/* A deferred record has a cookie and a count before its addresses. */
#define CHAIN_START (PERF_RECORD_BODY + 16)
/* With any trailer, a copy of this many addresses still fits in a record. */
#define CHAIN_MAX ((UINT16_MAX - CHAIN_START - 64) / 8)

/* The samples of one stay in the kernel share a cookie. */
struct chain {
	uint64_t cookie;
	/* When the first code in any of them is freed. */
	uint64_t deadline;
	bool is_found;
	struct kmapx_bytes addresses;
};

static int compare_chains(const void *left, const void *right)
{
	const struct chain *a = left, *b = right;

	return KMAPX_COMPARE(a->cookie, b->cookie);
}

static void free_chain(void *chain)
{
	kmapx_bytes_deinit(&((struct chain *)chain)->addresses);
	free(chain);
}

static struct chain *find_chain(const struct kmapx_deferred *deferred, uint64_t cookie)
{
	struct chain **found = (struct chain **)tfind(&(struct chain){ .cookie = cookie },
						      &deferred->tree, compare_chains);

	return found ? *found : NULL;
}

/* Returns false unless its user part is deferred, and some of its code is freed later. */
static bool read_sample(struct kmapx_deferred *deferred, const struct kmapx_record *record,
			struct kmapx_sample *sample, struct chain *chain)
{
	const struct kmapx_recording *recording = deferred->recording;
	const uint8_t *end;

	if (record->type != PERF_RECORD_SAMPLE || !record->attr->defers_chains)
		return false;
	*sample = kmapx_sample_parse(recording, record);
	if (sample->chain.size < 16)
		return false;
	end = sample->chain.at + sample->chain.size - 16;
	if (kmapx_recording_load(recording, end, 8) != PERF_CHAIN_DEFERRED)
		return false;
	*chain = (struct chain){ .cookie = kmapx_recording_load(recording, end + 8, 8),
				 .deadline = KMAPX_FOREVER };
	/* The kernel's frames; and in the marker's place, the address of the sample itself. */
	for (const uint8_t *at = sample->chain.at; at <= end; at += 8) {
		const struct kmapx_span *span = kmapx_span_index_find(
			&deferred->index,
			at < end ? kmapx_recording_load(recording, at, 8) : record->ip,
			record->time);

		if (span && span->to < chain->deadline)
			chain->deadline = span->to;
	}
	return chain->deadline != KMAPX_FOREVER;
}

/* Keeps a chain that is late, and forgets one that is in time. */
static int take_chain(void *context, const struct kmapx_record *record, struct kmapx_error *error)
{
	struct kmapx_deferred *deferred = context;
	const uint8_t *body = record->bytes + PERF_RECORD_BODY;
	struct chain *chain;
	uint64_t count;

	if (record->type != PERF_TYPE_DEFERRED_CHAIN || record->size < CHAIN_START)
		return 0;
	chain = find_chain(deferred, kmapx_recording_load(deferred->recording, body, 8));
	count = kmapx_recording_load(deferred->recording, body + 8, 8);
	if (!chain || chain->is_found || count > (record->size - CHAIN_START) / 8)
		return 0;
	if (record->time < chain->deadline) {
		tdelete(chain, &deferred->tree, compare_chains);
		free_chain(chain);
		return 0;
	}
	chain->is_found = true;
	kmapx_bytes_put(&chain->addresses, record->bytes + CHAIN_START,
			8 * (count < CHAIN_MAX ? count : CHAIN_MAX));
	return chain->addresses.failed ? kmapx_fail_memory(error) : 0;
}

static int take_sample_or_chain(void *context, const struct kmapx_record *record,
				struct kmapx_error *error)
{
	struct kmapx_deferred *deferred = context;
	struct chain wanted, *chain;
	struct kmapx_sample sample;

	if (!read_sample(deferred, record, &sample, &wanted))
		return take_chain(context, record, error);
	chain = find_chain(deferred, wanted.cookie);
	if (chain) {
		if (wanted.deadline < chain->deadline)
			chain->deadline = wanted.deadline;
		return 0;
	}
	chain = malloc(sizeof(*chain));
	if (chain)
		*chain = wanted;
	if (chain && tsearch(chain, &deferred->tree, compare_chains))
		return 0;
	free(chain);
	return kmapx_fail_memory(error);
}

int kmapx_deferred_init(struct kmapx_deferred *deferred, struct kmapx_recording *recording,
			const struct kmapx_timeline *timeline, struct kmapx_error *error)
{
	const struct kmapx_attr *attr;
	bool defers = false;
	int err;

	*deferred = (struct kmapx_deferred){ .recording = recording };
	kmapx_array_for_each(attr, &recording->attrs)
		defers |= attr->defers_chains;
	if (!defers)
		return 0;
	if (kmapx_span_index_init(&deferred->index, timeline))
		return kmapx_fail_memory(error);
	err = kmapx_recording_walk(recording, take_sample_or_chain, deferred, error);
	/* If the task has changed CPUs, its chain may lie before its samples in the file. */
	return err || !deferred->tree ?
		       err :
		       kmapx_recording_walk(recording, take_chain, deferred, error);
}

void kmapx_deferred_deinit(struct kmapx_deferred *deferred)
{
	tdestroy(deferred->tree, free_chain);
	free(deferred->index.slots.at);
}

/* For a task that never left the kernel, the copy has no addresses. */
void kmapx_deferred_put(struct kmapx_deferred *deferred, const struct kmapx_record *record,
			struct kmapx_trailer trailer, struct kmapx_bytes *to)
{
	const struct chain *chain;
	struct kmapx_sample sample;
	struct chain wanted;

	if (!deferred->tree || !read_sample(deferred, record, &sample, &wanted))
		return;
	chain = find_chain(deferred, wanted.cookie);
	if (!chain)
		return;
	trailer.pid = sample.pid;
	trailer.tid = sample.tid;
	kmapx_record_deferred_chain(to, chain->cookie, chain->addresses.data.at,
				    chain->addresses.data.count / 8, &trailer);
}
