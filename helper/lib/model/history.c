// SPDX-License-Identifier: LGPL-2.1-or-later
/* Frees a history's events. */
#include "model/history.h"

void kmapx_history_clear(struct kmapx_history *history)
{
	for (size_t i = 0; i < history->events.count; i++)
		kmapx_snapshot_unref(history->events.at[i].snap);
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
