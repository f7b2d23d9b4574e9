/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One history for a whole boot, though the module keeps only so much and may be reloaded. */
#ifndef KMAPX_CRASH_CONTINUE_H
#define KMAPX_CRASH_CONTINUE_H

#include "model/history.h"

/* The most rows that such a history keeps. Older events count as lost. */
#define KMAPX_HISTORY_ROWS_MAX 150000

/* What the keeper has seen after a history's end, and the module's events don't tell. */
struct kmapx_interlude {
	/* A time on CLOCK_MONOTONIC until which no module came or went, or 0. */
	uint64_t quiet_ns;
	/* Oldest first. */
	struct kmapx_wall_step steps[KMAPX_WALL_STEPS_MAX];
	size_t nr_steps;
};

/* Whether two readings of how far the time of day is ahead differ by more than a delay. */
bool kmapx_wall_has_stepped(uint64_t ahead_ns, uint64_t later_ahead_ns);

/*
 * Puts the history of @earlier before that of @snap, if they are of one boot. No one else may be
 * using either, and @earlier is of no more use afterwards.
 */
int kmapx_history_continue(struct kmapx_snapshot *snap, struct kmapx_snapshot *earlier,
			   const struct kmapx_interlude *interlude, struct kmapx_error *error);

#endif
