// SPDX-License-Identifier: LGPL-2.1-or-later
/* Adds to a history, and searches it by time and by address. */
#include "model/history.h"

int kmapx_history_add(struct kmapx_history *history, struct kmapx_event event)
{
	for (size_t i = 0; event.snap && i < event.snap->regions.count; i++) {
		const struct kmapx_region *region = &event.snap->regions.at[i];

		if (!kmapx_region_is_placed(region))
			continue;
		if (!history->highest || region->start < history->lowest)
			history->lowest = region->start;
		if (region->start + region->size - 1 > history->highest)
			history->highest = region->start + region->size - 1;
	}
	return kmapx_array_push(&history->events, event);
}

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
	free(history->wall.at);
	free(history);
}

/* A time that the clock jumped over, as in a suspend, counts as that of the jump. */
bool kmapx_history_read_wall(const struct kmapx_history *history, uint64_t *ns)
{
	uint64_t latest = UINT64_MAX;

	for (size_t i = history->wall.count; i-- > 0;) {
		const struct kmapx_wall_step *step = &history->wall.at[i];

		if (*ns >= step->ahead_ns && *ns - step->ahead_ns >= step->from_ns) {
			*ns = *ns - step->ahead_ns < latest ? *ns - step->ahead_ns : latest;
			return true;
		}
		latest = step->from_ns;
	}
	return false;
}

size_t kmapx_history_count(const struct kmapx_history *history, enum kmapx_clock clock, uint64_t ns)
{
	size_t count;

	kmapx_array_bisect(count, &history->events,
			   kmapx_time_on(history->events.at[count].time, clock) <= ns);
	return count;
}

const struct kmapx_event *kmapx_history_find_freed(const struct kmapx_history *history,
						   size_t count, uint64_t address)
{
	if (address < history->lowest || address > history->highest)
		return NULL;
	for (count = count < history->events.count ? count : history->events.count; count--;) {
		const struct kmapx_event *event = &history->events.at[count];
		const struct kmapx_region *region =
			event->snap ? kmapx_region_find(event->snap, address) : NULL;

		if (region && kmapx_event_frees(event, region->kind))
			return event;
	}
	return NULL;
}
