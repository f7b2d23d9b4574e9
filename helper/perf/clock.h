/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether perf's default clock, the scheduler's, tells the same time on every CPU. */
#ifndef KMAPX_PERF_CLOCK_H
#define KMAPX_PERF_CLOCK_H

#include "model/snapshot.h"

/* @kernel must be the running one. Returns false if perf's events can't be opened. */
bool kmapx_perf_clock_may_be_unstable(const struct kmapx_kernel *kernel);

#endif
