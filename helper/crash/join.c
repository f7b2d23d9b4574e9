// SPDX-License-Identifier: GPL-2.0-or-later
/* Joins a saved history to the module's own, and bridges a reload of kmapx between them. */
#include "alloc/alloc.h"
#include "crash/kept.h"
#include "model/builder.h"
#include "model/copy.h"
#include "model/loads.h"

/* The module counts its load_ids from 1. Those of an earlier instance are moved above this. */
#define FIRST_OLD_ID ((uint64_t)1 << 32)

/* The loads that were there on one side of a gap. */
struct gap_side {
	KMAPX_ARRAY(const struct kmapx_load *) by_id, by_name;
};

/* The latest time that @history knows of. Its events may be out of order. */
static struct kmapx_time end_of(const struct kmapx_history *history)
{
	struct kmapx_time end = history->until;
	const struct kmapx_event *event;

	kmapx_array_for_each(event, &history->events)
		if (event->time.mono_ns > end.mono_ns)
			end = event->time;
	return end;
}

/*
 * Returns how many of the events at the start of @later are in @history already. The module dates
 * every loss by its latest one, so the two are matched by the last event that is no loss. The
 * losses after that event are then cut from @history, as @later has them up to date.
 */
static size_t match_ends(struct kmapx_history *history, const struct kmapx_history *later)
{
	const struct kmapx_event *events = history->events.at;
	size_t end = history->events.count;
	uint64_t last_ns;
	size_t count = 0;

	if (!end)
		return 0;
	while (end > 1 && events[end - 1].type == KMAPX_EVENT_LOST)
		end--;
	for (size_t i = later->events.count; i-- > 0;) {
		if (later->events.at[i].time.mono_ns == events[end - 1].time.mono_ns) {
			history->events.count = end;
			return i + 1;
		}
	}
	last_ns = events[history->events.count - 1].time.mono_ns;
	/* The events of two CPUs can be a little out of order, so this is the second choice. */
	while (count < later->events.count && later->events.at[count].time.mono_ns <= last_ns)
		count++;
	return count;
}

/* Adds the load or unload that a module had within a gap, where no one saw it. */
static int add_gap_event(struct kmapx_history *history, enum kmapx_event_type type,
			 struct kmapx_time time, const struct kmapx_load *load,
			 struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = xcheck_pointer(kmapx_event_draft(load->module->snapshot));
	const struct kmapx_owner *init = load->init_to == KMAPX_NO_END ? load->init : NULL;
	struct kmapx_event event = { .type = type, .time = time };
	bool is_unload = type == KMAPX_EVENT_UNLOAD;
	struct kmapx_owner *module;
	int err;

	module = kmapx_draft_add_module(draft, load->module, init,
					is_unload ? KMAPX_CODE_SYMBOLS : KMAPX_NO_SYMBOLS);
	xcheck_pointer(module);
	module->state = is_unload ? KMAPX_LIVE : KMAPX_LOADING;
	err = kmapx_draft_hand_over(draft, 0, &event.snap, error);
	if (err)
		return err;
	xcheck(kmapx_history_add(history, event));
	kmapx_snapshot_unref(event.snap);
	return 0;
}

static int compare_names(const void *left, const void *right)
{
	const struct kmapx_load *a = *(const struct kmapx_load *const *)left;
	const struct kmapx_load *b = *(const struct kmapx_load *const *)right;

	return strcmp(a->module->name, b->module->name);
}

static bool was_there_at_start(const struct kmapx_load *load)
{
	return !load->loaded && !load->maybe_from;
}

static bool was_there_at_end(const struct kmapx_load *load)
{
	return load->to == KMAPX_NO_END;
}

static void gap_side_init(struct gap_side *side, const struct kmapx_loads *loads,
			  bool (*was_there)(const struct kmapx_load *load))
{
	const struct kmapx_load *load;

	*side = (struct gap_side){ 0 };
	kmapx_array_for_each(load, &loads->list) {
		if (!was_there(load))
			continue;
		xarray_push(&side->by_id, load);
		xarray_push(&side->by_name, load);
	}
	kmapx_array_sort(&side->by_name, compare_names);
}

static void gap_side_deinit(struct gap_side *side)
{
	free((void *)side->by_id.at);
	free((void *)side->by_name.at);
}

/* The load on the @other side of the gap that has @load's name, place and build; or NULL. */
static const struct kmapx_load *find_twin(const struct kmapx_load *load,
					  const struct gap_side *other)
{
	const struct kmapx_owner *module = load->module;
	size_t i;

	kmapx_array_bisect(i, &other->by_name,
			   strcmp(other->by_name.at[i]->module->name, module->name) < 0);
	for (; i < other->by_name.count; i++) {
		const struct kmapx_owner *twin = other->by_name.at[i]->module;

		if (strcmp(twin->name, module->name) != 0)
			break;
		if (twin->base == module->base &&
		    !kmapx_build_ids_differ(&twin->build_id, &module->build_id))
			return other->by_name.at[i];
	}
	return NULL;
}

/*
 * The load after the gap that @load goes on as, or NULL. A module that was in its init after the
 * gap, such as kmapx itself, was not there before it.
 */
static const struct kmapx_load *find_survivor(const struct kmapx_load *load,
					      const struct gap_side *after)
{
	const struct kmapx_load *twin = find_twin(load, after);

	return twin && !twin->init ? twin : NULL;
}

/* The id that the later instance has for the earlier one's @id, or else an unused one. */
static uint64_t choose_id(uint64_t id, uint64_t first_unused, const struct gap_side *before,
			  const struct gap_side *after)
{
	size_t i;

	kmapx_array_bisect(i, &before->by_id, before->by_id.at[i]->module->load_id < id);
	if (i < before->by_id.count && before->by_id.at[i]->module->load_id == id) {
		const struct kmapx_load *survivor = find_survivor(before->by_id.at[i], after);

		if (survivor)
			return survivor->module->load_id;
	}
	return id < FIRST_OLD_ID ? first_unused + id : id;
}

/* Gives @event a copy of its module that has @id. */
static void set_id(struct kmapx_event *event, uint64_t id)
{
	const struct kmapx_owner *from = kmapx_event_module(event);
	const struct kmapx_owner *init = kmapx_owner_region(from, KMAPX_INIT_TEXT) ? from : NULL;
	struct kmapx_snapshot *draft = xcheck_pointer(kmapx_event_draft(event->snap));
	struct kmapx_error ignored;
	struct kmapx_owner *module;

	module = xcheck_pointer(kmapx_draft_add_module(draft, from, init, KMAPX_ALL_SYMBOLS));
	module->load_id = id;
	/* The same regions have passed every check before. */
	xcheck(kmapx_draft_finish(draft, &ignored));
	kmapx_snapshot_unref(event->snap);
	event->snap = draft;
}

/* Each instance of kmapx counts its load_ids from 1, so the earlier one's have to make way. */
static void renumber(struct kmapx_history *history, const struct gap_side *before,
		     const struct gap_side *after)
{
	uint64_t first_unused = FIRST_OLD_ID;
	struct kmapx_event *event;

	kmapx_array_for_each(event, &history->events)
		if (event->snap)
			first_unused = kmapx_max(first_unused,
						 kmapx_event_module(event)->load_id + 1);
	kmapx_array_for_each(event, &history->events) {
		uint64_t old_id, new_id;

		if (!event->snap)
			continue;
		old_id = kmapx_event_module(event)->load_id;
		new_id = choose_id(old_id, first_unused, before, after);
		if (new_id != old_id)
			set_id(event, new_id);
	}
}

/* Appends what must have happened between the loads of @earlier and those of @later. */
static int bridge_gap(struct kmapx_history *history, const struct kmapx_snapshot *earlier,
		      const struct kmapx_snapshot *later, struct kmapx_error *error)
{
	const struct kmapx_event gap = { .type = KMAPX_EVENT_LOST, .time = later->history->since };
	const struct kmapx_time last_seen = end_of(history);
	struct gap_side before KMAPX_CLEANUP(gap_side_deinit);
	struct gap_side after KMAPX_CLEANUP(gap_side_deinit);
	int err;

	gap_side_init(&before, earlier->loads, was_there_at_end);
	gap_side_init(&after, later->loads, was_there_at_start);
	for (size_t i = 0; i < before.by_id.count; i++) {
		const struct kmapx_load *load = before.by_id.at[i];

		if (find_survivor(load, &after))
			continue;
		err = add_gap_event(history, KMAPX_EVENT_UNLOAD, last_seen, load, error);
		if (err)
			return err;
	}
	renumber(history, &before, &after);
	xcheck(kmapx_history_add(history, gap));

	for (size_t i = 0; i < after.by_id.count; i++) {
		const struct kmapx_load *load = after.by_id.at[i];
		bool has_survived = !load->init && find_twin(load, &before);

		/* A module that may have come among lost events is not known to have been there. */
		if (has_survived || load->from)
			continue;
		err = add_gap_event(history, KMAPX_EVENT_LOAD, gap.time, load, error);
		if (err)
			return err;
	}
	return 0;
}

/* Appends @step, unless the history's clock is already as it says. */
static void add_wall_step(struct kmapx_history *history, struct kmapx_wall_step step)
{
	if (history->wall.count) {
		const struct kmapx_wall_step *last = &history->wall.at[history->wall.count - 1];

		if (!kmapx_wall_has_stepped(last->ahead_ns, step.ahead_ns))
			return;
		step.from_ns = kmapx_max(step.from_ns, last->from_ns);
	}
	if (history->wall.count >= KMAPX_WALL_STEPS_MAX) {
		history->wall.count--;
		memmove(history->wall.at, history->wall.at + 1, history->wall.count * sizeof(step));
	}
	xarray_push(&history->wall, step);
}

static void continue_wall(struct kmapx_history *history, const struct kmapx_history *later,
			  const struct kmapx_observations *observed)
{
	struct kmapx_wall_step now;

	for (size_t i = 0; i < observed->nr_steps; i++)
		add_wall_step(history, observed->steps[i]);
	if (!later->wall.count)
		return;
	now = later->wall.at[later->wall.count - 1];
	/* A step that no one saw came at some time after the earlier history's end. */
	if (history->wall.count)
		now.from_ns = end_of(history).mono_ns;
	add_wall_step(history, now);
}

/* An event's own line; and its module's row, the count of its regions, and their rows. */
static size_t count_rows(const struct kmapx_event *event)
{
	if (!event->snap)
		return 1;
	return 3 + event->snap->regions.count + event->snap->nr_symbols;
}

/* Replaces the events that don't fit in KMAPX_HISTORY_ROWS_MAX with one loss. */
static void drop_oldest(struct kmapx_history *history)
{
	struct kmapx_event loss = { .type = KMAPX_EVENT_LOST };
	struct kmapx_event *events = history->events.at;
	size_t nr_dropped = history->events.count;
	size_t nr_rows = 0;

	for (; nr_dropped; nr_dropped--) {
		nr_rows += count_rows(&events[nr_dropped - 1]);
		if (nr_rows > KMAPX_HISTORY_ROWS_MAX)
			break;
	}
	if (!nr_dropped)
		return;
	for (size_t i = 0; i < nr_dropped; i++) {
		if (events[i].time.mono_ns >= loss.time.mono_ns)
			loss.time = events[i].time;
		loss.nr_lost += kmapx_max(events[i].nr_lost, (uint64_t)1);
		kmapx_snapshot_unref(events[i].snap);
	}
	events[0] = loss;
	history->events.count -= nr_dropped - 1;
	memmove(events + 1, events + nr_dropped, (history->events.count - 1) * sizeof(loss));
}

static void append_events(struct kmapx_history *history, const struct kmapx_history *from,
			  size_t first)
{
	for (size_t i = first; i < from->events.count; i++)
		xcheck(kmapx_history_add(history, from->events.at[i]));
}

static struct kmapx_history *copy_history(const struct kmapx_history *from)
{
	struct kmapx_history *history = xcheck_pointer(kmapx_history_create());

	history->since = from->since;
	history->until = from->until;
	history->trace = from->trace;
	append_events(history, from, 0);
	for (size_t i = 0; i < from->wall.count; i++)
		xarray_push(&history->wall, from->wall.at[i]);
	return history;
}

static bool can_join(const struct kmapx_snapshot *earlier, const struct kmapx_snapshot *later)
{
	if (!earlier->history || !later->history || !earlier->kernel.boot_id ||
	    !later->kernel.boot_id)
		return false;
	return strcmp(earlier->kernel.boot_id, later->kernel.boot_id) == 0 &&
	       earlier->history->until.mono_ns <= later->history->until.mono_ns;
}

/* The two clocks drift apart, so the log's time is reckoned from the nearer reading of both. */
static void extend_to_quiet_time(struct kmapx_history *history, struct kmapx_time next_reading,
				 uint64_t quiet_ns)
{
	if (quiet_ns <= history->until.mono_ns || quiet_ns >= next_reading.mono_ns)
		return;
	history->until.mono_ns = quiet_ns;
	history->until.local_ns = next_reading.local_ns - (next_reading.mono_ns - quiet_ns);
}

int kmapx_history_join(const struct kmapx_snapshot *earlier, struct kmapx_snapshot *later,
		       const struct kmapx_observations *observed, struct kmapx_snapshot **joined,
		       struct kmapx_error *error)
{
	struct kmapx_history *history;
	size_t nr_known = 0;

	if (!can_join(earlier, later)) {
		*joined = kmapx_snapshot_ref(later);
		return 0;
	}
	history = copy_history(earlier->history);
	extend_to_quiet_time(history, later->history->since, observed->quiet_ns);
	continue_wall(history, later->history, observed);
	kmapx_trace_clocks_merge(&history->trace, &later->history->trace);
	if (kmapx_load_ids_restarted(later, earlier)) {
		int err = bridge_gap(history, earlier, later, error);

		if (err) {
			kmapx_history_destroy(history);
			return err;
		}
	} else {
		nr_known = match_ends(history, later->history);
	}
	append_events(history, later->history, nr_known);
	history->until = later->history->until;
	drop_oldest(history);
	return kmapx_snapshot_with_history(later, history, joined, error);
}
