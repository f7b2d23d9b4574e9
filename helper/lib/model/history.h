/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The loads and unloads that led up to a snapshot. */
#ifndef KMAPX_MODEL_HISTORY_H
#define KMAPX_MODEL_HISTORY_H

#include "model/snapshot.h"

struct kmapx_event {
	enum kmapx_event_type type;
	/* For a loss, no earlier than the last of the events that were lost. */
	struct kmapx_time time;
	uint64_t nr_lost;
	/*
	 * But for a loss: one module and its regions, with the code symbols
	 * that were about to be freed.
	 */
	struct kmapx_snapshot *snap;
};

struct kmapx_history {
	struct kmapx_time since, until;
	KMAPX_ARRAY(struct kmapx_event) events;
};

void kmapx_history_clear(struct kmapx_history *history);
void kmapx_history_destroy(struct kmapx_history *history);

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

#endif
