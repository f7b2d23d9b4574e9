// SPDX-License-Identifier: LGPL-2.1-or-later
/* Sorts a history's events by load, to tell from when to when each module was there. */
#include "model/past.h"

/* One description of a load: in the event of that index, or after the last one in the tables. */
struct sighting {
	const struct kmapx_owner *module;
	size_t index;
};

struct finder {
	const struct kmapx_history *history;
	KMAPX_ARRAY(struct sighting) sightings;
	/* The indexes of the events that stand for lost ones. */
	KMAPX_ARRAY(size_t) losses;
};

static int compare_sightings(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;

	if (a->module->load_id != b->module->load_id)
		return KMAPX_COMPARE(a->module->load_id, b->module->load_id);
	return strcmp(a->module->name, b->module->name) ? strcmp(a->module->name, b->module->name) :
							  KMAPX_COMPARE(a->index, b->index);
}

static int list_sightings(struct finder *f, const struct kmapx_snapshot *snap)
{
	size_t count = f->history->events.count;
	int err = 0;

	for (size_t i = 0; !err && i < count; i++) {
		const struct kmapx_event *event = &f->history->events.at[i];

		if (event->snap)
			err = kmapx_array_push(&f->sightings,
					       ((struct sighting){ kmapx_event_module(event), i }));
		else if (!kmapx_event_is_gap(event))
			err = kmapx_array_push(&f->losses, i);
	}
	for (size_t i = 0; !err && i < snap->modules.count; i++)
		err = kmapx_array_push(&f->sightings,
				       ((struct sighting){ snap->modules.at[i], count }));
	kmapx_array_sort(&f->sightings, compare_sightings);
	return err;
}

static size_t count_losses_before(const struct finder *f, size_t index)
{
	size_t count;

	kmapx_array_bisect(count, &f->losses, f->losses.at[count] < index);
	return count;
}

/* Whatever has no end on record is known to be there only until events are next lost. */
static size_t last_sure(const struct finder *f, size_t index)
{
	size_t nr_losses = count_losses_before(f, index);

	return nr_losses < f->losses.count ? f->losses.at[nr_losses] : SIZE_MAX;
}

/* Whether the event's module can't have been there at the same time as @module. */
static bool excludes(const struct kmapx_event *event, const struct kmapx_owner *module)
{
	const struct kmapx_snapshot *snap = module->snapshot;
	const struct kmapx_region *region;
	size_t i;

	kmapx_array_for_each(region, &event->snap->regions) {
		if (kmapx_region_is_placed(region) && kmapx_owner_region_at(module, region->start))
			return true;
		kmapx_array_bisect(i, &snap->regions, snap->regions.at[i].start < region->start);
		for (; i < snap->regions.count &&
		       kmapx_region_holds(region, snap->regions.at[i].start);
		     i++)
			if (snap->regions.at[i].owner == module &&
			    kmapx_regions_overlap(region, &snap->regions.at[i]))
				return true;
	}
	return strcmp(kmapx_event_module(event)->name, module->name) == 0;
}

/* It came before the history starts, or its load is among the events that were lost. */
static void bound_unseen_load(const struct finder *f, struct kmapx_stay *stay, size_t first_index)
{
	size_t nr_losses = count_losses_before(f, first_index);

	stay->from = nr_losses ? f->losses.at[nr_losses - 1] + 1 : 0;
	for (size_t i = stay->from; f->history->events.at && i-- > 0;) {
		const struct kmapx_event *event = &f->history->events.at[i];

		if (!event->snap || !excludes(event, stay->module))
			continue;
		stay->maybe_from = (event->type == KMAPX_EVENT_UNLOAD ? i : last_sure(f, i)) + 1;
		return;
	}
}

/* @first to @last are the sightings of one load. */
static struct kmapx_stay stay_of(const struct finder *f, const struct sighting *first,
				 const struct sighting *last)
{
	struct kmapx_stay stay = { .module = last->module, .to = last_sure(f, last->index) };
	bool is_init_freed = false;

	for (const struct sighting *each = first; each <= last; each++) {
		const struct kmapx_event *event = each->index < f->history->events.count ?
							  &f->history->events.at[each->index] :
							  NULL;

		if (event && event->type == KMAPX_EVENT_LOAD) {
			stay.was_seen_loading = true;
			stay.maybe_from = stay.from = each->index + 1;
		}
		if (event && event->type == KMAPX_EVENT_UNLOAD)
			stay.to = each->index + 1;
		/* The history is read after the tables, and so may know of an end that they don't.
		 */
		if (is_init_freed || !kmapx_owner_region(each->module, KMAPX_INIT_TEXT))
			continue;
		is_init_freed = event && kmapx_event_frees(event, KMAPX_INIT_TEXT);
		stay.init = each->module;
		stay.init_to = is_init_freed ? each->index + 1 : last_sure(f, each->index);
	}
	if (!stay.was_seen_loading)
		bound_unseen_load(f, &stay, first->index);
	return stay;
}

int kmapx_stays_find(struct kmapx_stays *stays, const struct kmapx_snapshot *snap)
{
	struct finder f = { .history = snap->history };
	int err = list_sightings(&f, snap);

	for (size_t first = 0, last = 0; !err && last < f.sightings.count; last++) {
		const struct sighting *each = &f.sightings.at[last];

		if (last + 1 < f.sightings.count &&
		    each[1].module->load_id == each->module->load_id &&
		    strcmp(each[1].module->name, each->module->name) == 0)
			continue;
		err = kmapx_array_push(&stays->list, stay_of(&f, &f.sightings.at[first], each));
		first = last + 1;
	}
	free(f.sightings.at);
	free(f.losses.at);
	return err;
}
