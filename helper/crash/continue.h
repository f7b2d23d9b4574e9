/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One history for a whole boot, though the module keeps only so much and may be reloaded. */
#ifndef KMAPX_CRASH_CONTINUE_H
#define KMAPX_CRASH_CONTINUE_H

#include "model/history.h"

/* The most rows that such a history keeps. Older events count as lost. */
#define KMAPX_HISTORY_ROWS_MAX 150000

/*
 * Puts the history of @earlier before that of @snap, if they are of one boot. No one else may be
 * using either, and @earlier is of no more use afterwards. Unless it is 0, @quiet_ns is a time on
 * CLOCK_MONOTONIC until which nothing happened after that history's end.
 */
int kmapx_history_continue(struct kmapx_snapshot *snap, struct kmapx_snapshot *earlier,
			   uint64_t quiet_ns, struct kmapx_error *error);

#endif
