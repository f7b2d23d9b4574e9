/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One history for a whole boot, though the module keeps only so much and may be reloaded. */
#ifndef KMAPX_CRASH_JOIN_H
#define KMAPX_CRASH_JOIN_H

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

/*
 * Stores in *@joined a snapshot like @later, whose history has that of @earlier before it. If the
 * two are not of one boot, that is a reference to @later itself.
 */
int kmapx_history_join(const struct kmapx_snapshot *earlier, struct kmapx_snapshot *later,
		       const struct kmapx_interlude *interlude, struct kmapx_snapshot **joined,
		       struct kmapx_error *error);

#endif
