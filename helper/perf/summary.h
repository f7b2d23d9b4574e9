/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a first pass learns of a recording. */
#ifndef KMAPX_PERF_SUMMARY_H
#define KMAPX_PERF_SUMMARY_H

#include "model/snapshot.h"
#include "perf/data/walk.h"

/* The name of a KSYMBOL record that does nothing, and marks a recording as below. */
#define KMAPX_UNVOUCHED_MARK KMAPX_PERF_FOLDER "/unvouched"

/* The addresses from @first to @last. */
struct kmapx_mapped_range {
	uint64_t first, last;
};

struct kmapx_summary {
	/* The kernel-mode samples. Both times are 0 if they have none. */
	uint64_t nr_samples, first_time, last_time;
	bool has_times;
	/* Some event's samples have a tracepoint's fields; and those, or else addresses of data. */
	bool has_fields, has_data;
	/* The core's record is an MMAP, which has no build-id, and not an MMAP2. */
	bool has_plain_mmap;
	/* A clockid, or -1 for perf's own clock. */
	int clock;

	/* The kernel's release, if the recording says. */
	char *release;
	/* The core's record, with a NULL path if there is none, and the modules'. */
	struct kmapx_mapping core;
	KMAPX_ARRAY(struct kmapx_mapping) modules;
	/* Every id of a file that the recording names, once. */
	KMAPX_ARRAY(struct kmapx_build_id) kernel_ids, user_ids;
	/* The generated code that it tells of, without the names. */
	KMAPX_ARRAY(struct kmapx_ksymbol) ksymbols;
	/* Its kernel records are kmapx's. */
	bool is_exact;
	/* They were made without a whole history, so a load or an unload may be missing. */
	bool is_unvouched;
	/* What any kernel record but the core's maps at any time, sorted and with no overlaps. */
	KMAPX_ARRAY(struct kmapx_mapped_range) mapped;
	/* The folder that it says its files are in, if that is not just perf's build-id cache. */
	char *own_cache;

	const struct kmapx_recording *recording;

	/* Private to summary.c. */
	KMAPX_ARRAY(struct kmapx_mapping) files;
	void *id_tree;
};

/* Needs _deinit() even after a failure. */
int kmapx_summary_init(struct kmapx_summary *summary, struct kmapx_recording *recording,
		       struct kmapx_error *error);
void kmapx_summary_deinit(struct kmapx_summary *summary);
int kmapx_summary_check_kernel(const struct kmapx_summary *summary,
			       const struct kmapx_snapshot *snap, struct kmapx_error *error);
/* Whether any of the recording's kernel records ever maps @address. */
bool kmapx_summary_maps(const struct kmapx_summary *summary, uint64_t address);
bool kmapx_mapping_names(const struct kmapx_mapping *mapping, const struct kmapx_owner *module);
/* The module of @snap that the record is for, by name and by place, or NULL. */
const struct kmapx_owner *kmapx_mapping_module(const struct kmapx_mapping *mapping,
					       const struct kmapx_snapshot *snap);
/* Whether the recording's times can be compared with a history's. */
bool kmapx_summary_is_on_our_clocks(const struct kmapx_summary *summary);
uint64_t kmapx_summary_time(const struct kmapx_summary *summary, struct kmapx_time time);
/* Whether a mapping's or a KSYMBOL record's name is one that kmapx gave. */
bool kmapx_path_is_ours(const char *path);
/* For an exact recording: whether perf needs a file in the cache for that one of its kernel ids. */
bool kmapx_summary_needs_file(const struct kmapx_summary *summary, const struct kmapx_build_id *id);
bool kmapx_summary_has_id(const struct kmapx_summary *summary, const struct kmapx_build_id *id);

#endif
