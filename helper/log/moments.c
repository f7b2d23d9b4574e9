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
	moments->stamp = stamp;
}

static struct kmapx_line_time place_stamp(const struct kmapx_stamp *stamp,
					  const struct kmapx_snapshot *snap)
{
	struct kmapx_line_time time = { .period = kmapx_stamp_period(stamp, snap) };
	bool is_open;

	/* A damaged history's times may be in any order. */
	if (time.period.first_ns > time.period.last_ns)
		time.period = KMAPX_WHOLE_BOOT;
	if (!snap->loads)
		return time;
	time.first = kmapx_loads_moment(snap->loads, KMAPX_CLOCK_LOG, time.period.first_ns);
	time.last = kmapx_loads_moment(snap->loads, KMAPX_CLOCK_LOG, time.period.last_ns);
	is_open = !time.period.first_ns && time.last > time.first;
	time.is_vague = is_open || time.last - time.first >= KMAPX_VIEWS_MAX;
	return time;
}

const struct kmapx_line_time *kmapx_moments_time(struct kmapx_moments *moments)
{
	if (moments->stamp)
		moments->time = place_stamp(moments->stamp, moments->snap);
	moments->stamp = NULL;
	return &moments->time;
}

/* Puts the view of @moment in its place, unless it is there. Returns false if there is no room. */
static bool add_view(struct kmapx_moments *moments, size_t moment, struct kmapx_views *views)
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
static bool add_views_at(struct kmapx_moments *moments, uint64_t address, struct kmapx_views *views)
{
	const struct kmapx_line_time *time = kmapx_moments_time(moments);
	const struct kmapx_distinct *distinct = kmapx_view_distinct(&moments->ever);
	struct kmapx_range_search runs = kmapx_range_search_start(&distinct->by_address, address,
								  address);

	while (kmapx_range_search_next(&runs)) {
		size_t i;

		/* The regions are in the order in which they went. */
		kmapx_array_bisect(i, &runs, distinct->list.at[runs.at[i]].last < time->first);
		for (; i < runs.count; i++) {
			const struct kmapx_distinct_region *region = &distinct->list.at[runs.at[i]];

			if (region->first > time->last)
				continue;
			if (!add_view(moments, region->last, views))
				return false;
		}
	}
	return true;
}

/* A function's end may be that of its region too, and so lie outside it. */
static bool may_be_function_end(const struct kmapx_mention *mention)
{
	return mention->is_return || mention->frame;
}

static bool add_vague_views(struct kmapx_moments *moments, const struct kmapx_mention *mention,
			    struct kmapx_views *views)
{
	if (!add_views_at(moments, mention->address, views))
		return false;
	if (mention->decimal && !add_views_at(moments, mention->decimal, views))
		return false;
	if (may_be_function_end(mention) && !add_views_at(moments, mention->address - 1, views))
		return false;
	return views->count || add_view(moments, kmapx_moments_time(moments)->last, views);
}

static bool was_ever_in_a_module(const struct kmapx_snapshot *snap, uint64_t address)
{
	const struct kmapx_region *region = kmapx_region_find(snap, address);
	struct kmapx_range_search runs;

	if (region && kmapx_owner_is_core(region->owner))
		return false;
	runs = kmapx_range_search_start(&snap->loads->by_address, address, address);
	return kmapx_range_search_next(&runs);
}

/*
 * Whether a search for the frame would ask any module. This must not be stricter than
 * choose_owner() in view.c, or a name in the core could pass for the only candidate.
 */
static bool may_be_frame_in_module(struct kmapx_moments *moments,
				   const struct kmapx_mention *mention)
{
	const struct kmapx_oops_frame *frame = &mention->parsed;
	uint64_t start = mention->address - frame->offset;

	if (frame->module[0] || mention->module)
		return true;
	/* Where the kernel gives a size, it names any module too. */
	if (frame->gap)
		return false;
	/*
	 * The function's start is a hint to the search, which then asks only the owners there. A
	 * start of 0 is no hint, and an offset without "0x" leaves the start open: see
	 * choose_base().
	 */
	if (mention->address && start && !frame->is_bare && moments->snap->caps.has_exact_regions)
		return was_ever_in_a_module(moments->snap, start) ||
		       was_ever_in_a_module(moments->snap, start - 1);
	return kmapx_view_may_have_outside_core(&moments->past, frame->name, frame->name_length);
}

/* Whether any module that the history has can bear on what @mention means. */
static bool may_involve_modules(struct kmapx_moments *moments, const struct kmapx_mention *mention)
{
	const struct kmapx_snapshot *snap = moments->snap;

	if (mention->frame && may_be_frame_in_module(moments, mention))
		return true;
	if (mention->name &&
	    kmapx_view_may_have_outside_core(&moments->past, mention->name, mention->name_length))
		return true;
	if (!mention->address)
		return false;
	if (mention->decimal && was_ever_in_a_module(snap, mention->decimal))
		return true;
	if (may_be_function_end(mention) && was_ever_in_a_module(snap, mention->address - 1))
		return true;
	return was_ever_in_a_module(snap, mention->address);
}

void kmapx_moments_views(struct kmapx_moments *moments, const struct kmapx_mention *mention,
			 struct kmapx_views *views)
{
	const struct kmapx_line_time *time;

	views->count = 0;
	if (!moments->snap->loads)
		return;
	if (!may_involve_modules(moments, mention)) {
		views->at[views->count++] = (struct kmapx_view){ .kind = KMAPX_VIEW_CORE,
								 .snap = moments->snap };
		return;
	}
	time = kmapx_moments_time(moments);
	if (!time->is_vague) {
		for (size_t moment = time->first; moment <= time->last; moment++)
			add_view(moments, moment, views);
	} else if (!mention->address) {
		views->at[views->count++] = moments->ever;
	} else if (!add_vague_views(moments, mention, views)) {
		views->count = 0;
	}
}

bool kmapx_moments_may_miss(struct kmapx_moments *moments, const struct kmapx_view *view,
			    uint64_t address)
{
	const struct kmapx_line_time *time = kmapx_moments_time(moments);
	const struct kmapx_loads *loads = moments->snap->loads;
	const struct kmapx_load_region *found = kmapx_loads_find(loads, view->moment, address);
	const struct kmapx_history *history = moments->snap->history;
	uint64_t since_ns = history->since.local_ns;
	bool is_before_loss = loads->losses.count &&
			      time->first <= loads->losses.at[loads->losses.count - 1];

	if (!found)
		return false;
	if (!moments->is_up_to_date && time->period.first_ns > history->until.local_ns)
		return true;
	if (is_before_loss)
		return time->is_vague || !found->load->loaded;
	/* A period with no start is taken to begin with the history, if it can. */
	if (!time->period.first_ns)
		return !found->load->loaded && time->period.last_ns < since_ns;
	return !found->load->loaded && time->period.first_ns < since_ns;
}

enum kmapx_presence kmapx_moments_generated(struct kmapx_moments *moments,
					    const struct kmapx_region *region, uint64_t address)
{
	const struct kmapx_line_time *time = kmapx_moments_time(moments);
	const struct kmapx_loads *loads = moments->snap->loads;
	struct kmapx_period made;

	/* The line has no time. */
	if (time->period.last_ns == UINT64_MAX)
		return KMAPX_PRESENT;
	/* The code can only have come after the last module that had its place. */
	if (loads && kmapx_loads_find_next(loads, time->last, address))
		return KMAPX_ABSENT;
	if (!region->made_mono_ns)
		return KMAPX_MAYBE_PRESENT;
	made = kmapx_log_time_at(moments->snap, region->made_mono_ns);
	if (time->period.last_ns < made.first_ns)
		return KMAPX_ABSENT;
	return time->period.first_ns < made.last_ns ? KMAPX_MAYBE_PRESENT : KMAPX_PRESENT;
}
