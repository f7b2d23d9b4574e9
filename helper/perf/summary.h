/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What one pass over a recording learns of its times and of its kernel records (summary.c), and
 * what can be checked with that: whether it fits a snapshot (check.c and fit.c), and which of
 * perf's maps are wrong (bad_maps.c).
 */
#ifndef KMAPX_PERF_SUMMARY_H
#define KMAPX_PERF_SUMMARY_H

#include "alloc/alloc.h"
#include "model/loads.h"
#include "perf/data.h"

/* Every path that kmapx puts into a recording has this folder in it. The folder need not exist. */
#define KMAPX_PERF_FOLDER "/kmapx"
/* The name of a KSYMBOL record that does nothing but say that a recording may be inexact. */
#define KMAPX_INEXACT_SYMBOL KMAPX_PERF_FOLDER "/unvouched"
/* The name of one that says that the recording had nothing by which to check its boot. */
#define KMAPX_UNCHECKED_BOOT_SYMBOL KMAPX_PERF_FOLDER "/unchecked-boot"

/* A summary keeps up to this many of the samples' addresses. */
#define KMAPX_SAMPLED_BITS 14
#define KMAPX_SAMPLED_MAX ((size_t)1 << KMAPX_SAMPLED_BITS)

/* A time after every sample. */
#define KMAPX_FOREVER UINT64_MAX

/* Address ranges that are being gathered for a struct kmapx_range_index. */
struct kmapx_ranges {
	KMAPX_ARRAY(struct kmapx_range) list;
};

/* A range that would pass the top of memory ends there. */
void kmapx_ranges_add(struct kmapx_ranges *ranges, uint64_t start, uint64_t size);
/* Indexes the ranges, numbered in the order in which they were added, and frees the list. */
struct kmapx_range_index kmapx_ranges_index(struct kmapx_ranges *ranges);
/* Starts a search for the ranges that overlap @size bytes at @start. */
struct kmapx_range_search kmapx_ranges_search(const struct kmapx_range_index *index, uint64_t start,
					      uint64_t size);
bool kmapx_ranges_overlap(const struct kmapx_range_index *index, uint64_t start, uint64_t size);

/* Takes the @number of the next range that @search finds. Returns false after the last. */
static inline bool kmapx_ranges_next(struct kmapx_range_search *search, size_t *number)
{
	if (!search->count && !kmapx_range_search_next(search))
		return false;
	*number = *search->at++;
	search->count--;
	return true;
}

struct kmapx_summary {
	const struct kmapx_recording *recording;

	/* The kernel-mode samples. Both times are 0 if they have none. */
	uint64_t nr_samples, first_time, last_time;
	/* Their addresses, each once, in KMAPX_SAMPLED_MAX slots. An empty slot has 0. */
	uint64_t *sampled;
	/* Every record has a time, and all are on @clock: a clockid, or PERF_DEFAULT_CLOCK. */
	bool has_times;
	int clock;
	/* Some event's samples have a tracepoint's fields. */
	bool has_tracepoints;
	/* Some event's samples may point at data: they have such fields, or an address. */
	bool has_data_addresses;

	/* The kernel's release, or NULL if the recording doesn't say. */
	char *release;
	/* The core's record. Its path is NULL if there is none. */
	struct kmapx_mapping core;
	/* The core's record is an MMAP, which has no build-id, and not an MMAP2. */
	bool has_plain_mmap;
	/* The records for modules that perf itself wrote. */
	KMAPX_ARRAY(struct kmapx_mapping) modules;
	/* Those that an earlier rewrite wrote in their place. */
	KMAPX_ARRAY(struct kmapx_mapping) our_modules;
	/* The kernel's own records of generated code, without the names. */
	KMAPX_ARRAY(struct kmapx_ksymbol) ksymbols;
	/* The range of every kernel record but the core's, whether perf's or kmapx's. */
	struct kmapx_ranges mapped;
	/* The build-id of each file that the recording names, once. */
	KMAPX_ARRAY(struct kmapx_build_id) kernel_ids, user_ids;

	/* The recording's kernel records are kmapx's. */
	bool is_exact;
	/* kmapx lacked a whole history, so a load or an unload may be missing from them. */
	bool may_be_inexact;
	/* The core's record is kmapx's, and there was none of perf's to compare it with. */
	bool has_unchecked_boot;
	/* The folder that their paths lead to, or NULL if their files are in perf's own cache. */
	char *own_cache;

	/* Private to summary.c: the modules' entries in the table of build-ids, and all ids. */
	KMAPX_ARRAY(struct kmapx_mapping) id_entries;
	void *id_tree;
};

/* Reads the recording once. Needs _deinit() even after a failure. */
int kmapx_summary_init(struct kmapx_summary *summary, struct kmapx_recording *recording,
		       struct kmapx_error *error);
void kmapx_summary_deinit(struct kmapx_summary *summary);

bool kmapx_summary_has_id(const struct kmapx_summary *summary, const struct kmapx_build_id *id);
/* For an exact recording: whether perf needs a file in the cache for @id, one of its kernel ids. */
bool kmapx_summary_needs_file(const struct kmapx_summary *summary, const struct kmapx_build_id *id);
/* Whether the recording's times can be compared with a history's. */
bool kmapx_summary_is_on_our_clocks(const struct kmapx_summary *summary);
/* Returns @time as the recording's clock tells it. */
uint64_t kmapx_summary_time(const struct kmapx_summary *summary, struct kmapx_time time);
/* Orders two of struct kmapx_build_id, for sorting and searching. */
int kmapx_compare_ids(const void *left, const void *right);

/* Whether a mapping's path or a KSYMBOL record's name is one that kmapx gave. */
bool kmapx_path_is_ours(const char *path);

/* Whether a recording fits a snapshot: check.c and fit.c */

/* Whether @mapping is of @module, by name, and by build-id if both have one. */
bool kmapx_mapping_is_of(const struct kmapx_mapping *mapping, const struct kmapx_owner *module);
/* Returns the module of @snap that @mapping is of and that lies at its address, or NULL. */
const struct kmapx_owner *kmapx_mapping_find_module(const struct kmapx_mapping *mapping,
						    const struct kmapx_snapshot *snap);
/* Fails if the recording is of another kernel or boot than @snap. */
int kmapx_summary_check_kernel(const struct kmapx_summary *summary,
			       const struct kmapx_snapshot *snap, struct kmapx_error *error);
/* Whether perf has noted where the core was, so that the function above can tell the boot. */
bool kmapx_summary_has_core_address(const struct kmapx_summary *summary,
				    const struct kmapx_snapshot *snap);
/* Fails if the samples lie where @snap's core has no code, too often for it to be theirs. */
int kmapx_summary_check_samples(const struct kmapx_summary *summary,
				const struct kmapx_snapshot *snap, struct kmapx_error *error);
/* Fails if modules may have come or gone during the recording without @snap knowing. */
int kmapx_summary_check_history(const struct kmapx_summary *summary,
				const struct kmapx_snapshot *snap, struct kmapx_error *error);

/* What is wrong with the module records that stock perf wrote: bad_maps.c */

enum kmapx_bad_map_kind {
	/* Another module's map covers the same addresses. */
	KMAPX_MAP_OVERLAPPING,
	/* The map runs past the module's text. */
	KMAPX_MAP_OVERSIZED,
	/* The module was unloaded, or was never there. */
	KMAPX_MAP_STALE,
};

/* A part of one map in which perf may give wrong names, from the time @since on. */
struct kmapx_bad_map {
	enum kmapx_bad_map_kind kind;
	/* @other is the map that it overlaps, or NULL. */
	const struct kmapx_mapping *mapping, *other;
	uint64_t start, size, since;
	uint64_t nr_samples;
};

struct kmapx_bad_maps {
	KMAPX_ARRAY(struct kmapx_bad_map) list;
	/* The kernel samples in any of those parts, and the ones in no map at all. */
	uint64_t nr_samples, nr_unmapped;
};

/*
 * Reads the recording again. @snap lists the same boot's modules; if it is NULL, only overlaps are
 * found. Needs _deinit() even after a failure.
 */
int kmapx_bad_maps_init(struct kmapx_bad_maps *bad, struct kmapx_recording *recording,
			const struct kmapx_summary *summary, const struct kmapx_snapshot *snap,
			struct kmapx_error *error);
void kmapx_bad_maps_deinit(struct kmapx_bad_maps *bad);

#endif
