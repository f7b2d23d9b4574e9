// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a map and its history can vouch for every sample of a recording. */
#include <inttypes.h>

#include "perf/timeline.h"

#define SECONDS(ns) ((double)(ns) / 1e9)

/*
 * Whether the module that perf lists is, or ever was, at that address. Records and events tend
 * to be in one order, so the search starts at the event that fitted @last.
 */
static bool is_known(const struct kmapx_map *map, const struct kmapx_mapping *mapping, size_t *last)
{
	size_t count = map->history ? map->history->events.count : 0;

	if (kmapx_mapping_module(mapping, map))
		return true;
	for (size_t i = 0; i < count; i++, *last = (*last + 1) % count)
		if (map->history->events.at[*last].map &&
		    kmapx_mapping_module(mapping, map->history->events.at[*last].map))
			return true;
	return false;
}

static int check_history(const struct kmapx_history *history, const struct kmapx_survey *survey,
			 struct kmapx_error *error)
{
	uint64_t since = kmapx_survey_time(survey, history->since),
		 until = kmapx_survey_time(survey, history->until);
	const struct kmapx_event *event;

	if (!survey->has_times)
		return kmapx_fail(error, ESTALE, "its samples have no times: record with -T");
	if (!kmapx_survey_is_on_our_clocks(survey))
		return kmapx_fail(
			error, ESTALE,
			"it is on clock %d: record on perf's default clock, or with -k mono",
			survey->clock);
	if (since > survey->first_time)
		return kmapx_fail(
			error, ESTALE,
			"the history starts too late: kmapx was loaded at %.3f s, and the first sample is at %.3f s",
			SECONDS(since), SECONDS(survey->first_time));
	if (until && until < survey->last_time)
		return kmapx_fail(
			error, ESTALE,
			"the history ends too early: at %.3f s, and the last sample is at %.3f s",
			SECONDS(until), SECONDS(survey->last_time));
	kmapx_array_for_each(event, &history->events)
		if (event->type == KMAPX_EVENT_LOST &&
		    kmapx_survey_time(survey, event->time) > survey->first_time)
			return kmapx_fail(error, ESTALE,
					  "the history has lost %" PRIu64
					  " events, some of them since the first sample",
					  event->nr_lost);
	return 0;
}

int kmapx_coverage_check(const struct kmapx_map *map, const struct kmapx_survey *survey,
			 struct kmapx_error *error)
{
	uint64_t changed = kmapx_survey_time(survey, map->kernel.since);
	const struct kmapx_mapping *mapping;
	size_t last_event = 0;
	int err = 0;

	if (!survey->nr_samples)
		return 0;
	if (map->history)
		err = check_history(map->history, survey, error);
	else if (kmapx_survey_is_on_our_clocks(survey) && changed > survey->first_time &&
		 changed < survey->last_time)
		err = kmapx_fail(error, ESTALE,
				 "a module came or went during it, and %s has no history",
				 map->origin);
	kmapx_array_for_each(mapping, &survey->modules)
		if (!err && mapping->start && !is_known(map, mapping, &last_event))
			err = kmapx_fail(error, ESTALE, "it has %s at 0x%" PRIx64 ", and %s %s",
					 mapping->path, mapping->start, map->origin,
					 kmapx_map_lists_modules(map) ? "does not" :
									"lists no modules");
	if (err)
		kmapx_error_prefix(error, "cannot vouch for %s", survey->recording->path);
	return err;
}

/* An exact recording no longer has perf's list of modules, or the kernel's own id, to check by. */
int kmapx_coverage_check_repeat(const struct kmapx_timeline *timeline,
				const struct kmapx_survey *survey, struct kmapx_error *error)
{
	size_t nr_files = 0, nr_same = 0;
	const struct kmapx_span *span;

	kmapx_array_for_each(span, &timeline->spans) {
		nr_files += span->is_first_use;
		nr_same += span->is_first_use &&
			   kmapx_survey_has_id(survey, &span->mapping.build_id);
	}
	if (!survey->is_exact || (nr_same == nr_files && nr_files == survey->kernel_ids.count))
		return 0;
	return kmapx_fail(
		error, ESTALE,
		"%s is exact already, and was made so with other symbols than those of %s",
		survey->recording->path, timeline->spans.at[0].map->origin);
}
