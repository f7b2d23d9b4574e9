// SPDX-License-Identifier: GPL-2.0-or-later
#include "perf/audit.h"
#include "perf/timeline.h"

static int add_overlaps(struct kmapx_audit *audit, const struct kmapx_survey *survey,
			const struct kmapx_mapping *mapping)
{
	const struct kmapx_mapping *other;

	kmapx_array_for_each(other, &survey->modules) {
		uint64_t offset = other->start - mapping->start;
		struct kmapx_flaw flaw = { KMAPX_FLAW_OVERLAPPING, mapping, other, other->start,
					   mapping->size - offset, 0,	    0 };

		if (offset >= mapping->size || (!offset && other <= mapping))
			continue;
		if (flaw.size > other->size)
			flaw.size = other->size;
		if (kmapx_array_push(&audit->flaws, flaw))
			return -ENOMEM;
	}
	return 0;
}

/*
 * The text region that the record is for, and when it was freed: KMAPX_FOREVER
 * if it still is there.
 */
static const struct kmapx_region *find_text(const struct kmapx_survey *survey,
					    const struct kmapx_map *map,
					    const struct kmapx_mapping *mapping, uint64_t *freed)
{
	const struct kmapx_region *region;

	for (size_t i = 0; map->history && kmapx_survey_is_on_our_clocks(survey) &&
			   i < map->history->events.count;
	     i++) {
		const struct kmapx_event *event = &map->history->events.at[i];

		region = event->type == KMAPX_EVENT_UNLOAD ?
				 kmapx_map_region_at(event->map, mapping->start) :
				 NULL;
		*freed = kmapx_survey_time(survey, event->time);
		if (region && *freed > survey->first_time &&
		    kmapx_mapping_names(mapping, region->owner))
			return region;
	}
	region = kmapx_map_region_at(map, mapping->start);
	*freed = KMAPX_FOREVER;
	return region && kmapx_mapping_names(mapping, region->owner) ? region : NULL;
}

static int compare_with_map(struct kmapx_audit *audit, const struct kmapx_survey *survey,
			    const struct kmapx_map *map, const struct kmapx_mapping *mapping)
{
	struct kmapx_flaw stale = { KMAPX_FLAW_STALE, mapping, NULL, mapping->start,
				    mapping->size,    0,       0 },
			  tail = stale;
	const struct kmapx_region *text = find_text(survey, map, mapping, &stale.since);
	const struct kmapx_owner *module = kmapx_mapping_module(mapping, map);

	/* Without its base, where a module's text begins and ends is not known. */
	if (module && !module->has_base)
		return 0;
	if (!text)
		stale.since = 0;
	if (stale.since <= survey->last_time && kmapx_array_push(&audit->flaws, stale))
		return -ENOMEM;
	if (!text || text->start + text->size - mapping->start >= mapping->size)
		return 0;
	tail.kind = KMAPX_FLAW_OVERSIZED;
	tail.start = text->start + text->size;
	tail.size -= tail.start - mapping->start;
	return kmapx_array_push(&audit->flaws, tail);
}

static int count_sample(void *context, const struct kmapx_record *record, struct kmapx_error *error)
{
	struct kmapx_audit *audit = context;
	struct kmapx_flaw *flaw;
	bool touched = false;

	if (record->type != PERF_RECORD_SAMPLE || !kmapx_record_is_kernel(record))
		return 0;
	kmapx_array_for_each(flaw, &audit->flaws) {
		if (record->ip - flaw->start < flaw->size && record->time >= flaw->since) {
			flaw->nr_samples++;
			touched = true;
		}
	}
	audit->nr_samples += touched;
	return 0;
}

int kmapx_audit_run(struct kmapx_audit *audit, struct kmapx_recording *recording,
		    const struct kmapx_survey *survey, const struct kmapx_map *map,
		    struct kmapx_error *error)
{
	const struct kmapx_mapping *mapping;

	*audit = (struct kmapx_audit){ 0 };
	kmapx_array_for_each(mapping, &survey->modules)
		if (mapping->start && (add_overlaps(audit, survey, mapping) ||
				       (map && compare_with_map(audit, survey, map, mapping))))
			return kmapx_fail_memory(error);
	return audit->flaws.count ? kmapx_recording_walk(recording, count_sample, audit, error) : 0;
}
