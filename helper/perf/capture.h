/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Copies of modules' code, taken while they are loaded. Nothing keeps a module
 * there during the copy, so one counts only once the events have shown that
 * its module stayed.
 */
#ifndef KMAPX_PERF_CAPTURE_H
#define KMAPX_PERF_CAPTURE_H

#include "model/history.h"
#include "target/target.h"

struct kmapx_capture {
	struct kmapx_build_id build_id;
	uint64_t load_id, size;
	uint8_t kind;
	bool confirmed;
	uint8_t *bytes;
};

struct kmapx_captures {
	/* NULL if no code is to be taken. */
	const struct kmapx_target *target;
	KMAPX_ARRAY(struct kmapx_capture) list;
	uint64_t total;
};

/* Takes what it can of each module in @snap, once for each build. */
void kmapx_captures_take(struct kmapx_captures *captures, const struct kmapx_snapshot *snap);
/*
 * @history must have been read since the last take. Events before @first are
 * older than the take's snapshot.
 */
void kmapx_captures_confirm(struct kmapx_captures *captures, const struct kmapx_history *history,
			    size_t first);
/* It may be from another load of the same build. */
const struct kmapx_capture *kmapx_captures_find(const struct kmapx_captures *captures,
						const struct kmapx_region *region);
void kmapx_captures_deinit(struct kmapx_captures *captures);

#endif
