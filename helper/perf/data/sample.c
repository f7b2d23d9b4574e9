// SPDX-License-Identifier: GPL-2.0-or-later
/* Steps through a sample's fields, in the order of perf_event_open(2). */
#include "perf/data/sample.h"

struct cursor {
	const struct kmapx_recording *recording;
	struct kmapx_sample_part left;
};

/* Takes @count things of @size bytes each, or as many as there are. */
static struct kmapx_sample_part take(struct cursor *c, uint64_t count, size_t size)
{
	size_t most = c->left.size / size;
	struct kmapx_sample_part part = { c->left.at,
					  (count < most ? (size_t)count : most) * size };

	c->left.at += part.size;
	c->left.size -= part.size;
	return part;
}

static uint64_t take_number(struct cursor *c, size_t size)
{
	struct kmapx_sample_part part = take(c, 1, size);

	return part.size ? kmapx_recording_load(c->recording, part.at, size) : 0;
}

static void skip_counters(struct cursor *c, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? take_number(c, 8) : 1;

	take(c,
	     kmapx_fields_size(format,
			       PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING),
	     1);
	take(c, count, 8 + kmapx_fields_size(format, PERF_FORMAT_ID | PERF_READ_LOST));
}

struct kmapx_sample kmapx_sample_parse(const struct kmapx_recording *recording,
				       const struct kmapx_record *record)
{
	struct cursor c = { recording,
			    { record->bytes + PERF_RECORD_BODY, record->size - PERF_RECORD_BODY } };
	uint64_t type = record->attr->sample_type;
	struct kmapx_sample sample = { 0 };

	take(&c, kmapx_fields_size(type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP), 1);
	if (type & PERF_SAMPLE_TID) {
		sample.pid = (uint32_t)take_number(&c, 4);
		sample.tid = (uint32_t)take_number(&c, 4);
	}
	take(&c,
	     kmapx_fields_size(type, PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
					     PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
					     PERF_SAMPLE_PERIOD),
	     1);
	if (type & PERF_SAMPLE_READ)
		skip_counters(&c, record->attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample.chain = take(&c, take_number(&c, 8), 8);
	if (type & PERF_SAMPLE_RAW)
		sample.raw = take(&c, take_number(&c, 4), 1);
	/* Each branch is two addresses and a word of flags. If an index precedes them, all
	 * addresses are still taken. */
	if (type & PERF_SAMPLE_BRANCH_STACK)
		sample.branches = take(&c, take_number(&c, 8), (size_t)3 * 8);
	return sample;
}
