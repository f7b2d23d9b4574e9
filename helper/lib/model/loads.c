// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Makes the table of loads, and searches it. The events are put in order of time, the descriptions
 * of each load are gathered to give its lifetime, and the loads are indexed by address and moment.
 */
#include "model/loads.h"

/* One description of a load: an event's, or that of the snapshot's own tables. */
struct description {
	const struct kmapx_owner *module;
	/* NULL for the tables, which count as coming after every event. */
	const struct kmapx_event *event;
	/* The moment that ends with the event. */
	size_t moment;
};

/* Events of the same time stay in the log's order. */
static int compare_steps(const void *left, const void *right)
{
	const struct kmapx_timed_event *a = left, *b = right;

	if (a->time.mono_ns != b->time.mono_ns)
		return KMAPX_COMPARE(a->time.mono_ns, b->time.mono_ns);
	return KMAPX_COMPARE(a->event, b->event);
}

/* The unloads that lead up to a gap's end have only a bound for a time, and stay where they are. */
static void sort_run(struct kmapx_timed_event *steps, size_t count, bool ends_with_gap)
{
	while (ends_with_gap && count && kmapx_event_is_in_gap(steps[count - 1].event))
		count--;
	if (count)
		qsort(steps, count, sizeof(*steps), compare_steps);
}

/*
 * The kmapx module takes an event's time before it describes the event, so two CPUs can log theirs
 * out of order. A loss keeps its place, since its time is only a bound.
 */
static void sort_by_time(struct kmapx_timed_event *steps, size_t count)
{
	size_t first = 0;

	for (size_t i = 0; i < count; i++) {
		if (steps[i].event->type != KMAPX_EVENT_LOST)
			continue;
		sort_run(&steps[first], i - first, kmapx_event_is_gap(steps[i].event));
		first = i + 1;
	}
	if (first < count)
		sort_run(&steps[first], count - first, false);
}

/*
 * A loss may bear the time of a later loss, and the log's clock differs a little between CPUs. But
 * a search by time needs both clocks to ascend.
 */
static void make_times_ascend(struct kmapx_timed_event *steps, size_t count)
{
	for (size_t i = count; i-- > 1;) {
		struct kmapx_time *loss = &steps[i - 1].time;

		if (steps[i - 1].event->type != KMAPX_EVENT_LOST)
			continue;
		loss->local_ns = kmapx_min(loss->local_ns, steps[i].time.local_ns);
		loss->mono_ns = kmapx_min(loss->mono_ns, steps[i].time.mono_ns);
	}
	for (size_t i = 1; i < count; i++) {
		struct kmapx_time *time = &steps[i].time;

		time->local_ns = kmapx_max(time->local_ns, steps[i - 1].time.local_ns);
		time->mono_ns = kmapx_max(time->mono_ns, steps[i - 1].time.mono_ns);
	}
}

static int list_steps(struct kmapx_loads *loads)
{
	const struct kmapx_event *event;

	kmapx_array_for_each(event, &loads->snap->history->events) {
		const struct kmapx_timed_event step = { .event = event, .time = event->time };

		if (event->nr_lost && kmapx_array_push(&loads->losses, loads->steps.count))
			return -ENOMEM;
		if (kmapx_array_push(&loads->steps, step))
			return -ENOMEM;
	}
	sort_by_time(loads->steps.at, loads->steps.count);
	make_times_ascend(loads->steps.at, loads->steps.count);
	return 0;
}

static size_t count_losses_before(const struct kmapx_loads *loads, size_t moment)
{
	size_t count;

	kmapx_array_bisect(count, &loads->losses, loads->losses.at[count] < moment);
	return count;
}

/* The first moment from @moment on in which events were lost, or KMAPX_NO_END. */
static size_t next_loss(const struct kmapx_loads *loads, size_t moment)
{
	size_t nr_before = count_losses_before(loads, moment);

	return nr_before < loads->losses.count ? loads->losses.at[nr_before] : KMAPX_NO_END;
}

/* The first moment after the last loss before @moment, or 0. */
static size_t after_last_loss(const struct kmapx_loads *loads, size_t moment)
{
	size_t nr_before = count_losses_before(loads, moment);

	return nr_before ? loads->losses.at[nr_before - 1] + 1 : 0;
}

static int compare_modules(const struct kmapx_owner *a, const struct kmapx_owner *b)
{
	if (a->load_id != b->load_id)
		return KMAPX_COMPARE(a->load_id, b->load_id);
	return strcmp(a->name, b->name);
}

static int compare_descriptions(const void *left, const void *right)
{
	const struct description *a = left, *b = right;
	int order = compare_modules(a->module, b->module);

	return order ? order : KMAPX_COMPARE(a->moment, b->moment);
}

/* Fills in @all, with the descriptions of each load together and oldest first. Returns how many. */
static size_t list_descriptions(const struct kmapx_loads *loads, struct description *all)
{
	const struct kmapx_snapshot *snap = loads->snap;
	size_t count = 0;

	for (size_t moment = 0; moment < loads->steps.count; moment++) {
		const struct kmapx_event *event = loads->steps.at[moment].event;

		if (event->type != KMAPX_EVENT_LOST)
			all[count++] = (struct description){ .module = kmapx_event_module(event),
							     .event = event,
							     .moment = moment };
	}
	for (size_t i = 0; i < snap->modules.count; i++)
		all[count++] = (struct description){ .module = snap->modules.at[i],
						     .moment = loads->steps.count };
	qsort(all, count, sizeof(*all), compare_descriptions);
	return count;
}

/* The history is read after the tables, so the tables may still list a load that has ended. */
static bool describes(const struct description *next, const struct kmapx_load *load)
{
	return compare_modules(next->module, load->module) == 0 && !(load->unloaded && next->event);
}

/* A load that is not on record came before the history began, or among events that were lost. */
static struct kmapx_load start_load(const struct kmapx_loads *loads,
				    const struct description *first)
{
	struct kmapx_load load = { .from = after_last_loss(loads, first->moment) };

	if (first->event && first->event->type == KMAPX_EVENT_LOAD) {
		load.loaded = first->event;
		load.from = first->moment + 1;
		load.maybe_from = load.from;
	}
	return load;
}

static void continue_load(const struct kmapx_loads *loads, struct kmapx_load *load,
			  const struct description *next)
{
	const struct kmapx_event *event = next->event;

	load->module = next->module;
	if (event && event->type == KMAPX_EVENT_UNLOAD) {
		load->unloaded = event;
		load->to = next->moment + 1;
	} else if (!load->unloaded) {
		load->to = next_loss(loads, next->moment);
	}

	if (!load->init_freed && kmapx_owner_region(next->module, KMAPX_INIT_TEXT)) {
		load->init = next->module;
		load->init_to = load->to;
		if (event && kmapx_event_frees(event, KMAPX_INIT_TEXT)) {
			load->init_freed = event;
			load->init_to = next->moment + 1;
		}
	}
	load->init_to = kmapx_min(load->init_to, load->to);
}

/* Makes the loads from @all descriptions, of which only each load's first stays, at its index. */
static int list_loads(struct kmapx_loads *loads, struct description *all)
{
	size_t count = list_descriptions(loads, all);
	struct kmapx_load *load = NULL;

	for (size_t i = 0; i < count; i++) {
		if (!load || !describes(&all[i], load)) {
			if (kmapx_array_push(&loads->list, start_load(loads, &all[i])))
				return -ENOMEM;
			load = &loads->list.at[loads->list.count - 1];
			all[loads->list.count - 1] = all[i];
		}
		continue_load(loads, load, &all[i]);
	}
	return 0;
}

/* Adds the regions of @load's init code if @is_init, and otherwise all its other regions. */
static int add_regions(struct kmapx_loads *loads, const struct kmapx_load *load, bool is_init)
{
	const struct kmapx_owner *module = is_init ? load->init : load->module;
	struct kmapx_load_region entry = {
		.load = load,
		.to = is_init ? load->init_to : load->to,
		.freed = is_init ? load->init_freed : load->unloaded,
	};

	kmapx_owner_for_each_region(entry.region, module) {
		if ((entry.region->kind == KMAPX_INIT_TEXT) != is_init)
			continue;
		if (kmapx_region_is_placed(entry.region) &&
		    kmapx_array_push(&loads->regions, entry))
			return -ENOMEM;
	}
	return 0;
}

static int compare_regions(const void *left, const void *right)
{
	const struct kmapx_load_region *a = left, *b = right;

	if (a->to != b->to)
		return KMAPX_COMPARE(a->to, b->to);
	if (a->region->start != b->region->start)
		return KMAPX_COMPARE(a->region->start, b->region->start);
	return KMAPX_COMPARE(a->load, b->load);
}

static struct kmapx_range addresses_of(const struct kmapx_region *region)
{
	return (struct kmapx_range){ .first = region->start,
				     .last = region->start + region->size - 1 };
}

static int index_by_address(struct kmapx_loads *loads)
{
	const struct kmapx_load *load;
	struct kmapx_range *ranges;
	int err;

	kmapx_array_for_each(load, &loads->list)
		if (add_regions(loads, load, false) ||
		    (load->init && add_regions(loads, load, true)))
			return -ENOMEM;
	kmapx_array_sort(&loads->regions, compare_regions);

	ranges = calloc(loads->regions.count + 1, sizeof(*ranges));
	if (!ranges)
		return -ENOMEM;
	for (size_t i = 0; i < loads->regions.count; i++)
		ranges[i] = addresses_of(loads->regions.at[i].region);
	err = kmapx_range_index_init(&loads->by_address, ranges, loads->regions.count);
	if (err)
		goto out;

	for (size_t i = 0; i < loads->regions.count; i++)
		if (!loads->regions.at[i].freed)
			ranges[i] = KMAPX_EMPTY_RANGE;
	err = kmapx_range_index_init(&loads->freed_by_address, ranges, loads->regions.count);
out:
	free(ranges);
	return err;
}

/* How many of the regions in @search's current run had gone by @moment. Those come first. */
static size_t count_gone(const struct kmapx_loads *loads, const struct kmapx_range_search *search,
			 size_t moment)
{
	size_t count;

	kmapx_array_bisect(count, search, loads->regions.at[search->at[count]].to <= moment);
	return count;
}

/* Of the regions in @index that overlap @addresses, the last that had gone by @moment; or NULL. */
static const struct kmapx_load_region *find_last_gone(const struct kmapx_loads *loads,
						      const struct kmapx_range_index *index,
						      size_t moment, struct kmapx_range addresses)
{
	struct kmapx_range_search search = kmapx_range_search_start(index, addresses.first,
								    addresses.last);
	const struct kmapx_load_region *last = NULL;

	while (kmapx_range_search_next(&search)) {
		size_t nr_gone = count_gone(loads, &search, moment);
		const struct kmapx_load_region *found;

		if (!nr_gone)
			continue;
		found = &loads->regions.at[search.at[nr_gone - 1]];
		if (!last || found > last)
			last = found;
	}
	return last;
}

/*
 * @load is not on record, and needs the memory or the name of a predecessor that lasted until @end.
 * If that end is not on record either, it lies in the loss at @end, and @load counts only from
 * after that loss. If a loss follows a known end, @load came within it at the earliest. Otherwise
 * all that is known is that it came after @end.
 */
static void start_after(const struct kmapx_loads *loads, struct kmapx_load *load, size_t end,
			bool is_end_on_record)
{
	size_t loss = next_loss(loads, end);
	size_t earliest = end;

	if (!is_end_on_record)
		earliest = end + 1;
	else if (loss < load->from)
		earliest = loss;
	load->maybe_from = kmapx_max(load->maybe_from, earliest);
	load->from = kmapx_max(load->from, earliest);
}

static void bound_by_memory(struct kmapx_loads *loads, const struct description *firsts)
{
	const struct kmapx_load_region *entry;

	kmapx_array_for_each(entry, &loads->regions) {
		size_t number = (size_t)(entry->load - loads->list.at);
		const struct kmapx_load_region *before;

		if (entry->load->loaded)
			continue;
		before = find_last_gone(loads, &loads->by_address, firsts[number].moment,
					addresses_of(entry->region));
		if (before)
			start_after(loads, &loads->list.at[number], before->to, before->freed);
	}
}

static int compare_names_and_ends(const void *left, const void *right)
{
	const struct kmapx_load *a = *(struct kmapx_load *const *)left;
	const struct kmapx_load *b = *(struct kmapx_load *const *)right;
	int order = strcmp(a->module->name, b->module->name);

	return order ? order : KMAPX_COMPARE(a->to, b->to);
}

static int bound_by_name(struct kmapx_loads *loads, const struct description *firsts)
{
	KMAPX_ARRAY(struct kmapx_load *) sorted = { 0 };

	if (kmapx_array_reserve(&sorted, loads->list.count))
		return -ENOMEM;
	for (size_t i = 0; i < loads->list.count; i++)
		sorted.at[sorted.count++] = &loads->list.at[i];
	kmapx_array_sort(&sorted, compare_names_and_ends);

	for (size_t i = 1; i < sorted.count; i++) {
		const struct kmapx_load *before = sorted.at[i - 1];
		struct kmapx_load *load = sorted.at[i];

		if (load->loaded || before->to > firsts[load - loads->list.at].moment)
			continue;
		if (strcmp(before->module->name, load->module->name) == 0)
			start_after(loads, load, before->to, before->unloaded);
	}
	free((void *)sorted.at);
	return 0;
}

static int index_by_moment(struct kmapx_loads *loads)
{
	struct kmapx_range *ranges = calloc(loads->list.count + 1, sizeof(*ranges));
	int err;

	if (!ranges)
		return -ENOMEM;
	/* Every load has a description before its end, so none ends at moment 0. */
	for (size_t i = 0; i < loads->list.count; i++) {
		ranges[i].first = loads->list.at[i].maybe_from;
		ranges[i].last = loads->list.at[i].to - 1;
	}
	err = kmapx_range_index_init(&loads->by_moment, ranges, loads->list.count);
	free(ranges);
	return err;
}

struct kmapx_loads *kmapx_loads_create(struct kmapx_snapshot *draft)
{
	struct kmapx_loads *loads = calloc(1, sizeof(*loads));
	struct description *all;

	if (!loads)
		return NULL;
	loads->snap = draft;
	loads->until = draft->history->until;
	pthread_mutex_init(&loads->until_lock, NULL);

	all = calloc(draft->history->events.count + draft->modules.count + 1, sizeof(*all));
	if (!all || list_steps(loads) || list_loads(loads, all) || index_by_address(loads))
		goto fail;
	bound_by_memory(loads, all);
	if (bound_by_name(loads, all) || index_by_moment(loads))
		goto fail;
	free(all);
	return loads;

fail:
	free(all);
	kmapx_loads_destroy(loads);
	return NULL;
}

void kmapx_loads_destroy(struct kmapx_loads *loads)
{
	if (!loads)
		return;
	pthread_mutex_destroy(&loads->until_lock);
	kmapx_range_index_deinit(&loads->by_moment);
	kmapx_range_index_deinit(&loads->by_address);
	kmapx_range_index_deinit(&loads->freed_by_address);
	free(loads->steps.at);
	free(loads->list.at);
	free(loads->regions.at);
	free(loads->losses.at);
	free(loads);
}

void kmapx_loads_extend(struct kmapx_loads *loads, struct kmapx_time now)
{
	pthread_mutex_lock(&loads->until_lock);
	loads->until = now;
	pthread_mutex_unlock(&loads->until_lock);
}

size_t kmapx_loads_moment(const struct kmapx_loads *loads, enum kmapx_clock clock, uint64_t ns)
{
	size_t moment;

	kmapx_array_bisect(moment, &loads->steps,
			   kmapx_time_on(loads->steps.at[moment].time, clock) <= ns);
	return moment;
}

struct kmapx_time kmapx_loads_time(const struct kmapx_loads *loads, size_t moment)
{
	return moment ? loads->steps.at[moment - 1].time : (struct kmapx_time){ 0 };
}

/* A module that came before a loss may have gone within it, so all before a loss is in doubt. */
static bool is_before_a_loss(const struct kmapx_loads *loads, enum kmapx_clock clock, uint64_t ns)
{
	size_t moment = kmapx_loads_moment(loads, clock, ns);
	size_t last_loss;

	if (moment < loads->steps.count && kmapx_event_is_gap(loads->steps.at[moment].event))
		return true;
	if (!loads->losses.count)
		return false;
	last_loss = loads->losses.at[loads->losses.count - 1];
	return moment <= last_loss ||
	       ns < kmapx_time_on(loads->steps.at[last_loss].event->time, clock);
}

bool kmapx_loads_cover(struct kmapx_loads *loads, enum kmapx_clock clock, uint64_t ns)
{
	uint64_t since_ns = kmapx_time_on(loads->snap->history->since, clock);
	uint64_t until_ns;

	pthread_mutex_lock(&loads->until_lock);
	until_ns = kmapx_time_on(loads->until, clock);
	pthread_mutex_unlock(&loads->until_lock);
	return ns >= since_ns && ns <= until_ns && !is_before_a_loss(loads, clock, ns);
}

const struct kmapx_load_region *kmapx_loads_find_next(const struct kmapx_loads *loads,
						      size_t moment, uint64_t address)
{
	struct kmapx_range_search search = kmapx_range_search_start(&loads->by_address, address,
								    address);
	const struct kmapx_load_region *next = NULL;

	while (kmapx_range_search_next(&search)) {
		size_t nr_gone = count_gone(loads, &search, moment);
		const struct kmapx_load_region *found;

		if (nr_gone == search.count)
			continue;
		found = &loads->regions.at[search.at[nr_gone]];
		if (!next || found < next)
			next = found;
	}
	return next;
}

/* One address has one owner at a time, so only the next region to go there can be the one. */
const struct kmapx_load_region *kmapx_loads_find(const struct kmapx_loads *loads, size_t moment,
						 uint64_t address)
{
	const struct kmapx_load_region *next = kmapx_loads_find_next(loads, moment, address);

	return next && next->load->maybe_from <= moment ? next : NULL;
}

const struct kmapx_load_region *kmapx_loads_find_freed(const struct kmapx_loads *loads,
						       size_t moment, uint64_t address)
{
	const struct kmapx_range point = { .first = address, .last = address };

	return find_last_gone(loads, &loads->freed_by_address, moment, point);
}
