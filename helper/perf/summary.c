// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a recording once, and gathers its times, its kernel records and its build-ids. */
#include <limits.h>
#include <search.h>
#include <time.h>

#include "perf/summary.h"
#include "perf/symfile.h"

static struct kmapx_range range_of(uint64_t start, uint64_t size)
{
	if (!size)
		return KMAPX_EMPTY_RANGE;
	return (struct kmapx_range){
		.first = start,
		.last = start + kmapx_min(size - 1, UINT64_MAX - start),
	};
}

void kmapx_ranges_add(struct kmapx_ranges *ranges, uint64_t start, uint64_t size)
{
	xarray_push(&ranges->list, range_of(start, size));
}

struct kmapx_range_index kmapx_ranges_index(struct kmapx_ranges *ranges)
{
	struct kmapx_range_index index;

	xcheck(kmapx_range_index_init(&index, ranges->list.at, ranges->list.count));
	free(ranges->list.at);
	*ranges = (struct kmapx_ranges){ 0 };
	return index;
}

struct kmapx_range_search kmapx_ranges_search(const struct kmapx_range_index *index, uint64_t start,
					      uint64_t size)
{
	const struct kmapx_range range = range_of(start, size);

	if (!size)
		return (struct kmapx_range_search){ .index = index };
	return kmapx_range_search_start(index, range.first, range.last);
}

bool kmapx_ranges_overlap(const struct kmapx_range_index *index, uint64_t start, uint64_t size)
{
	struct kmapx_range_search search = kmapx_ranges_search(index, start, size);

	return kmapx_range_search_next(&search);
}

bool kmapx_path_is_ours(const char *path)
{
	return path[0] == '/' && strstr(path, KMAPX_PERF_FOLDER "/");
}

int kmapx_compare_ids(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct kmapx_build_id));
}

bool kmapx_summary_has_id(const struct kmapx_summary *summary, const struct kmapx_build_id *id)
{
	return tfind(id, &summary->id_tree, kmapx_compare_ids);
}

bool kmapx_summary_needs_file(const struct kmapx_summary *summary, const struct kmapx_build_id *id)
{
	return kmapx_id_is_derived(id) || kmapx_build_id_equal(id, &summary->core.build_id);
}

bool kmapx_summary_is_on_our_clocks(const struct kmapx_summary *summary)
{
	return summary->has_times &&
	       (summary->clock == PERF_DEFAULT_CLOCK || summary->clock == CLOCK_MONOTONIC);
}

uint64_t kmapx_summary_time(const struct kmapx_summary *summary, struct kmapx_time time)
{
	return summary->clock == CLOCK_MONOTONIC ? time.mono_ns : time.local_ns;
}

/* Fibonacci hashing. Of the addresses that share a slot, the last one stays. */
static size_t slot_of(uint64_t address)
{
	return (size_t)(address * 0x9e3779b97f4a7c15 >> (64 - KMAPX_SAMPLED_BITS));
}

static void note_sample(struct kmapx_summary *summary, uint64_t address, uint64_t time)
{
	summary->nr_samples++;
	summary->sampled[slot_of(address)] = address;
	if (!time)
		return;
	if (!summary->first_time || time < summary->first_time)
		summary->first_time = time;
	summary->last_time = kmapx_max(summary->last_time, time);
}

static void note_id(struct kmapx_summary *summary, const struct kmapx_build_id *id, bool is_kernel)
{
	struct kmapx_build_id *copy;

	if (!id->size || kmapx_summary_has_id(summary, id))
		return;
	copy = xcalloc(1, sizeof(*copy));
	*copy = *id;
	xcheck_pointer(tsearch(copy, &summary->id_tree, kmapx_compare_ids));
	if (is_kernel)
		xarray_push(&summary->kernel_ids, *id);
	else
		xarray_push(&summary->user_ids, *id);
}

/* The core's id may come with its MMAP2 record, or apart from it as a build-id record. */
static void note_core(struct kmapx_summary *summary, const struct kmapx_record *record,
		      struct kmapx_mapping mapping)
{
	if (!mapping.build_id.size)
		mapping.build_id = summary->core.build_id;
	if (record->type == PERF_USER_BUILD_ID) {
		summary->core.build_id = mapping.build_id;
		return;
	}
	free(summary->core.path);
	summary->core = mapping;
	summary->core.path = xstrdup(mapping.path);
	summary->has_plain_mmap = record->type == PERF_RECORD_MMAP;
}

/* A file in a cache of kmapx's own has the path "CACHE/kmapx/ID/NAME". */
static void note_own_cache(struct kmapx_summary *summary, const struct kmapx_mapping *mapping)
{
	const char *id = strstr(mapping->path, kmapx_build_id_format(&mapping->build_id).text);
	const size_t folder_length = strlen(KMAPX_PERF_FOLDER "/");
	size_t id_offset;

	if (summary->own_cache || !id)
		return;
	id_offset = (size_t)(id - mapping->path);
	if (id_offset > folder_length)
		summary->own_cache =
			xcheck_pointer(strndup(mapping->path, id_offset - folder_length));
}

static void note_module(struct kmapx_summary *summary, const struct kmapx_record *record,
			struct kmapx_mapping mapping)
{
	if (kmapx_id_is_derived(&mapping.build_id)) {
		summary->is_exact = true;
		note_own_cache(summary, &mapping);
	}
	mapping.path = xstrdup(mapping.path);
	if (record->type == PERF_USER_BUILD_ID) {
		xarray_push(&summary->id_entries, mapping);
		return;
	}
	xarray_push(&summary->modules, mapping);
	kmapx_ranges_add(&summary->mapped, mapping.start, mapping.size);
}

static void note_mapping(struct kmapx_summary *summary, const struct kmapx_record *record,
			 struct kmapx_mapping mapping)
{
	note_id(summary, &mapping.build_id, kmapx_record_is_kernel(record));
	if (!kmapx_record_maps_kernel(record, &mapping))
		return;
	if (mapping.is_core)
		note_core(summary, record, mapping);
	else
		note_module(summary, record, mapping);
}

static void note_ksymbol(struct kmapx_summary *summary, struct kmapx_ksymbol ksymbol)
{
	if (kmapx_path_is_ours(ksymbol.name)) {
		summary->is_exact = true;
		if (strcmp(ksymbol.name, KMAPX_INEXACT_SYMBOL) == 0)
			summary->may_be_inexact = true;
		if (strcmp(ksymbol.name, KMAPX_UNCHECKED_BOOT_SYMBOL) == 0)
			summary->has_unchecked_boot = true;
		return;
	}
	/* The name lasts only as long as the record. */
	ksymbol.name = NULL;
	xarray_push(&summary->ksymbols, ksymbol);
	kmapx_ranges_add(&summary->mapped, ksymbol.start, ksymbol.size);
}

/* The feature is a 32-bit length, and a string that is padded to that length. */
static void note_release(struct kmapx_summary *summary, const uint8_t *feature, size_t size)
{
	const size_t text = sizeof(uint32_t);

	if (summary->release || size <= text || !feature[text])
		return;
	summary->release = xcheck_pointer(strndup((const char *)feature + text, size - text));
}

static int note_record(void *context, const struct kmapx_record *record, struct kmapx_error *error)
{
	struct kmapx_summary *summary = context;
	const struct kmapx_recording *recording = summary->recording;
	struct kmapx_mapping mapping;
	struct kmapx_ksymbol ksymbol;

	if (kmapx_record_is_kernel_sample(record))
		note_sample(summary, record->ip, record->time);
	else if (kmapx_record_parse_mapping(recording, record, &mapping))
		note_mapping(summary, record, mapping);
	else if (kmapx_record_parse_ksymbol(recording, record, &ksymbol))
		note_ksymbol(summary, ksymbol);
	else if (kmapx_record_is_feature(recording, record, PERF_FEATURE_OSRELEASE))
		note_release(summary, record->bytes + PERF_FEATURE_DATA,
			     record->size - PERF_FEATURE_DATA);
	return 0;
}

static int compare_paths(const void *left, const void *right)
{
	const struct kmapx_mapping *a = left, *b = right;

	return strcmp(a->path, b->path);
}

/* A plain MMAP record has no id, but the table of build-ids may have one for its path. */
static void fill_in_module_ids(struct kmapx_summary *summary)
{
	struct kmapx_mapping *module;

	if (!summary->id_entries.count)
		return;
	kmapx_array_sort(&summary->id_entries, compare_paths);
	kmapx_array_for_each(module, &summary->modules) {
		const struct kmapx_mapping *entry = bsearch(module, summary->id_entries.at,
							    summary->id_entries.count,
							    sizeof(*entry), compare_paths);

		if (entry && !module->build_id.size)
			module->build_id = entry->build_id;
	}
}

/* Leaves perf's own view of the modules. kmapx's records are known by their derived ids. */
static void set_our_modules_apart(struct kmapx_summary *summary)
{
	struct kmapx_mapping *module;
	size_t nr_kept = 0;

	kmapx_array_for_each(module, &summary->modules) {
		if (kmapx_id_is_derived(&module->build_id))
			xarray_push(&summary->our_modules, *module);
		else
			summary->modules.at[nr_kept++] = *module;
	}
	summary->modules.count = nr_kept;
}

static void note_attrs(struct kmapx_summary *summary)
{
	const struct kmapx_attr *attr;

	summary->clock = summary->recording->attrs.at[0].clock;
	summary->has_times = true;
	kmapx_array_for_each(attr, &summary->recording->attrs) {
		const bool is_timed = attr->sample_id_all && (attr->sample_type & PERF_SAMPLE_TIME);

		if (!is_timed || attr->clock != summary->clock)
			summary->has_times = false;
		if (attr->sample_type & PERF_SAMPLE_RAW)
			summary->has_tracepoints = true;
		if (attr->sample_type & (PERF_SAMPLE_RAW | PERF_SAMPLE_ADDR))
			summary->has_data_addresses = true;
	}
}

int kmapx_summary_init(struct kmapx_summary *summary, struct kmapx_recording *recording,
		       struct kmapx_error *error)
{
	KMAPX_CLEANUP(kmapx_bytes_deinit) struct kmapx_bytes release = { 0 };
	/* This is empty in the pipe format, which has the release as a record. */
	struct kmapx_file_part part = recording->features[PERF_FEATURE_OSRELEASE];

	*summary = (struct kmapx_summary){ .recording = recording };
	summary->sampled = xcalloc(KMAPX_SAMPLED_MAX, sizeof(*summary->sampled));
	part.size = kmapx_min(part.size, (uint64_t)NAME_MAX);
	if (kmapx_recording_read(recording, part, &release, error))
		return -EINVAL;
	note_release(summary, release.data.at, release.data.count);
	if (kmapx_recording_walk_build_ids(recording, note_record, summary, error) ||
	    kmapx_recording_walk(recording, note_record, summary, error))
		return -EINVAL;

	fill_in_module_ids(summary);
	set_our_modules_apart(summary);
	note_attrs(summary);
	if (kmapx_id_is_derived(&summary->core.build_id))
		summary->is_exact = true;
	return 0;
}

void kmapx_summary_deinit(struct kmapx_summary *summary)
{
	struct kmapx_mapping *mapping;

	kmapx_array_for_each(mapping, &summary->modules)
		free(mapping->path);
	kmapx_array_for_each(mapping, &summary->our_modules)
		free(mapping->path);
	kmapx_array_for_each(mapping, &summary->id_entries)
		free(mapping->path);
	free(summary->sampled);
	free(summary->release);
	free(summary->core.path);
	free(summary->modules.at);
	free(summary->our_modules.at);
	free(summary->ksymbols.at);
	free(summary->mapped.list.at);
	free(summary->kernel_ids.at);
	free(summary->user_ids.at);
	free(summary->own_cache);
	free(summary->id_entries.at);
	tdestroy(summary->id_tree, free);
}
