/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of a sample that hold addresses of code. */
#ifndef KMAPX_PERF_DATA_SAMPLE_H
#define KMAPX_PERF_DATA_SAMPLE_H

#include "perf/data/walk.h"

/* Bytes within a record. */
struct kmapx_sample_part {
	const uint8_t *at;
	size_t size;
};

struct kmapx_sample {
	uint32_t pid, tid;
	/* Words of eight bytes. Those of @branches are addresses mixed with flags. */
	struct kmapx_sample_part chain, branches;
	/* A tracepoint's fields. */
	struct kmapx_sample_part raw;
};

/* @record must be a sample. A part that it lacks comes out empty, and none runs past its end. */
struct kmapx_sample kmapx_sample_parse(const struct kmapx_recording *recording,
				       const struct kmapx_record *record);

#endif
