/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When each part of memory was last given up. All zeros is a record of nothing. */
#ifndef KMAPX_PERF_VACATED_H
#define KMAPX_PERF_VACATED_H

#include "model/snapshot.h"

struct kmapx_vacated {
	/* Of ranges that don't overlap. */
	void *tree;
};

/*
 * Notes that @region was given up at @time, which must not be before an earlier call's. Sets
 * @before to the last earlier time that any of it was, or 0. Returns 0 or -ENOMEM.
 */
int kmapx_vacated_add(struct kmapx_vacated *vacated, const struct kmapx_region *region,
		      uint64_t time, uint64_t *before);
void kmapx_vacated_deinit(struct kmapx_vacated *vacated);

#endif
