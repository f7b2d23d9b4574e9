/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One pass over a recording's records, decompressed, in constant memory. */
#ifndef KMAPX_PERF_DATA_WALK_H
#define KMAPX_PERF_DATA_WALK_H

#include "perf/data/record.h"
#include "perf/data/recording.h"

struct kmapx_record {
	uint32_t type;
	uint16_t misc;
	/* With any payload that follows it, as tracing data does in a pipe. */
	const uint8_t *bytes;
	size_t size;
	/* 0 if it has none. */
	uint64_t time, ip;
	/* Its event, if it has the fields that an event chooses. */
	const struct kmapx_attr *attr;
};

typedef int kmapx_record_fn(void *context, const struct kmapx_record *record,
			    struct kmapx_error *error);

int kmapx_recording_walk(struct kmapx_recording *recording, kmapx_record_fn *visit, void *context,
			 struct kmapx_error *error);
/*
 * The same for the entries of a file's build-id table, which look like a pipe's
 * build-id records.
 */
int kmapx_recording_walk_build_ids(const struct kmapx_recording *recording, kmapx_record_fn *visit,
				   void *context, struct kmapx_error *error);

/* In fields.c. Whether it is an MMAP, MMAP2 or build-id record. @mapping->path points into it. */
bool kmapx_record_mapping(const struct kmapx_recording *recording,
			  const struct kmapx_record *record, struct kmapx_mapping *mapping);
/* The same, if it is about the core or a module. */
bool kmapx_record_kernel_mapping(const struct kmapx_recording *recording,
				 const struct kmapx_record *record, struct kmapx_mapping *mapping);
/* Whether it is a KSYMBOL record. @ksymbol->name points into it. */
bool kmapx_record_ksymbol(const struct kmapx_recording *recording,
			  const struct kmapx_record *record, struct kmapx_ksymbol *ksymbol);
/* Whether it is a pipe's record for @feature. */
bool kmapx_record_is_feature(const struct kmapx_recording *recording,
			     const struct kmapx_record *record, enum perf_feature feature);

/* How many bytes a record has for those of @fields that are in @chosen. Each takes eight. */
static inline size_t kmapx_fields_size(uint64_t chosen, uint64_t fields)
{
	size_t size = 0;

	for (uint64_t left = chosen & fields; left; left &= left - 1)
		size += 8;
	return size;
}

static inline bool kmapx_record_is_kernel(const struct kmapx_record *record)
{
	return (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}

#endif
