/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts the files of a timeline into the cache, with all the code and source lines that can be had.
 */
#ifndef KMAPX_PERF_SUPPLY_H
#define KMAPX_PERF_SUPPLY_H

#include "perf/cache.h"
#include "perf/capture.h"
#include "perf/timeline.h"
#include "sizes/sizes.h"

struct kmapx_supply {
	const char *cache;
	/* perf doesn't look in that cache, and finds the files by the paths in the timeline. */
	bool is_own_cache;
	/* It must have been marked. */
	const struct kmapx_timeline *timeline;
	const struct kmapx_debug_search *search;
	const struct kmapx_captures *captures;
	/* NULL if there is no copy of it. */
	const uint8_t *core_code;
};

/* Whether a copy of the core's code would be used. */
bool kmapx_supply_lacks_core_code(const struct kmapx_supply *supply);
int kmapx_supply_fill(const struct kmapx_supply *supply, struct kmapx_error *error);

#endif
