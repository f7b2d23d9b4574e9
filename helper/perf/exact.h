/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Making a recording exact: replacing its kernel records, so that stock perf names each kernel
 * sample after the code that was at its address at its time.
 *
 * "perf record" lists the modules once, as it starts, with ranges that are too long. It hears of no
 * load or unload, and it takes symbols from whatever kernel runs when the report is made. So kmapx
 * writes a record for each coming and going, and puts a file with the right symbols for each region
 * into perf's build-id cache. No sample is changed.
 *
 * A recording may be larger than memory, so it is read several times. cmd/kmapx-perf/exact.c runs
 * these steps:
 *
 * 1. Summary (summary.c; the first pass). Learns the period that the samples cover, and what perf
 *    knew of the kernel. With that, check.c refuses a snapshot of another boot, or a history that
 *    has holes in that period. If perf knew too little, fit.c goes by where the samples lie.
 *
 * 2. Timeline (timeline.c). Takes from the table of loads each region that existed in that period.
 *    A region with its lifetime is a "span". One whose load is not on record starts as early as it
 *    may have. Each span gets the path and the id of its file.
 *
 * 3. Scan (sampled.c; the second pass). Finds the spans that samples point into. This must come
 *    before the files are written: only sampled code is worth a search for debug files, and some
 *    call chains need a symbol to be one byte longer (see struct kmapx_callers).
 *
 * 4. Cache fill (cache_fill.c). Writes each span's file (symfile.c) into the cache (cache.c). For
 *    "perf annotate", a file also gets code from the running kernel (capture.c) or from a .ko, and
 *    source lines from a debug file (ko_layout.c).
 *
 * 5. Final mappings (sampled.c). Changes what stays mapped after the last sample, for "perf kmem".
 *    This comes after the cache fill, which needs the timeline to tell what really happened.
 *
 * 6. Rewrite (rewrite.c; the last pass). Copies the records, drops perf's for the core and the
 *    modules, and merges in ours by time: an MMAP2 where a span begins, and a KSYMBOL unregister
 *    where it ends. If call chains are deferred, up to two passes before it find the chains that
 *    perf would resolve too late (deferred.c).
 */
#ifndef KMAPX_PERF_EXACT_H
#define KMAPX_PERF_EXACT_H

#include "perf/summary.h"
#include "perf/symfile.h"
#include "sizes/sizes.h"
#include "target/target.h"

/* The timeline: timeline.c */

/* One region of the kernel's memory, from its load until it is freed. */
struct kmapx_span {
	struct kmapx_region region;
	/* The region that has its symbols: itself, or the same one in another load of the build. */
	struct kmapx_region symbols;
	/* On the recording's clock. @from is 0 for what was there at the first sample. */
	uint64_t from, to;
	/* The span's record, which has its file's path and id. */
	struct kmapx_mapping mapping;
	/* Loads of one build share a file. This is the index of the first span that uses it. */
	size_t first_use;
	bool is_first_use;
	/* Which of the builds of that module this is, from 1. */
	unsigned int build;

	/* The scan sets the rest. A tracepoint's field points into this span: */
	bool is_traced;
	/* Only a file's first span has these, for all that share the file. */
	bool is_sampled;
	struct kmapx_callers callers;
};

struct kmapx_timeline_input {
	const struct kmapx_summary *summary;
	/* The kernel after the recording; and just before it, or NULL. */
	const struct kmapx_snapshot *snap, *before;
	/* perf will have the real vmlinux, and needs no file of ours for the core. */
	bool has_vmlinux;
	/* If set, the files go into this folder, where perf finds them only by their paths. */
	const char *own_cache;
};

struct kmapx_timeline {
	struct kmapx_timeline_input input;
	/* The snapshot's kernel, with the recording's byte order, which a snapshot may not know. */
	struct kmapx_kernel kernel;
	/* The first is that of the core's record. */
	KMAPX_ARRAY(struct kmapx_span) spans;
	/*
	 * The KSYMBOL records to start with: generated code that was there already and that the
	 * recording doesn't tell of, and in one case a mark that the recording is exact.
	 */
	KMAPX_ARRAY(struct kmapx_ksymbol) initial_ksymbols;
	/* The core's derived id, even if its record has the real one. */
	struct kmapx_build_id derived_core_id;
	/* Changes up to this time are written even if no record follows them. */
	uint64_t end;
	/* The records are to be MMAPs, with their ids in the table of build-ids alone. */
	bool has_plain_mmaps;

	/* The caller sets these. The recording's records for modules are to stay as they are: */
	bool keeps_modules;
	/* Modules may have come or gone unseen, and the recording is to say so. */
	bool may_be_inexact;
	/* The recording may be of another boot than the snapshot, and is to say so. */
	bool has_unchecked_boot;
};

/* The timeline points into the snapshots. Needs _deinit() even after a failure. */
int kmapx_timeline_init(struct kmapx_timeline *timeline, const struct kmapx_timeline_input *input,
			struct kmapx_error *error);
void kmapx_timeline_deinit(struct kmapx_timeline *timeline);
/* Derives the id of the core's file, from the symbols and sizes that @snap has. */
int kmapx_derive_core_id(const struct kmapx_snapshot *snap, struct kmapx_build_id *id,
			 struct kmapx_error *error);

/* A recording that is exact already: check.c */

/* Whether the recording was made exact with the timeline's modules, and a core with @core_id. */
bool kmapx_timeline_has_same_symbols(const struct kmapx_timeline *timeline,
				     const struct kmapx_build_id *core_id);
/* Whether the recording names files of data that the timeline lacks, as a gone module's. */
bool kmapx_timeline_lacks_data(const struct kmapx_timeline *timeline);

/* Which spans the samples point into: sampled.c */

/* Finds spans by address and time. The index holds until the timeline gets another span. */
struct kmapx_span_index {
	/* In the order in which they end. The numbers in @by_address are indexes into this. */
	KMAPX_ARRAY(struct kmapx_span *) spans;
	struct kmapx_range_index by_address;
	/* The last two that were found. Samples mostly keep to the core and one module. */
	struct kmapx_span *recent[2];
};

void kmapx_span_index_init(struct kmapx_span_index *index, const struct kmapx_timeline *timeline);
void kmapx_span_index_deinit(struct kmapx_span_index *index);
/* Returns the span that held @address at @time, or NULL. */
struct kmapx_span *kmapx_span_index_find(struct kmapx_span_index *index, uint64_t address,
					 uint64_t time);

/* Reads the recording, and sets the spans' is_sampled, is_traced and callers. */
int kmapx_timeline_scan(struct kmapx_timeline *timeline, struct kmapx_recording *recording,
			struct kmapx_error *error);
/* Sets the timeline's end, and leaves the traced spans mapped from then on. */
void kmapx_timeline_add_final_mappings(struct kmapx_timeline *timeline,
				       const struct kmapx_summary *summary);

/* Copies of modules' code: capture.c */

struct kmapx_capture {
	/* The load that the copy was taken from. */
	struct kmapx_build_id build_id;
	uint64_t load_id;
	/* The region's. */
	uint8_t kind;
	uint64_t size;
	uint8_t *bytes;
	/* The log has shown that the region was not freed during the copy. */
	bool is_confirmed;
};

/* All zeros is an empty set that takes no copies. */
struct kmapx_captures {
	/* The running kernel, or NULL if no code is to be copied. */
	const struct kmapx_target *target;
	KMAPX_ARRAY(struct kmapx_capture) list;
	uint64_t total_size;
};

void kmapx_captures_deinit(struct kmapx_captures *captures);
/* Copies what it can of each module in @snap, once for each build. */
void kmapx_captures_take(struct kmapx_captures *captures, const struct kmapx_snapshot *snap);
/*
 * Confirms or drops the new copies. The live @log must have been read since they were taken, and
 * its events before @first_event are older than the snapshots that they were taken by.
 */
void kmapx_captures_confirm(struct kmapx_captures *captures, const struct kmapx_history *log,
			    size_t first_event);
/* Returns a confirmed copy of @region, which may be from another load of the build; or NULL. */
const struct kmapx_capture *kmapx_captures_find(const struct kmapx_captures *captures,
						const struct kmapx_region *region);

/* The cache fill: cache_fill.c and callees.c */

/*
 * Lists what @code, which was copied from @span, refers to outside its region, in order of address.
 * An address gets its name from the spans in @index, or else from @snap.
 */
void kmapx_callees_find(struct kmapx_callees *callees, const uint8_t *code,
			const struct kmapx_span *span, struct kmapx_span_index *index,
			const struct kmapx_snapshot *snap);

struct kmapx_cache_fill {
	const char *cache;
	/* The timeline must have been scanned. */
	const struct kmapx_timeline *timeline;
	const struct kmapx_debug_search *search;
	const struct kmapx_captures *captures;
	/* A copy of the core's text, or NULL. */
	const uint8_t *core_code;
};

/* Whether a copy of the core's text would be used. */
bool kmapx_cache_fill_wants_core_code(const struct kmapx_cache_fill *fill);
/* Puts the timeline's files into the cache, with all the code and source lines that can be had. */
int kmapx_cache_fill_run(const struct kmapx_cache_fill *fill, struct kmapx_error *error);

/* The rewrite: rewrite.c and deferred.c */

struct kmapx_rewrite {
	struct kmapx_recording *recording;
	/* NULL to keep the kernel records as they are. */
	const struct kmapx_timeline *timeline;
	/* Leave out the unused end of each attr, which an older perf would refuse. */
	bool trim_attrs;
};

/* Writes the copy, uncompressed. @fd must be an empty file that can seek. */
int kmapx_rewrite(const struct kmapx_rewrite *job, int fd, struct kmapx_error *error);

/* The deferred call chains that come after their samples' code is freed. All zeros is none. */
struct kmapx_late_chains {
	struct kmapx_recording *recording;
	struct kmapx_span_index index;
	/* By cookie. */
	void *tree;
};

/* Reads the recording, if that defers chains. Needs _deinit() even after a failure. */
int kmapx_late_chains_init(struct kmapx_late_chains *late, struct kmapx_recording *recording,
			   const struct kmapx_timeline *timeline, struct kmapx_error *error);
void kmapx_late_chains_deinit(struct kmapx_late_chains *late);
/* Appends a copy of the chain of the sample @record, if that chain comes too late. */
void kmapx_late_chains_put(struct kmapx_late_chains *late, const struct kmapx_record *record,
			   struct kmapx_trailer trailer, struct kmapx_bytes *to);

#endif
