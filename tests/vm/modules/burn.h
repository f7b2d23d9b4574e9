/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How the test modules burn time. */
#ifndef KXT_BURN_H
#define KXT_BURN_H

#include <linux/jiffies.h>
#include <linux/sched/signal.h>

/*
 * Repeats the expression @step for @ms, or until a signal comes. It counts the ticks that it sees,
 * and each gives a profiler a sample. So a guest that the host holds up still gets its samples.
 */
#define BURN_WITH(ms, step)                                   \
	do {                                                  \
		unsigned long ticks = msecs_to_jiffies(ms);   \
                                                              \
		while (ticks-- && !signal_pending(current)) { \
			unsigned long seen = jiffies;         \
                                                              \
			while (jiffies == seen)               \
				(step);                       \
		}                                             \
	} while (0)

#define BURN(ms) BURN_WITH(ms, ({ barrier(); }))

#endif
