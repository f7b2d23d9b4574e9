// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds mappings that overlap, are too long or are stale, and counts the samples in them
 * or in no mapping.
 */
#include "perf/flaws.h"
#include "perf/timeline.h"

static int add_overlaps(struct kmapx_flaws *flaws, const struct kmapx_summary *summary,
			const struct kmapx_mapping *mapping)
{
	const struct kmapx_mapping *other;

	kmapx_array_for_each(other, &summary->modules) {
		uint64_t offset = other->start - mapping->start;
		struct kmapx_flaw flaw = { KMAPX_FLAW_OVERLAPPING, mapping, other, other->start,
					   mapping->size - offset, 0,	    0 };

		if (offset >= mapping->size || (!offset && other <= mapping))
			continue;
		if (flaw.size > other->size)
			flaw.size = other->size;
		if (kmapx_array_push(&flaws->list, flaw))
			return -ENOMEM;
	}
	return 0;
}

/* The first load of @mapping's module at its address that went after the first sample, or NULL. */
static const struct kmapx_load_region *find_unloaded(const struct kmapx_summary *summary,
						     const struct kmapx_snapshot *snap,
						     const struct kmapx_mapping *mapping)
{
	const struct kmapx_load_region *entry;
	size_t moment = 0;

	if (!snap->loads || !kmapx_summary_is_on_our_clocks(summary))
		return NULL;
	while ((entry = kmapx_loads_find_next(snap->loads, moment, mapping->start))) {
		bool is_unloaded = entry->freed && entry->freed->type == KMAPX_EVENT_UNLOAD;

		if (is_unloaded && kmapx_mapping_names(mapping, entry->region->owner) &&
		    kmapx_summary_time(summary, entry->freed->time) > summary->first_time)
			return entry;
		moment = entry->to;
	}
	return NULL;
}

/*
 * The text region that the record is for, and when it was freed: KMAPX_FOREVER
 * if it still is there.
 */
static const struct kmapx_region *find_text(const struct kmapx_summary *summary,
					    const struct kmapx_snapshot *snap,
					    const struct kmapx_mapping *mapping, uint64_t *freed)
{
	const struct kmapx_load_region *unloaded = find_unloaded(summary, snap, mapping);
	const struct kmapx_region *region;

	if (unloaded) {
		*freed = kmapx_summary_time(summary, unloaded->freed->time);
		return unloaded->region;
	}
	region = kmapx_region_find(snap, mapping->start);
	*freed = KMAPX_FOREVER;
	return region && kmapx_mapping_names(mapping, region->owner) ? region : NULL;
}

static int compare_with_map(struct kmapx_flaws *flaws, const struct kmapx_summary *summary,
			    const struct kmapx_snapshot *snap, const struct kmapx_mapping *mapping)
{
	struct kmapx_flaw stale = { KMAPX_FLAW_STALE, mapping, NULL, mapping->start,
				    mapping->size,    0,       0 },
			  tail = stale;
	const struct kmapx_region *text = find_text(summary, snap, mapping, &stale.since);
	const struct kmapx_owner *module = kmapx_mapping_module(mapping, snap);

	/* Without its base, where a module's text begins and ends is not known. */
	if (module && !module->has_base)
		return 0;
	if (!text)
		stale.since = 0;
	if (stale.since <= summary->last_time && kmapx_array_push(&flaws->list, stale))
		return -ENOMEM;
	if (!text || text->start + text->size - mapping->start >= mapping->size)
		return 0;
	tail.kind = KMAPX_FLAW_OVERSIZED;
	tail.start = text->start + text->size;
	tail.size -= tail.start - mapping->start;
	return kmapx_array_push(&flaws->list, tail);
}

struct counter {
	struct kmapx_flaws *flaws;
	const struct kmapx_summary *summary;
	const struct kmapx_snapshot *snap;
};

/* Without a record of the core, only the snapshot can tell that an address is not the core's. */
static bool is_unmapped(const struct counter *counter, uint64_t address)
{
	if (kmapx_summary_maps(counter->summary, address))
		return false;
	if (counter->summary->core.path)
		return true;
	return counter->snap && !kmapx_owner_region_at(kmapx_core(counter->snap), address);
}

static int count_sample(void *context, const struct kmapx_record *record, struct kmapx_error *error)
{
	const struct counter *counter = context;
	struct kmapx_flaws *flaws = counter->flaws;
	struct kmapx_flaw *flaw;
	bool touched = false;

	if (record->type != PERF_RECORD_SAMPLE || !kmapx_record_is_kernel(record))
		return 0;
	kmapx_array_for_each(flaw, &flaws->list) {
		if (record->ip - flaw->start < flaw->size && record->time >= flaw->since) {
			flaw->nr_samples++;
			touched = true;
		}
	}
	flaws->nr_samples += touched;
	flaws->nr_unmapped += !touched && is_unmapped(counter, record->ip);
	return 0;
}

int kmapx_flaws_find(struct kmapx_flaws *flaws, struct kmapx_recording *recording,
		     const struct kmapx_summary *summary, const struct kmapx_snapshot *snap,
		     struct kmapx_error *error)
{
	struct counter counter = { flaws, summary, snap };
	const struct kmapx_mapping *mapping;

	*flaws = (struct kmapx_flaws){ 0 };
	kmapx_array_for_each(mapping, &summary->modules)
		if (mapping->start && (add_overlaps(flaws, summary, mapping) ||
				       (snap && compare_with_map(flaws, summary, snap, mapping))))
			return kmapx_fail_memory(error);
	return kmapx_recording_walk(recording, count_sample, &counter, error);
}
