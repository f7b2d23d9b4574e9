/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies a recording, with its kernel records replaced. */
#ifndef KMAPX_PERF_REWRITE_H
#define KMAPX_PERF_REWRITE_H

#include "perf/timeline.h"

struct kmapx_rewrite {
	struct kmapx_recording *recording;
	/* NULL to keep the records as they are. */
	const struct kmapx_timeline *timeline;
	/* Leave out the unused end of each attr, which an older perf would refuse. */
	bool trim_attrs;
};

/* @fd must be an empty file that can seek. */
int kmapx_rewrite(const struct kmapx_rewrite *job, int fd, struct kmapx_error *error);

#endif
