// SPDX-License-Identifier: GPL-2.0-or-later
#include "history.h"

const char *const kmapx_event_names[KMAPX_NR_EVENT_TYPES] = { "load", "live", "unload", "lost" };

void kmapx_history_clear(struct kmapx_history *history)
{
	for (size_t i = 0; i < history->events.count; i++)
		kmapx_map_destroy(history->events.at[i].map);
	history->events.count = 0;
}

void kmapx_history_destroy(struct kmapx_history *history)
{
	if (!history)
		return;
	kmapx_history_clear(history);
	free(history->events.at);
	free(history);
}
