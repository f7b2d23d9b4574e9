// SPDX-License-Identifier: GPL-2.0-or-later
/* Joins a saved history to the module's own, and bridges a reload of kmapx between them. */
#include "crash/continue.h"
#include "model/builder.h"
#include "model/past.h"

/* The module counts its load_ids from 1. Those of an earlier instance are moved above this. */
#define FIRST_OLD_ID ((uint64_t)1 << 32)
/* Less than this between two readings of the time of day is delay, and no step of the clock. */
#define WALL_STEP_MIN_NS (KMAPX_SECOND_NS / 2)

static struct kmapx_time end_of(const struct kmapx_history *history)
{
	const struct kmapx_event *last = history->events.count ?
						 &history->events.at[history->events.count - 1] :
						 NULL;

	return last && last->time.mono_ns > history->until.mono_ns ? last->time : history->until;
}

/* How many of the events at the start of @later does @history have already? */
static size_t count_known(const struct kmapx_history *history, const struct kmapx_history *later)
{
	const struct kmapx_event *last;

	if (!history->events.count)
		return 0;
	last = &history->events.at[history->events.count - 1];
	/* The events of two CPUs can be a little out of order, so times are the second choice. */
	for (size_t i = later->events.count; i-- > 0;)
		if (later->events.at[i].time.mono_ns == last->time.mono_ns)
			return i + 1;
	return kmapx_history_count(later, KMAPX_CLOCK_MONOTONIC, last->time.mono_ns);
}

static int add_event(struct kmapx_history *history, enum kmapx_event_type type,
		     struct kmapx_time time, const struct kmapx_stay *stay,
		     struct kmapx_error *error)
{
	struct kmapx_event event = { .type = type, .time = time };
	struct kmapx_snapshot *draft = kmapx_event_draft(stay->module->snapshot);
	bool is_unload = type == KMAPX_EVENT_UNLOAD;
	struct kmapx_owner *module =
		draft ? kmapx_draft_add_module(draft, stay->module,
					       stay->init_to == SIZE_MAX ? stay->init : NULL,
					       is_unload ? KMAPX_CODE_SYMBOLS : KMAPX_NO_SYMBOLS) :
			NULL;
	int err;

	if (module)
		module->state = is_unload ? KMAPX_LIVE : KMAPX_LOADING;
	err = kmapx_draft_hand_over(draft, module ? 0 : -ENOMEM, &event.snap, error);
	if (err || kmapx_history_add(history, event) == 0)
		return err;
	kmapx_snapshot_unref(event.snap);
	return kmapx_fail_memory(error);
}

/* The one of @others that is the same load as @stay on the other side of the gap, or NULL. */
static const struct kmapx_stay *find_survivor(const struct kmapx_stay *stay,
					      const struct kmapx_stays *others)
{
	const struct kmapx_stay *other;

	kmapx_array_for_each(other, &others->list)
		if (strcmp(other->module->name, stay->module->name) == 0 &&
		    other->module->base == stay->module->base &&
		    !kmapx_build_ids_differ(&other->module->build_id, &stay->module->build_id))
			return other;
	return NULL;
}

/* Leaves those that were there when their history ended, or with @at_start when it began. */
static void keep_at_gap(struct kmapx_stays *stays, bool at_start)
{
	const struct kmapx_stay *stay;
	size_t count = 0;

	kmapx_array_for_each(stay, &stays->list)
		if (at_start ? !stay->was_seen_loading && !stay->maybe_from : stay->to == SIZE_MAX)
			stays->list.at[count++] = *stay;
	stays->list.count = count;
}

/* One that was in its init after the gap, such as kmapx itself, was not there before it. */
static const struct kmapx_stay *successor(const struct kmapx_stay *stay,
					  const struct kmapx_stays *after)
{
	const struct kmapx_stay *found = find_survivor(stay, after);

	return found && !found->init ? found : NULL;
}

/* Gives the loads of the earlier instance the ids that the later one has for them, or unused ones.
 */
static int renumber(struct kmapx_history *history, const struct kmapx_stays *before,
		    const struct kmapx_stays *after)
{
	uint64_t *ids = calloc(history->events.count + 1, sizeof(*ids)), first = FIRST_OLD_ID;
	const struct kmapx_stay *stay;

	if (!ids)
		return -ENOMEM;
	for (size_t i = 0; i < history->events.count; i++)
		if (history->events.at[i].snap &&
		    (ids[i] = kmapx_event_module(&history->events.at[i])->load_id) >= first)
			first = ids[i] + 1;
	/* The stays point into the events, so no id changes until all are known. */
	for (size_t i = 0; i < history->events.count; i++) {
		uint64_t old = ids[i];

		ids[i] += old < FIRST_OLD_ID ? first : 0;
		kmapx_array_for_each(stay, &before->list)
			if (stay->module->load_id == old && successor(stay, after))
				ids[i] = successor(stay, after)->module->load_id;
	}
	for (size_t i = 0; i < history->events.count; i++)
		if (history->events.at[i].snap)
			history->events.at[i].snap->modules.at[0]->load_id = ids[i];
	free(ids);
	return 0;
}

static int bridge_gap(const struct kmapx_snapshot *snap, struct kmapx_snapshot *earlier,
		      struct kmapx_error *error)
{
	struct kmapx_history *history = earlier->history;
	struct kmapx_time start = end_of(history), end = snap->history->since;
	struct kmapx_stays before = { 0 }, after = { 0 };
	const struct kmapx_stay *stay;
	int err = kmapx_stays_find(&before, earlier) || kmapx_stays_find(&after, snap) ?
			  kmapx_fail_memory(error) :
			  0;

	keep_at_gap(&before, false);
	keep_at_gap(&after, true);
	kmapx_array_for_each(stay, &before.list)
		if (!err && !successor(stay, &after))
			err = add_event(history, KMAPX_EVENT_UNLOAD, start, stay, error);
	if (!err &&
	    (renumber(history, &before, &after) ||
	     kmapx_history_add(history, (struct kmapx_event){ KMAPX_EVENT_LOST, end, 0, NULL })))
		err = kmapx_fail_memory(error);
	kmapx_array_for_each(stay, &after.list)
		if (!err && !stay->from && (stay->init || !find_survivor(stay, &before)))
			err = add_event(history, KMAPX_EVENT_LOAD, end, stay, error);
	free(before.list.at);
	free(after.list.at);
	return err;
}

bool kmapx_wall_has_stepped(uint64_t ahead_ns, uint64_t later_ahead_ns)
{
	return later_ahead_ns - ahead_ns + WALL_STEP_MIN_NS >= 2 * WALL_STEP_MIN_NS;
}

/* Appends @step, unless the history's clock is already as it says. */
static int add_wall_step(struct kmapx_history *history, struct kmapx_wall_step step)
{
	if (history->wall.count) {
		const struct kmapx_wall_step *last = &history->wall.at[history->wall.count - 1];

		if (!kmapx_wall_has_stepped(last->ahead_ns, step.ahead_ns))
			return 0;
		if (step.from_ns < last->from_ns)
			step.from_ns = last->from_ns;
	}
	if (history->wall.count >= KMAPX_WALL_STEPS_MAX)
		memmove(history->wall.at, history->wall.at + 1,
			--history->wall.count * sizeof(step));
	return kmapx_array_push(&history->wall, step);
}

static int continue_wall(struct kmapx_history *history, const struct kmapx_history *later,
			 const struct kmapx_interlude *interlude)
{
	struct kmapx_wall_step now;

	for (size_t i = 0; i < interlude->nr_steps; i++)
		if (add_wall_step(history, interlude->steps[i]))
			return -ENOMEM;
	if (!later->wall.count)
		return 0;
	now = later->wall.at[later->wall.count - 1];
	/* A step that no one saw came at some time after the earlier history's end. */
	if (history->wall.count)
		now.from_ns = end_of(history).mono_ns;
	return add_wall_step(history, now);
}

static size_t rows_of(const struct kmapx_event *event)
{
	return event->snap ? 3 + event->snap->regions.count + event->snap->nr_symbols : 1;
}

static void drop_oldest(struct kmapx_history *history)
{
	struct kmapx_event *events = history->events.at, loss = { .type = KMAPX_EVENT_LOST };
	size_t count = history->events.count, rows = 0;

	while (count && (rows += rows_of(&events[count - 1])) <= KMAPX_HISTORY_ROWS_MAX)
		count--;
	if (!count)
		return;
	for (size_t i = 0; i < count; i++) {
		loss.time = events[i].time;
		loss.nr_lost += events[i].nr_lost ? events[i].nr_lost : 1;
		kmapx_snapshot_unref(events[i].snap);
	}
	events[0] = loss;
	memmove(events + 1, events + count, (history->events.count - count) * sizeof(loss));
	history->events.count -= count - 1;
}

int kmapx_history_continue(struct kmapx_snapshot *snap, struct kmapx_snapshot *earlier,
			   const struct kmapx_interlude *interlude, struct kmapx_error *error)
{
	struct kmapx_history *history = earlier->history, *later = snap->history;
	uint64_t quiet_ns = interlude->quiet_ns;
	size_t known = 0;
	int err = 0;

	if (!history || !later || !snap->kernel.boot_id || !earlier->kernel.boot_id ||
	    strcmp(snap->kernel.boot_id, earlier->kernel.boot_id) != 0 ||
	    history->until.mono_ns > later->until.mono_ns)
		return 0;
	if (quiet_ns > history->until.mono_ns && quiet_ns < later->since.mono_ns)
		/* The two clocks drift apart, so the nearer reading of both is the better guide. */
		history->until = (struct kmapx_time){
			later->since.local_ns - (later->since.mono_ns - quiet_ns), quiet_ns
		};
	if (continue_wall(history, later, interlude))
		return kmapx_fail_memory(error);
	if (kmapx_load_ids_restarted(snap, earlier))
		err = bridge_gap(snap, earlier, error);
	else
		known = count_known(history, later);
	for (size_t i = known; !err && i < later->events.count; i++) {
		if (kmapx_history_add(history, later->events.at[i]))
			err = kmapx_fail_memory(error);
		else if (later->events.at[i].snap)
			kmapx_snapshot_ref(later->events.at[i].snap);
	}
	if (err)
		return err;
	history->until = later->until;
	drop_oldest(history);
	snap->history = history;
	earlier->history = later;
	return 0;
}
