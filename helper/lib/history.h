/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The loads and unloads that led up to a map. */
#ifndef KMAPX_HISTORY_H
#define KMAPX_HISTORY_H

#include "map.h"

enum kmapx_event_type {
	KMAPX_EVENT_LOAD,
	KMAPX_EVENT_LIVE,
	KMAPX_EVENT_UNLOAD,
	KMAPX_EVENT_LOST,
	KMAPX_NR_EVENT_TYPES,
};

struct kmapx_event {
	enum kmapx_event_type type;
	/* For a loss, no earlier than the last of the events that were lost. */
	struct kmapx_time time;
	uint64_t nr_lost;
	/*
	 * But for a loss: one module and its regions, with the code symbols
	 * that were about to be freed.
	 */
	struct kmapx_map *map;
};

struct kmapx_history {
	struct kmapx_time since, until;
	KMAPX_ARRAY(struct kmapx_event) events;
};

extern const char *const kmapx_event_names[KMAPX_NR_EVENT_TYPES];

void kmapx_history_clear(struct kmapx_history *history);
void kmapx_history_destroy(struct kmapx_history *history);

static inline const struct kmapx_owner *kmapx_event_module(const struct kmapx_event *event)
{
	return event->map->modules.at[0];
}

/* Whether that kind of region is freed right after the event. */
static inline bool kmapx_event_frees(const struct kmapx_event *event, unsigned int kind)
{
	return event->type == KMAPX_EVENT_UNLOAD ||
	       (event->type == KMAPX_EVENT_LIVE && kind == KMAPX_INIT_TEXT);
}

#endif
