// SPDX-License-Identifier: LGPL-2.1-or-later
/* Makes the snapshot of an earlier moment, and tells what used to lie at an address. */
#include "model/past.h"
#include "model/builder.h"

static int add_stay(struct kmapx_snapshot *draft, const struct kmapx_stay *stay, size_t moment)
{
	bool has_init = stay->init && moment < stay->init_to;
	struct kmapx_owner *module;

	/* Only a damaged history has two of one name at once. */
	if (kmapx_owner_find(draft, KMAPX_OWNER_MODULE, stay->module->name))
		return 0;
	module = kmapx_draft_add_module(draft, stay->module, has_init ? stay->init : NULL,
					KMAPX_ALL_SYMBOLS);
	if (!module)
		return -ENOMEM;
	module->state = has_init ? KMAPX_LOADING : KMAPX_LIVE;
	return 0;
}

int kmapx_past_snapshot(struct kmapx_snapshot *snap, const struct kmapx_stays *stays, size_t moment,
			bool assumes, struct kmapx_snapshot **then, struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = kmapx_draft_copy(snap, (char *[]){ NULL });
	const struct kmapx_stay *stay;
	int err = 0;

	if (!draft)
		return kmapx_fail_memory(error);
	draft->history = snap->history;
	draft->nr_later_events = snap->history->events.count - moment;
	kmapx_array_for_each(stay, &stays->list)
		if (!err && moment >= (assumes ? stay->maybe_from : stay->from) &&
		    moment < stay->to)
			err = add_stay(draft, stay, moment);
	return kmapx_draft_hand_over(draft, err, then, error);
}

/* The events on either side of a loss, or of the time before the first, say nothing of it. */
static bool is_covered(const struct kmapx_snapshot *snap, enum kmapx_clock clock, uint64_t ns,
		       size_t moment)
{
	const struct kmapx_history *history = snap->history;

	for (size_t i = moment; i < history->events.count; i++)
		if (history->events.at[i].type == KMAPX_EVENT_LOST &&
		    (i == moment || !kmapx_event_is_gap(&history->events.at[i])))
			return false;
	return ns >= kmapx_time_on(history->since, clock) &&
	       ns <= kmapx_time_on(history->until, clock);
}

int kmapx_snapshot_at(struct kmapx_snapshot *snap, enum kmapx_clock clock, uint64_t ns,
		      struct kmapx_snapshot **then, struct kmapx_error *error)
{
	struct kmapx_stays stays = { 0 };
	struct kmapx_error unwanted;
	size_t moment;
	int err;

	*then = NULL;
	error = error ? error : &unwanted;
	/* One of an earlier moment has lost the modules that came after it. */
	snap = snap->original && snap->original->history ? snap->original : snap;
	if (clock > KMAPX_CLOCK_REALTIME)
		return kmapx_fail(error, EINVAL,
				  "that clock is unknown to libkmapx " KMAPX_VERSION);
	if (!ns && clock != KMAPX_CLOCK_REALTIME)
		return kmapx_booting_snapshot(snap, then, error);
	if (!snap->history)
		return kmapx_fail_because(error, ENODATA, KMAPX_CAUSE_NO_HISTORY,
					  "%s has no history of loads and unloads", snap->origin);
	if (clock == KMAPX_CLOCK_REALTIME && !kmapx_history_read_wall(snap->history, &ns))
		return kmapx_fail(error, ERANGE, "%s doesn't know that time of day within its boot",
				  snap->origin);
	moment = kmapx_history_count(snap->history, clock, ns);
	err = ns < kmapx_time_on(snap->history->since, clock) ? 0 : kmapx_stays_find(&stays, snap);
	err = err ? kmapx_fail_memory(error) :
		    kmapx_past_snapshot(snap, &stays, moment, false, then, error);
	free(stays.list.at);
	return err ? err : !is_covered(snap, clock, ns, moment);
}

const struct kmapx_event *kmapx_find_gone(const struct kmapx_snapshot *snap, uint64_t address,
					  struct kmapx_symbol *symbol)
{
	const struct kmapx_history *history = snap->history;
	const struct kmapx_event *event = NULL;

	*symbol = (struct kmapx_symbol){ 0 };
	if (history && !kmapx_region_find(snap, address))
		event = kmapx_history_find_freed(
			history, history->events.count - snap->nr_later_events, address);
	if (event)
		kmapx_lookup(event->snap, address, symbol);
	return event;
}

bool kmapx_lookup_gone(const struct kmapx_snapshot *snap, uint64_t address,
		       struct kmapx_symbol *symbol, uint64_t *log_ns)
{
	const struct kmapx_event *event = kmapx_find_gone(snap, address, symbol);

	if (log_ns)
		*log_ns = event ? event->time.local_ns : 0;
	return event;
}
