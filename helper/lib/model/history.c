// SPDX-License-Identifier: LGPL-2.1-or-later
/* Holds a history's raw events, and relates the time of day and ftrace's clocks to it. */
#include "model/history.h"

/* Less than this between two readings of the time of day is delay, and no step of the clock. */
#define WALL_STEP_MIN_NS (KMAPX_SECOND_NS / 2)
/* Less than this between two readings of sched_clock()'s lead is delay, and no drift. */
#define LEAD_DRIFT_MIN_NS 1000000

static const struct {
	const char *name;
	enum kmapx_trace_clock clock;
} trace_clocks[] = {
	{ "local", KMAPX_TRACE_ON_SCHED },
	{ "global", KMAPX_TRACE_ON_LOG },
	{ "perf", KMAPX_TRACE_ON_LOG },
	{ "mono", KMAPX_TRACE_ON_MONOTONIC },
};

struct kmapx_history *kmapx_history_create(void)
{
	return calloc(1, sizeof(struct kmapx_history));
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

int kmapx_history_add(struct kmapx_history *history, struct kmapx_event event)
{
	if (kmapx_array_push(&history->events, event))
		return -ENOMEM;
	if (event.snap)
		kmapx_snapshot_ref(event.snap);
	return 0;
}

void kmapx_history_clear(struct kmapx_history *history)
{
	for (size_t i = 0; i < history->events.count; i++)
		kmapx_snapshot_unref(history->events.at[i].snap);
	history->events.count = 0;
}

/* A time that the clock jumped over, as in a suspend, counts as that of the jump. */
bool kmapx_history_read_wall(const struct kmapx_history *history, uint64_t *ns)
{
	uint64_t next_step_ns = UINT64_MAX;

	for (size_t i = history->wall.count; i-- > 0;) {
		const struct kmapx_wall_step *step = &history->wall.at[i];

		if (*ns >= step->ahead_ns && *ns - step->ahead_ns >= step->from_ns) {
			*ns = kmapx_min(*ns - step->ahead_ns, next_step_ns);
			return true;
		}
		next_step_ns = step->from_ns;
	}
	return false;
}

bool kmapx_wall_has_stepped(uint64_t ahead_ns, uint64_t later_ahead_ns)
{
	uint64_t change_ns = kmapx_max(ahead_ns, later_ahead_ns) -
			     kmapx_min(ahead_ns, later_ahead_ns);

	return change_ns >= WALL_STEP_MIN_NS;
}

enum kmapx_trace_clock kmapx_trace_clock_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(trace_clocks); i++)
		if (strcmp(name, trace_clocks[i].name) == 0)
			return trace_clocks[i].clock;
	return KMAPX_TRACE_ON_OTHER;
}

const char *kmapx_trace_clock_name(enum kmapx_trace_clock clock)
{
	for (size_t i = 0; i < ARRAY_SIZE(trace_clocks); i++)
		if (clock == trace_clocks[i].clock)
			return trace_clocks[i].name;
	return "other";
}

void kmapx_trace_clocks_merge(struct kmapx_trace_clocks *trace,
			      const struct kmapx_trace_clocks *seen)
{
	trace->in_use |= seen->in_use;
	if (!seen->has_sched_lead)
		return;
	if (!trace->has_sched_lead || seen->min_sched_lead_ns < trace->min_sched_lead_ns)
		trace->min_sched_lead_ns = seen->min_sched_lead_ns;
	if (!trace->has_sched_lead || seen->max_sched_lead_ns > trace->max_sched_lead_ns)
		trace->max_sched_lead_ns = seen->max_sched_lead_ns;
	trace->has_sched_lead = true;
}

bool kmapx_trace_clocks_cover(const struct kmapx_trace_clocks *trace,
			      const struct kmapx_trace_clocks *seen)
{
	if (seen->in_use & ~trace->in_use)
		return false;
	if (!seen->has_sched_lead)
		return true;
	return trace->has_sched_lead &&
	       seen->min_sched_lead_ns > trace->min_sched_lead_ns - LEAD_DRIFT_MIN_NS &&
	       seen->max_sched_lead_ns < trace->max_sched_lead_ns + LEAD_DRIFT_MIN_NS;
}
