/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The table of loads: which module was where, and when. It is made once, from a snapshot's history
 * and its modules, and all questions about the past go to it.
 *
 * Time is counted in moments. With the events in order of time, moment N is the state of the kernel
 * after N of them. So a module that event N loads is there from moment N + 1. The moment before a
 * loss is the one in which the lost events happened, and little is known of it.
 */
#ifndef KMAPX_MODEL_LOADS_H
#define KMAPX_MODEL_LOADS_H

#include <pthread.h>

#include "model/history.h"
#include "util/range_index.h"

/* Stands for the moment after the last event. */
#define KMAPX_LAST_MOMENT (SIZE_MAX - 1)
/* The end of a load that is still there then. */
#define KMAPX_NO_END SIZE_MAX

/* One load of a module. */
struct kmapx_load {
	/*
	 * The latest description of the module, which has symbols only if it is an unload's or the
	 * tables'. And the latest that has its init code, or NULL.
	 */
	const struct kmapx_owner *module, *init;
	/* Each event is NULL if it has not happened, or is not on record. */
	const struct kmapx_event *loaded, *init_freed, *unloaded;
	/*
	 * The module was there from the moment @from until just before @to, and its init code until
	 * just before @init_to. If its load is not on record, it may have been there since
	 * @maybe_from. If its end is not, it is known to be there only until events are next lost.
	 */
	size_t maybe_from, from, init_to, to;
};

/* One region of memory that a load had. */
struct kmapx_load_region {
	const struct kmapx_load *load;
	const struct kmapx_region *region;
	/* The first moment without the region, and the event that freed it or NULL. */
	size_t to;
	const struct kmapx_event *freed;
};

/* An event, in its place in time. */
struct kmapx_timed_event {
	const struct kmapx_event *event;
	/* The event's time, adjusted where need be so that neither clock ever runs backwards. */
	struct kmapx_time time;
};

struct kmapx_loads {
	/* The snapshot that owns the table, and whose history and modules it points into. */
	struct kmapx_snapshot *snap;
	/* Step N leads from moment N to moment N + 1. */
	KMAPX_ARRAY(struct kmapx_timed_event) steps;
	/* By load id. */
	KMAPX_ARRAY(struct kmapx_load) list;
	/* In the order in which they went, and then by address. */
	KMAPX_ARRAY(struct kmapx_load_region) regions;
	/* The moments in which events were lost, ascending. Gaps don't count: they are bridged. */
	KMAPX_ARRAY(size_t) losses;
	/* An index of @list. */
	struct kmapx_range_index by_moment;
	/* An index of all @regions, and one of only those that an event on record has freed. */
	struct kmapx_range_index by_address, freed_by_address;

	/*
	 * The last moment is known to last until this time. It says how far the table can be
	 * trusted, and is no part of what the table tells, so a refresh may advance it.
	 */
	pthread_mutex_t until_lock;
	struct kmapx_time until;
};

/* Makes the table for a draft that has a history and is otherwise finished. NULL without memory. */
struct kmapx_loads *kmapx_loads_create(struct kmapx_snapshot *draft);
/* NULL is ignored. */
void kmapx_loads_destroy(struct kmapx_loads *loads);

/* Notes that no module has come or gone between the history's end and @now. */
void kmapx_loads_extend(struct kmapx_loads *loads, struct kmapx_time now);
/* Whether every load and unload up to @ns is accounted for. @clock is not the time of day. */
bool kmapx_loads_cover(struct kmapx_loads *loads, enum kmapx_clock clock, uint64_t ns);

/* The moment that @ns falls in. @clock is not the time of day. */
size_t kmapx_loads_moment(const struct kmapx_loads *loads, enum kmapx_clock clock, uint64_t ns);
/* When @moment began. All zeros for the first. */
struct kmapx_time kmapx_loads_time(const struct kmapx_loads *loads, size_t moment);

/* The region that may have held @address at @moment, or NULL. Its load's @from tells for sure. */
const struct kmapx_load_region *kmapx_loads_find(const struct kmapx_loads *loads, size_t moment,
						 uint64_t address);
/* The first region at @address that had not gone by @moment, though it may have come later. */
const struct kmapx_load_region *kmapx_loads_find_next(const struct kmapx_loads *loads,
						      size_t moment, uint64_t address);
/* The region at @address that was last freed before @moment, or NULL. */
const struct kmapx_load_region *kmapx_loads_find_freed(const struct kmapx_loads *loads,
						       size_t moment, uint64_t address);

/* In past.c. The event that last freed @address before @moment, or NULL; and what lay there. */
const struct kmapx_event *kmapx_find_freed(const struct kmapx_loads *loads, size_t moment,
					   uint64_t address, struct kmapx_symbol *symbol);
/* Like kmapx_find_freed(), at @snap's moment. Returns NULL if @snap has something at @address. */
const struct kmapx_event *kmapx_find_gone(const struct kmapx_snapshot *snap, uint64_t address,
					  struct kmapx_symbol *symbol);

#endif
