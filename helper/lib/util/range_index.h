/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds the ranges that overlap a point or another range, among many that may overlap each other.
 * It is a segment tree. Each node covers a stretch between two of the ranges' edges, and lists the
 * ranges that cover all of that stretch but not all of its parent's.
 */
#ifndef KMAPX_UTIL_RANGE_INDEX_H
#define KMAPX_UTIL_RANGE_INDEX_H

#include "util/array.h"

/* Both ends belong to the range. One whose @first is above its @last is empty. */
struct kmapx_range {
	uint64_t first, last;
};

#define KMAPX_EMPTY_RANGE ((struct kmapx_range){ .first = 1, .last = 0 })

/* All zeros is an empty index. Its members are private to range_index.c. */
struct kmapx_range_index {
	/* Ascending. Leaf N runs from edge N up to the next. */
	KMAPX_ARRAY(uint64_t) edges;
	/* A power of two. Node 1 is the root, and node N has the children 2N and 2N + 1. */
	size_t nr_leaves;
	/* Node N's list runs from numbers[starts[N]] up to numbers[starts[N + 1]]. */
	size_t *starts;
	uint32_t *numbers;
};

/* A range's number is its index in @ranges. Returns 0 or -ENOMEM; needs _deinit() either way. */
int kmapx_range_index_init(struct kmapx_range_index *index, const struct kmapx_range *ranges,
			   size_t count);
void kmapx_range_index_deinit(struct kmapx_range_index *index);

/*
 * A search gives its results in runs of ascending numbers, so that a caller who has numbered the
 * ranges in some order can bisect each run. A search for one point has O(log N) runs, and gives no
 * number twice.
 */
struct kmapx_range_search {
	/* The current run, which is never empty. */
	const uint32_t *at;
	size_t count;

	/* Private to range_index.c. */
	const struct kmapx_range_index *index;
	size_t first_node, last_node, next_node;
};

struct kmapx_range_search kmapx_range_search_start(const struct kmapx_range_index *index,
						   uint64_t first, uint64_t last);
/* Moves to the next run. Returns false after the last. */
bool kmapx_range_search_next(struct kmapx_range_search *search);

#endif
