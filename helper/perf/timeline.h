/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which code and data lay where, and when, during a recording. */
#ifndef KMAPX_PERF_TIMELINE_H
#define KMAPX_PERF_TIMELINE_H

#include "model/loads.h"
#include "perf/callers.h"
#include "perf/summary.h"

#define KMAPX_FOREVER UINT64_MAX

/* One region, from its load to its being freed, on the recording's clock. */
struct kmapx_span {
	struct kmapx_region region;
	/* The region that has its symbols: itself, or the same one in another load of the build. */
	struct kmapx_region named;
	/* 0 for what was there at the first sample. */
	uint64_t from, to;
	struct kmapx_mapping mapping;
	/* The index of the first span that has the same file, and whether that is this one. */
	size_t first_use;
	bool is_first_use;
	/* Which of the files of its name that is, from 1. */
	unsigned int build;
	/* See kmapx_timeline_mark(). Only a file's first span has its samples and callers. */
	bool is_sampled, is_cited;
	struct kmapx_callers callers;
};

struct kmapx_timeline {
	/* The core is the first. */
	KMAPX_ARRAY(struct kmapx_span) spans;
	/* Generated code that was there from the start, and that the recording doesn't tell of. */
	KMAPX_ARRAY(struct kmapx_ksymbol) generated;
	/* What kmapx would have given the core for an id, if its record has the real one. */
	struct kmapx_build_id derived_core_id;
	/* Changes up to this time are written even if no record follows them. */
	uint64_t end;
	/* Its records are to be MMAPs, with their ids in the table of build-ids alone. */
	bool has_plain_mmaps;
	/* The recording's own records for modules are to stay. See kmapx_timeline_lacks_data(). */
	bool keeps_modules;
	/* Modules may have come or gone unseen, and the recording is to say so. */
	bool is_unvouched;
};

struct kmapx_timeline_input {
	const struct kmapx_summary *summary;
	const struct kmapx_snapshot *snap;
	/* It may be NULL, or is from just before the recording. @snap is from after. */
	const struct kmapx_snapshot *before;
	/* perf will have the real vmlinux, and needs no file of ours for the core. */
	bool has_vmlinux;
	/* If set, the files are in this cache, where perf finds them only by their paths. */
	const char *own_cache;
};

/* It points into the snapshots and the history. Needs _deinit() even after a failure. */
int kmapx_timeline_init(struct kmapx_timeline *timeline, const struct kmapx_timeline_input *input,
			struct kmapx_error *error);
void kmapx_timeline_deinit(struct kmapx_timeline *timeline);

static inline bool kmapx_span_holds(const struct kmapx_span *span, uint64_t address, uint64_t time)
{
	return kmapx_region_holds(&span->region, address) && time >= span->from && time < span->to;
}

/* In span_names.c. The id of the core's file, by the sizes that @snap has. */
int kmapx_timeline_core_id(const struct kmapx_snapshot *snap, struct kmapx_build_id *id,
			   struct kmapx_error *error);
/* Also there, for _init(): gives each span a mapping, with its file's id and path. */
int kmapx_timeline_name(struct kmapx_timeline *timeline, const struct kmapx_timeline_input *input,
			struct kmapx_error *error);
/* In generated.c, for _init(). Returns 0 or -ENOMEM. */
int kmapx_timeline_add_generated(struct kmapx_timeline *timeline,
				 const struct kmapx_timeline_input *input);

/*
 * In marks.c. Reads the recording, and marks the spans that a sample, a call chain or a branch is
 * in as sampled, and those that a tracepoint's field points into as cited.
 */
int kmapx_timeline_mark(struct kmapx_timeline *timeline, struct kmapx_recording *recording,
			struct kmapx_error *error);
/* In ending.c: leaves the cited spans mapped after the last sample. Returns 0 or -ENOMEM. */
int kmapx_timeline_add_ending(struct kmapx_timeline *timeline, const struct kmapx_summary *summary);

/* In history_check.c. Fails if modules may have come or gone unseen during the recording. */
int kmapx_history_check(const struct kmapx_snapshot *snap, const struct kmapx_summary *summary,
			struct kmapx_error *error);
/* Whether an exact recording has files of data that the timeline lacks, as for a module that has
 * gone. */
bool kmapx_timeline_lacks_data(const struct kmapx_timeline *timeline,
			       const struct kmapx_summary *summary);
/*
 * Fails if the recording is exact already, and by other symbols. @core_id, unless it is NULL, is
 * one more that its core may have.
 */
int kmapx_history_check_repeat(const struct kmapx_timeline *timeline,
			       const struct kmapx_summary *summary,
			       const struct kmapx_build_id *core_id, struct kmapx_error *error);

#endif
