/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a module's code refers to outside its region, so that "perf annotate" can name it. */
#ifndef KMAPX_PERF_CALLEES_H
#define KMAPX_PERF_CALLEES_H

#include "perf/exact.h"

/*
 * Fills @callees, in order of address, from @code, which was copied from @span. An address gets
 * its name from the spans in @index, or else from @snap.
 */
void kmapx_callees_find(struct kmapx_callees *callees, const uint8_t *code,
			const struct kmapx_span *span, struct kmapx_span_index *index,
			const struct kmapx_snapshot *snap);

#endif
