// SPDX-License-Identifier: LGPL-2.1-or-later
/* Answers the public questions about the past from the table of loads. */
#include "model/builder.h"
#include "model/copy.h"
#include "model/loads.h"

static int compare_numbers(const void *left, const void *right)
{
	return KMAPX_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static int add_load(struct kmapx_snapshot *draft, const struct kmapx_load *load, size_t moment)
{
	const struct kmapx_owner *init = moment < load->init_to ? load->init : NULL;
	struct kmapx_owner *module;

	/* Only a damaged history has two of one name at once. */
	if (kmapx_owner_find(draft, KMAPX_OWNER_MODULE, load->module->name))
		return 0;
	module = kmapx_draft_add_module(draft, load->module, init, KMAPX_ALL_SYMBOLS);
	if (!module)
		return -ENOMEM;
	module->state = init ? KMAPX_LOADING : KMAPX_LIVE;
	return 0;
}

/* Adds the loads that were certainly there at @moment, by load id. Returns 0 or -ENOMEM. */
static int add_loads(struct kmapx_snapshot *draft, const struct kmapx_loads *loads, size_t moment)
{
	struct kmapx_range_search search = kmapx_range_search_start(&loads->by_moment, moment,
								    moment);
	KMAPX_ARRAY(uint32_t) numbers = { 0 };
	const uint32_t *number;
	int err = -ENOMEM;

	while (kmapx_range_search_next(&search))
		for (size_t i = 0; i < search.count; i++)
			if (kmapx_array_push(&numbers, search.at[i]))
				goto out;
	kmapx_array_sort(&numbers, compare_numbers);
	kmapx_array_for_each(number, &numbers) {
		const struct kmapx_load *load = &loads->list.at[*number];

		if (moment >= load->from && add_load(draft, load, moment))
			goto out;
	}
	err = 0;
out:
	free(numbers.at);
	return err;
}

static int past_snapshot(const struct kmapx_loads *loads, enum kmapx_clock clock, uint64_t ns,
			 struct kmapx_snapshot **then, struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = kmapx_draft_copy(loads->snap, KMAPX_COPY_CORE);
	int err = 0;

	if (!draft)
		return kmapx_fail_memory(error);
	/* Other moments can still be asked for from the result. */
	draft->history = loads->snap->history;
	draft->loads = loads->snap->loads;
	draft->moment = kmapx_loads_moment(loads, clock, ns);
	/* Before the history began, no module is known to have been there. */
	if (ns >= kmapx_time_on(draft->history->since, clock))
		err = add_loads(draft, loads, draft->moment);
	return kmapx_draft_hand_over(draft, err, then, error);
}

int kmapx_snapshot_at(struct kmapx_snapshot *snap, enum kmapx_clock clock, uint64_t ns,
		      struct kmapx_snapshot **then, struct kmapx_error *error)
{
	struct kmapx_error unwanted;
	int err;

	*then = NULL;
	if (!error)
		error = &unwanted;
	/* A copy of the core alone, such as that of the boot, uses its original's table. */
	if (snap->original && snap->original->loads && !snap->loads)
		snap = snap->original;

	if (clock > KMAPX_CLOCK_REALTIME)
		return kmapx_fail(error, EINVAL,
				  "that clock is unknown to libkmapx " KMAPX_VERSION);
	if (!ns && clock != KMAPX_CLOCK_REALTIME)
		return kmapx_snapshot_booting(snap, then, error);
	if (!snap->loads)
		return kmapx_fail_because(error, ENODATA, KMAPX_CAUSE_NO_HISTORY,
					  "%s has no history of loads and unloads", snap->origin);
	if (clock == KMAPX_CLOCK_REALTIME) {
		if (!kmapx_history_read_wall(snap->history, &ns))
			return kmapx_fail(error, ERANGE,
					  "%s doesn't know that time of day within its boot",
					  snap->origin);
		clock = KMAPX_CLOCK_MONOTONIC;
	}

	err = past_snapshot(snap->loads, clock, ns, then, error);
	if (err)
		return err;
	return kmapx_loads_cover(snap->loads, clock, ns) ? 0 : 1;
}

const struct kmapx_event *kmapx_find_freed(const struct kmapx_loads *loads, size_t moment,
					   uint64_t address, struct kmapx_symbol *symbol)
{
	const struct kmapx_load_region *gone = kmapx_loads_find_freed(loads, moment, address);

	if (!gone)
		return NULL;
	kmapx_lookup(gone->region->owner->snapshot, address, symbol);
	return gone->freed;
}

const struct kmapx_event *kmapx_find_gone(const struct kmapx_snapshot *snap, uint64_t address,
					  struct kmapx_symbol *symbol)
{
	*symbol = (struct kmapx_symbol){ 0 };
	if (!snap->loads || kmapx_region_find(snap, address))
		return NULL;
	return kmapx_find_freed(snap->loads, snap->moment, address, symbol);
}

bool kmapx_lookup_gone(const struct kmapx_snapshot *snap, uint64_t address,
		       struct kmapx_symbol *symbol, uint64_t *log_ns)
{
	const struct kmapx_event *event = kmapx_find_gone(snap, address, symbol);

	if (log_ns)
		*log_ns = event ? event->time.local_ns : 0;
	return event;
}
