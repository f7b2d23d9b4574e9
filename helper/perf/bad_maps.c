// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the parts of perf's module maps that overlap, are too long or are stale, for "kmapx check".
 * It then counts the samples in each such part, and those in no map at all.
 */
#include "perf/summary.h"

struct finder {
	struct kmapx_bad_maps *bad;
	const struct kmapx_summary *summary;
	/* NULL if no snapshot fits the recording. */
	const struct kmapx_snapshot *snap;
	/* The modules' start addresses, and the parts in @bad. Each is numbered as its array is. */
	struct kmapx_range_index module_starts, bad_parts;
	/* What any record but the core's maps. */
	struct kmapx_range_index mapped;
};

static void finder_deinit(struct finder *finder)
{
	kmapx_range_index_deinit(&finder->module_starts);
	kmapx_range_index_deinit(&finder->bad_parts);
	kmapx_range_index_deinit(&finder->mapped);
}

static int compare_others(const void *left, const void *right)
{
	const struct kmapx_bad_map *a = left, *b = right;

	return KMAPX_COMPARE(a->other, b->other);
}

/* Adds a part for each map that starts within @mapping, in the order of their records. */
static void add_overlaps(struct finder *finder, const struct kmapx_mapping *mapping)
{
	struct kmapx_range_search search = kmapx_ranges_search(&finder->module_starts,
							       mapping->start, mapping->size);
	struct kmapx_bad_maps *bad = finder->bad;
	const size_t first = bad->list.count;
	size_t i;

	/* A range of one address lies in one leaf of the index, so none is found twice. */
	while (kmapx_ranges_next(&search, &i)) {
		const struct kmapx_mapping *other = &finder->summary->modules.at[i];
		const uint64_t offset = other->start - mapping->start;
		const uint64_t size = kmapx_min(mapping->size - offset, other->size);
		const struct kmapx_bad_map overlap = {
			.kind = KMAPX_MAP_OVERLAPPING,
			.mapping = mapping,
			.other = other,
			.start = other->start,
			.size = size,
		};

		/* Two maps with one start find each other. The earlier record reports the pair. */
		if (offset || other > mapping)
			xarray_push(&bad->list, overlap);
	}
	if (bad->list.count > first)
		qsort(&bad->list.at[first], bad->list.count - first, sizeof(*bad->list.at),
		      compare_others);
}

/* Returns the first load of @mapping's module at its address to go after the first sample. */
static const struct kmapx_load_region *find_unloaded(const struct finder *finder,
						     const struct kmapx_mapping *mapping)
{
	const struct kmapx_summary *summary = finder->summary;
	const struct kmapx_loads *loads = finder->snap->loads;
	const struct kmapx_load_region *entry;
	size_t moment = 0;

	if (!loads || !kmapx_summary_is_on_our_clocks(summary))
		return NULL;
	while ((entry = kmapx_loads_find_next(loads, moment, mapping->start))) {
		const bool is_unloaded = entry->freed && entry->freed == entry->load->unloaded;

		if (is_unloaded && kmapx_mapping_is_of(mapping, entry->region->owner) &&
		    kmapx_summary_time(summary, entry->freed->time) > summary->first_time)
			return entry;
		moment = entry->to;
	}
	return NULL;
}

/* Returns the text that @mapping is meant for, and sets when that was *@freed; or returns NULL. */
static const struct kmapx_region *find_text(const struct finder *finder,
					    const struct kmapx_mapping *mapping, uint64_t *freed)
{
	const struct kmapx_load_region *unloaded = find_unloaded(finder, mapping);
	const struct kmapx_region *region = kmapx_region_find(finder->snap, mapping->start);

	if (unloaded) {
		*freed = kmapx_summary_time(finder->summary, unloaded->freed->time);
		return unloaded->region;
	}
	if (!region || !kmapx_mapping_is_of(mapping, region->owner))
		return NULL;
	*freed = KMAPX_FOREVER;
	return region;
}

static void compare_with_snapshot(struct finder *finder, const struct kmapx_mapping *mapping)
{
	const struct kmapx_owner *module = kmapx_mapping_find_module(mapping, finder->snap);
	struct kmapx_bad_map excess = { .kind = KMAPX_MAP_OVERSIZED, .mapping = mapping };
	/* The map of a module that was not there is stale from time 0. */
	struct kmapx_bad_map stale = {
		.kind = KMAPX_MAP_STALE,
		.mapping = mapping,
		.start = mapping->start,
		.size = mapping->size,
	};
	const struct kmapx_region *text;

	/* Without its base, where a module's text begins and ends is not known. */
	if (module && !module->has_base)
		return;
	text = find_text(finder, mapping, &stale.since);
	if (stale.since <= finder->summary->last_time)
		xarray_push(&finder->bad->list, stale);
	if (!text)
		return;

	excess.start = text->start + text->size;
	excess.size = mapping->start + mapping->size - excess.start;
	if (mapping->size > excess.start - mapping->start)
		xarray_push(&finder->bad->list, excess);
}

static void find_bad_parts(struct finder *finder)
{
	struct kmapx_ranges ranges = { 0 };
	const struct kmapx_mapping *mapping;
	const struct kmapx_bad_map *part;

	kmapx_array_for_each(mapping, &finder->summary->modules)
		kmapx_ranges_add(&ranges, mapping->start, 1);
	finder->module_starts = kmapx_ranges_index(&ranges);

	kmapx_array_for_each(mapping, &finder->summary->modules) {
		/* A start of 0 says that the addresses were hidden from perf. */
		if (!mapping->start)
			continue;
		add_overlaps(finder, mapping);
		if (finder->snap)
			compare_with_snapshot(finder, mapping);
	}
	kmapx_array_for_each(part, &finder->bad->list)
		kmapx_ranges_add(&ranges, part->start, part->size);
	finder->bad_parts = kmapx_ranges_index(&ranges);
}

/* Counts @sample in each bad part that it lies in. Returns whether there was any. */
static bool count_in_bad_parts(struct finder *finder, const struct kmapx_record *sample)
{
	struct kmapx_range_search search = kmapx_range_search_start(&finder->bad_parts, sample->ip,
								    sample->ip);
	bool is_in_any = false;
	size_t i;

	while (kmapx_ranges_next(&search, &i)) {
		struct kmapx_bad_map *part = &finder->bad->list.at[i];

		if (sample->time < part->since)
			continue;
		part->nr_samples++;
		is_in_any = true;
	}
	return is_in_any;
}

static bool is_unmapped(const struct finder *finder, uint64_t address)
{
	const struct kmapx_mapping *core = &finder->summary->core;

	if (address - core->start < core->size || kmapx_ranges_overlap(&finder->mapped, address, 1))
		return false;
	if (core->path)
		return true;
	/* Without a record of the core, only a snapshot can tell that it lacks the address. */
	return finder->snap && !kmapx_owner_region_at(kmapx_core(finder->snap), address);
}

static int count_sample(void *context, const struct kmapx_record *record, struct kmapx_error *error)
{
	struct finder *finder = context;

	if (!kmapx_record_is_kernel_sample(record))
		return 0;
	if (count_in_bad_parts(finder, record))
		finder->bad->nr_samples++;
	else if (is_unmapped(finder, record->ip))
		finder->bad->nr_unmapped++;
	return 0;
}

int kmapx_bad_maps_init(struct kmapx_bad_maps *bad, struct kmapx_recording *recording,
			const struct kmapx_summary *summary, const struct kmapx_snapshot *snap,
			struct kmapx_error *error)
{
	KMAPX_CLEANUP(finder_deinit) struct finder finder = {
		.bad = bad,
		.summary = summary,
		.snap = snap,
	};

	*bad = (struct kmapx_bad_maps){ 0 };
	find_bad_parts(&finder);
	xcheck(kmapx_range_index_init(&finder.mapped, summary->mapped.list.at,
				      summary->mapped.list.count));
	return kmapx_recording_walk(recording, count_sample, &finder, error);
}

void kmapx_bad_maps_deinit(struct kmapx_bad_maps *bad)
{
	free(bad->list.at);
}
