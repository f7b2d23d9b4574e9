// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the states that the kernel had in a line's period, as far as they matter to a mention. */
#include "log/moments.h"
#include "format/attached.h"

void kmapx_moments_init(struct kmapx_moments *moments, struct kmapx_snapshot *snap)
{
	*moments = (struct kmapx_moments){ .snap = kmapx_snapshot_ref(snap) };
	moments->is_up_to_date = snap->caps.is_running ||
				 kmapx_attachment_find(snap, NULL, KMAPX_FULL_STILL_RUNNING);
	if (!snap->loads)
		return;
	kmapx_view_init(&moments->past, KMAPX_VIEW_PAST, snap);
	kmapx_view_init(&moments->ever, KMAPX_VIEW_EVER, snap);
}

void kmapx_moments_deinit(struct kmapx_moments *moments)
{
	kmapx_view_deinit(&moments->past);
	kmapx_view_deinit(&moments->ever);
	kmapx_snapshot_unref(moments->snap);
	*moments = (struct kmapx_moments){ 0 };
}

void kmapx_moments_choose(struct kmapx_moments *moments, const struct kmapx_stamp *stamp)
{
	const struct kmapx_loads *loads = moments->snap->loads;
	struct kmapx_period period = kmapx_stamp_period(stamp, moments->snap);
	bool is_open;

	/* A damaged history's times may be in any order. */
	if (period.first_ns > period.last_ns)
		period = KMAPX_WHOLE_BOOT;
	moments->period = period;
	if (!loads)
		return;
	moments->first = kmapx_loads_moment(loads, KMAPX_CLOCK_LOG, period.first_ns);
	moments->last = kmapx_loads_moment(loads, KMAPX_CLOCK_LOG, period.last_ns);
	is_open = !period.first_ns && moments->last > moments->first;
	moments->is_vague = is_open || moments->last - moments->first >= KMAPX_VIEWS_MAX;
}

static bool has_time(const struct kmapx_moments *moments)
{
	return moments->period.last_ns != UINT64_MAX;
}

/* Puts the view of @moment in its place, unless it is there. Returns false if there is no room. */
static bool add_view(const struct kmapx_moments *moments, size_t moment, struct kmapx_views *views)
{
	size_t i;

	kmapx_array_bisect(i, views, views->at[i].moment < moment);
	if (i < views->count && views->at[i].moment == moment)
		return true;
	if (views->count == KMAPX_VIEWS_MAX)
		return false;
	memmove(&views->at[i + 1], &views->at[i], (views->count - i) * sizeof(views->at[0]));
	views->at[i] = moments->past;
	views->at[i].moment = moment;
	views->count++;
	return true;
}

/* Adds a moment for each distinct region that was at @address in the period. */
static bool add_views_at(const struct kmapx_moments *moments, uint64_t address,
			 struct kmapx_views *views)
{
	const struct kmapx_distinct *distinct = kmapx_view_distinct(&moments->ever);
	struct kmapx_range_search runs = kmapx_range_search_start(&distinct->by_address, address,
								  address);

	while (kmapx_range_search_next(&runs)) {
		size_t i;

		/* The regions are in the order in which they went. */
		kmapx_array_bisect(i, &runs, distinct->list.at[runs.at[i]].last < moments->first);
		for (; i < runs.count; i++) {
			const struct kmapx_distinct_region *region = &distinct->list.at[runs.at[i]];

			if (region->first > moments->last)
				continue;
			if (!add_view(moments, region->last, views))
				return false;
		}
	}
	return true;
}

static bool add_vague_views(const struct kmapx_moments *moments,
			    const struct kmapx_mention *mention, struct kmapx_views *views)
{
	if (!add_views_at(moments, mention->address, views))
		return false;
	if (mention->decimal && !add_views_at(moments, mention->decimal, views))
		return false;
	/* A function's end may be that of its region. */
	if ((mention->is_return || mention->frame) &&
	    !add_views_at(moments, mention->address - 1, views))
		return false;
	return views->count || add_view(moments, moments->last, views);
}

void kmapx_moments_views(const struct kmapx_moments *moments, const struct kmapx_mention *mention,
			 struct kmapx_views *views)
{
	views->count = 0;
	if (!moments->snap->loads)
		return;
	if (!moments->is_vague) {
		for (size_t moment = moments->first; moment <= moments->last; moment++)
			add_view(moments, moment, views);
	} else if (!mention->address) {
		views->at[views->count++] = moments->ever;
	} else if (!add_vague_views(moments, mention, views)) {
		views->count = 0;
	}
}

bool kmapx_moments_may_miss(const struct kmapx_moments *moments, const struct kmapx_view *view,
			    uint64_t address)
{
	const struct kmapx_loads *loads = moments->snap->loads;
	const struct kmapx_load_region *found = kmapx_loads_find(loads, view->moment, address);
	const struct kmapx_history *history = moments->snap->history;
	uint64_t since_ns = history->since.local_ns;
	bool is_before_loss = loads->losses.count &&
			      moments->first <= loads->losses.at[loads->losses.count - 1];

	if (!found)
		return false;
	if (!moments->is_up_to_date && moments->period.first_ns > history->until.local_ns)
		return true;
	if (is_before_loss)
		return moments->is_vague || !found->load->loaded;
	/* A period with no start is taken to begin with the history, if it can. */
	if (!moments->period.first_ns)
		return !found->load->loaded && moments->period.last_ns < since_ns;
	return !found->load->loaded && moments->period.first_ns < since_ns;
}

enum kmapx_presence kmapx_moments_generated(const struct kmapx_moments *moments,
					    const struct kmapx_region *region, uint64_t address)
{
	const struct kmapx_loads *loads = moments->snap->loads;
	struct kmapx_period made;

	if (!has_time(moments))
		return KMAPX_PRESENT;
	/* The code can only have come after the last module that had its place. */
	if (loads && kmapx_loads_find_next(loads, moments->last, address))
		return KMAPX_ABSENT;
	if (!region->made_mono_ns)
		return KMAPX_MAYBE_PRESENT;
	made = kmapx_log_time_at(moments->snap, region->made_mono_ns);
	if (moments->period.last_ns < made.first_ns)
		return KMAPX_ABSENT;
	return moments->period.first_ns < made.last_ns ? KMAPX_MAYBE_PRESENT : KMAPX_PRESENT;
}
