// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a snapshot and its history can vouch for every sample of a recording. */
#include <inttypes.h>

#include "perf/symfile.h"
#include "perf/timeline.h"

#define SECONDS(ns) ((double)(ns) / 1e9)

/* Whether the module that perf lists is, or ever was, at that address. */
static bool is_known(const struct kmapx_snapshot *snap, const struct kmapx_mapping *mapping)
{
	const struct kmapx_load_region *entry;
	size_t moment = 0;

	if (kmapx_mapping_module(mapping, snap))
		return true;
	if (!snap->loads)
		return false;
	while ((entry = kmapx_loads_find_next(snap->loads, moment, mapping->start))) {
		if (kmapx_mapping_module(mapping, entry->region->owner->snapshot))
			return true;
		moment = entry->to;
	}
	return false;
}

static int check_history(const struct kmapx_history *history, const struct kmapx_summary *summary,
			 struct kmapx_error *error)
{
	uint64_t since = kmapx_summary_time(summary, history->since),
		 until = kmapx_summary_time(summary, history->until);
	const struct kmapx_event *event;

	if (!summary->has_times)
		return kmapx_fail(error, ESTALE, "its samples have no times: record with -T");
	if (!kmapx_summary_is_on_our_clocks(summary))
		return kmapx_fail(
			error, ESTALE,
			"it is on clock %d: record on perf's default clock, or with -k mono",
			summary->clock);
	if (since > summary->first_time)
		return kmapx_fail(
			error, ESTALE,
			"the history starts too late: kmapx was loaded at %.3f s, and the first sample is at %.3f s",
			SECONDS(since), SECONDS(summary->first_time));
	if (until && until < summary->last_time)
		return kmapx_fail(
			error, ESTALE,
			"the history ends too early: at %.3f s, and the last sample is at %.3f s",
			SECONDS(until), SECONDS(summary->last_time));
	kmapx_array_for_each(event, &history->events) {
		if (event->type != KMAPX_EVENT_LOST ||
		    kmapx_summary_time(summary, event->time) <= summary->first_time)
			continue;
		if (kmapx_event_is_gap(event))
			return kmapx_fail(error, ESTALE,
					  "kmapx has been reloaded since the first sample");
		return kmapx_fail(error, ESTALE,
				  "the history has lost %" PRIu64
				  " events, some of them since the first sample",
				  event->nr_lost);
	}
	return 0;
}

int kmapx_history_check(const struct kmapx_snapshot *snap, const struct kmapx_summary *summary,
			struct kmapx_error *error)
{
	uint64_t changed = kmapx_summary_time(summary, snap->kernel.since);
	const struct kmapx_mapping *mapping;
	int err = 0;

	if (!summary->nr_samples)
		return 0;
	if (snap->history)
		err = check_history(snap->history, summary, error);
	else if (kmapx_summary_is_on_our_clocks(summary) && changed > summary->first_time &&
		 changed < summary->last_time)
		err = kmapx_fail(error, ESTALE,
				 "a module came or went during it, and %s has no history",
				 snap->origin);
	kmapx_array_for_each(mapping, &summary->modules)
		if (!err && mapping->start && !is_known(snap, mapping))
			err = kmapx_fail(error, ESTALE, "it has %s at 0x%" PRIx64 ", and %s %s",
					 mapping->path, mapping->start, snap->origin,
					 snap->caps.lists_modules ? "does not" :
								    "lists no modules");
	if (err)
		kmapx_error_prefix(error, "cannot vouch for %s", summary->recording->path);
	return err;
}

bool kmapx_timeline_lacks_data(const struct kmapx_timeline *timeline,
			       const struct kmapx_summary *summary)
{
	size_t nr_shared = 0, nr_theirs = 0;
	const struct kmapx_build_id *id;
	const struct kmapx_span *span;

	kmapx_array_for_each(span, &timeline->spans)
		nr_shared += span->is_first_use &&
			     kmapx_symfile_is_for_data(&span->mapping.build_id) &&
			     kmapx_summary_has_id(summary, &span->mapping.build_id);
	kmapx_array_for_each(id, &summary->kernel_ids)
		nr_theirs += kmapx_symfile_is_for_data(id);
	return nr_shared < nr_theirs;
}

static bool has_same_modules(const struct kmapx_timeline *timeline,
			     const struct kmapx_summary *summary)
{
	size_t nr_ours = 0, nr_theirs = 0;
	const struct kmapx_build_id *id;
	const struct kmapx_span *span;

	kmapx_array_for_each(span, &timeline->spans) {
		if (span->mapping.is_core || !span->is_first_use ||
		    !kmapx_symfile_is_for_code(&span->mapping.build_id))
			continue;
		if (!kmapx_summary_has_id(summary, &span->mapping.build_id))
			return false;
		nr_ours++;
	}
	kmapx_array_for_each(id, &summary->kernel_ids)
		nr_theirs += kmapx_symfile_is_for_code(id) &&
			     !kmapx_build_id_equal(id, &summary->core.build_id);
	return nr_ours == nr_theirs;
}

/* An exact recording no longer has perf's list of modules to check by, and may lack the kernel's
 * id. */
int kmapx_history_check_repeat(const struct kmapx_timeline *timeline,
			       const struct kmapx_summary *summary,
			       const struct kmapx_build_id *core_id, struct kmapx_error *error)
{
	const struct kmapx_build_id *id = &summary->core.build_id;
	bool has_same_core = !kmapx_symfile_is_derived(id) ||
			     kmapx_build_id_equal(id, &timeline->derived_core_id) ||
			     (core_id && kmapx_build_id_equal(id, core_id));

	if (!summary->is_exact || (has_same_core && has_same_modules(timeline, summary)))
		return 0;
	return kmapx_fail(
		error, ESTALE,
		"%s is exact already, and was made so with other symbols than those of %s",
		summary->recording->path, timeline->spans.at[0].region.owner->snapshot->origin);
}
