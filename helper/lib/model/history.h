/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The raw events that led up to a snapshot, in the order of the kmapx module's log. They are for
 * printing and saving, and for following the log as it grows. To ask what was where and when, use
 * the table of loads that is made from them: see model/loads.h.
 */
#ifndef KMAPX_MODEL_HISTORY_H
#define KMAPX_MODEL_HISTORY_H

#include "model/snapshot.h"

#define KMAPX_SECOND_NS ((uint64_t)1000000000)
#define KMAPX_WALL_STEPS_MAX 64
/* No lead of sched_clock() is further from 0 than this, which is 73 years. */
#define KMAPX_SCHED_LEAD_MAX_NS ((int64_t)1 << 61)

struct kmapx_event {
	enum kmapx_event_type type;
	/* For a loss, no earlier than the last of the events that were lost. */
	struct kmapx_time time;
	/* 0 for a loss that is a gap: see kmapx_event_is_gap(). */
	uint64_t nr_lost;
	/*
	 * The module's row and regions, and the code symbols that were about to be freed. NULL for
	 * a loss.
	 */
	struct kmapx_snapshot *snap;
};

/* From @from_ns on CLOCK_MONOTONIC, the time of day was @ahead_ns ahead of that clock. */
struct kmapx_wall_step {
	uint64_t from_ns, ahead_ns;
};

/* Which clock one of ftrace's buffers stamps its lines with. */
enum kmapx_trace_clock {
	/* "local": raw sched_clock(). */
	KMAPX_TRACE_ON_SCHED = 1 << 0,
	/* "global" and "perf": local_clock(), which is printk's too. */
	KMAPX_TRACE_ON_LOG = 1 << 1,
	/* "mono": CLOCK_MONOTONIC. */
	KMAPX_TRACE_ON_MONOTONIC = 1 << 2,
	KMAPX_TRACE_ON_OTHER = 1 << 3,
};

/* What it takes to place a line of ftrace's in a history. All zeros if nothing is known. */
struct kmapx_trace_clocks {
	/*
	 * How far sched_clock() was ahead of local_clock(): the least and the greatest that were
	 * seen. The lead is constant on a stable clock, and drifts on an unstable one.
	 */
	bool has_sched_lead;
	int64_t min_sched_lead_ns, max_sched_lead_ns;
	/* The enum kmapx_trace_clock bits that any buffer had whenever the history was read. */
	unsigned int in_use;
};

struct kmapx_history {
	/* When the log began, and when it was read. */
	struct kmapx_time since, until;
	KMAPX_ARRAY(struct kmapx_event) events;
	/* Oldest first. Setting the clock or a suspend makes another step. */
	KMAPX_ARRAY(struct kmapx_wall_step) wall;
	struct kmapx_trace_clocks trace;
};

/* Returns an empty history, or NULL without memory. */
struct kmapx_history *kmapx_history_create(void);
/* NULL is ignored. */
void kmapx_history_destroy(struct kmapx_history *history);
/* Appends @event, with a reference of its own to the event's snapshot. Returns 0 or -ENOMEM. */
int kmapx_history_add(struct kmapx_history *history, struct kmapx_event event);
/* Drops the events, and keeps the times. */
void kmapx_history_clear(struct kmapx_history *history);

/* Turns a time of day into one on CLOCK_MONOTONIC. Returns false if @history doesn't tell how. */
bool kmapx_history_read_wall(const struct kmapx_history *history, uint64_t *ns);
/* Whether two readings of how far the time of day is ahead differ by more than a delay. */
bool kmapx_wall_has_stepped(uint64_t ahead_ns, uint64_t later_ahead_ns);

/* Returns the bit for the clock that tracefs calls @name. */
enum kmapx_trace_clock kmapx_trace_clock_named(const char *name);
/* Returns a name that gives @clock, which is one bit. */
const char *kmapx_trace_clock_name(enum kmapx_trace_clock clock);
/* Widens @trace to take in what was @seen at another time. */
void kmapx_trace_clocks_merge(struct kmapx_trace_clocks *trace,
			      const struct kmapx_trace_clocks *seen);
/* Whether @trace takes in what was @seen, but for an error of reading. */
bool kmapx_trace_clocks_cover(const struct kmapx_trace_clocks *trace,
			      const struct kmapx_trace_clocks *seen);

/* @clock is not the time of day. */
static inline uint64_t kmapx_time_on(struct kmapx_time time, enum kmapx_clock clock)
{
	return clock == KMAPX_CLOCK_LOG ? time.local_ns : time.mono_ns;
}

static inline const struct kmapx_owner *kmapx_event_module(const struct kmapx_event *event)
{
	return event->snap->modules.at[0];
}

/* Whether the module's region of that @kind is freed right after @event. */
static inline bool kmapx_event_frees(const struct kmapx_event *event, unsigned int kind)
{
	return event->type == KMAPX_EVENT_UNLOAD ||
	       (event->type == KMAPX_EVENT_LIVE && kind == KMAPX_INIT_TEXT);
}

/*
 * Whether @event ends a gap: a time in which kmapx itself was not loaded. The modules that went
 * meanwhile have unloads just before it, with the last time when they were seen. The modules that
 * came have loads just after it. The kmapx module logs no such events: kmapx_history_join() infers
 * them.
 */
static inline bool kmapx_event_is_gap(const struct kmapx_event *event)
{
	return event->type == KMAPX_EVENT_LOST && !event->nr_lost;
}

/* Whether @event is an unload within a gap. Only such a module is not yet "unloading". */
static inline bool kmapx_event_is_in_gap(const struct kmapx_event *event)
{
	return event->type == KMAPX_EVENT_UNLOAD &&
	       kmapx_event_module(event)->state != KMAPX_UNLOADING;
}

#endif
