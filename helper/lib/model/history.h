/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The loads and unloads that led up to a snapshot. */
#ifndef KMAPX_MODEL_HISTORY_H
#define KMAPX_MODEL_HISTORY_H

#include "model/snapshot.h"

#define KMAPX_SECOND_NS ((uint64_t)1000000000)
#define KMAPX_WALL_STEPS_MAX 64

struct kmapx_event {
	enum kmapx_event_type type;
	/* For a loss, no earlier than the last of the events that were lost. */
	struct kmapx_time time;
	/* 0 for a loss that is a gap: see kmapx_event_is_gap(). */
	uint64_t nr_lost;
	/*
	 * But for a loss: one module and its regions, with the code symbols
	 * that were about to be freed.
	 */
	struct kmapx_snapshot *snap;
};

/* From this time on CLOCK_MONOTONIC, the time of day was that much ahead of that clock. */
struct kmapx_wall_step {
	uint64_t from_ns, ahead_ns;
};

struct kmapx_history {
	struct kmapx_time since, until;
	KMAPX_ARRAY(struct kmapx_event) events;
	/* Oldest first. Setting the clock or a suspend makes another. */
	KMAPX_ARRAY(struct kmapx_wall_step) wall;
	/* No event has a region outside these. Both are 0 until one has any. */
	uint64_t lowest, highest;
};

/* Takes @event's snapshot over, unless it returns -ENOMEM. */
int kmapx_history_add(struct kmapx_history *history, struct kmapx_event event);
void kmapx_history_clear(struct kmapx_history *history);
void kmapx_history_destroy(struct kmapx_history *history);

/* Turns a time of day into one on CLOCK_MONOTONIC. Returns false if @history doesn't tell how. */
bool kmapx_history_read_wall(const struct kmapx_history *history, uint64_t *ns);
/* How many events had happened by then. @clock is not the time of day. */
size_t kmapx_history_count(const struct kmapx_history *history, enum kmapx_clock clock,
			   uint64_t ns);
/* The last of the first @count events that freed memory at @address, or NULL. */
const struct kmapx_event *kmapx_history_find_freed(const struct kmapx_history *history,
						   size_t count, uint64_t address);

static inline uint64_t kmapx_time_on(struct kmapx_time time, enum kmapx_clock clock)
{
	return clock == KMAPX_CLOCK_LOG ? time.local_ns : time.mono_ns;
}

static inline const struct kmapx_owner *kmapx_event_module(const struct kmapx_event *event)
{
	return event->snap->modules.at[0];
}

/* Whether that kind of region is freed right after the event. */
static inline bool kmapx_event_frees(const struct kmapx_event *event, unsigned int kind)
{
	return event->type == KMAPX_EVENT_UNLOAD ||
	       (event->type == KMAPX_EVENT_LIVE && kind == KMAPX_INIT_TEXT);
}

/*
 * kmapx itself was unloaded for a while, which ends here. The modules that went meanwhile have
 * unloads just before, with the last time when they were seen. Those that came have loads after.
 */
static inline bool kmapx_event_is_gap(const struct kmapx_event *event)
{
	return event->type == KMAPX_EVENT_LOST && !event->nr_lost;
}

/* Whether it is one of those unloads. Only they have a module that is not yet "unloading". */
static inline bool kmapx_event_is_in_gap(const struct kmapx_event *event)
{
	return event->type == KMAPX_EVENT_UNLOAD &&
	       kmapx_event_module(event)->state != KMAPX_UNLOADING;
}

#endif
