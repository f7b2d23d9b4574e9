/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * With "--call-graph fp,defer", the user part of a call chain comes in a record of its own when
 * the task leaves the kernel, and perf names the whole sample only then. Code that has been freed
 * in between would have no name, or another's. So such a sample gets a copy of that record at once.
 */
#ifndef KMAPX_PERF_DEFERRED_H
#define KMAPX_PERF_DEFERRED_H

#include "perf/span_index.h"

struct kmapx_deferred {
	struct kmapx_recording *recording;
	struct kmapx_span_index index;
	/* Of the chains that come too late, by cookie. */
	void *tree;
};

/* It reads the recording, if that defers chains. Needs _deinit() even after a failure. */
int kmapx_deferred_init(struct kmapx_deferred *deferred, struct kmapx_recording *recording,
			const struct kmapx_timeline *timeline, struct kmapx_error *error);
void kmapx_deferred_deinit(struct kmapx_deferred *deferred);
/* Appends the copy that must follow @record, if any. */
void kmapx_deferred_put(struct kmapx_deferred *deferred, const struct kmapx_record *record,
			struct kmapx_trailer trailer, struct kmapx_bytes *to);

#endif
