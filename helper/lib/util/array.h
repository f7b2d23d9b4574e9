/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Growable arrays. All zeros is an empty one; free() its ->at when done. */
#ifndef KMAPX_UTIL_ARRAY_H
#define KMAPX_UTIL_ARRAY_H

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>

#include "common/portable.h"

#define KMAPX_ARRAY(type)           \
	struct {                    \
		type *at;           \
		size_t count, room; \
	}

/* For kmapx_array_reserve(). @at points to ->at, and @size is an element's size. */
int kmapx_array_grow(void *at, size_t *room, size_t wanted, size_t size);

/* Makes room for @more elements after the last. Gives 0 or -ENOMEM. */
#define kmapx_array_reserve(array, more)                                                         \
	((array)->at && (array)->room - (array)->count >= (more) ?                               \
		 0 :                                                                             \
		 kmapx_array_grow((void *)&(array)->at, &(array)->room, (array)->count + (more), \
				  sizeof(*(array)->at)))

/* Appends @value. Gives 0 or -ENOMEM. */
#define kmapx_array_push(array, value)   \
	(kmapx_array_reserve(array, 1) ? \
		 -ENOMEM :               \
		 ((array)->at[(array)->count] = (value), (array)->count += 1, 0))

#define kmapx_array_for_each(pos, array) \
	for ((pos) = (array)->at; (pos) && (pos) < (array)->at + (array)->count; (pos)++)

/* An empty array may have no memory, and qsort() must not be given NULL. */
#define kmapx_array_sort(array, compare)                                                          \
	((array)->count > 1 ? qsort((array)->at, (array)->count, sizeof(*(array)->at), compare) : \
			      (void)0)

/*
 * Binary search. @is_before is a condition on the element at @index, and holds for the array's
 * first elements only. Sets @index to the first element for which it doesn't, or to ->count.
 */
#define kmapx_array_bisect(index, array, is_before)          \
	do {                                                 \
		size_t low_ = 0;                             \
		size_t high_ = (array)->count;               \
                                                             \
		while (low_ < high_) {                       \
			(index) = low_ + (high_ - low_) / 2; \
			if (is_before)                       \
				low_ = (index) + 1;          \
			else                                 \
				high_ = (index);             \
		}                                            \
		(index) = low_;                              \
	} while (0)

/* The smaller or larger of two values. Unlike MIN() and MAX(), these evaluate each only once. */
#define kmapx_min(a, b) KMAPX_PICK(a, <, b, __COUNTER__)
#define kmapx_max(a, b) KMAPX_PICK(a, >, b, __COUNTER__)

/* @id keeps the variables of nested uses apart. The extra step expands it before it is pasted. */
#define KMAPX_PICK(a, op, b, id) KMAPX_PICK_WITH_ID(a, op, b, id)
#define KMAPX_PICK_WITH_ID(a, op, b, id)                          \
	({                                                        \
		__auto_type left_##id = (a);                      \
		__auto_type right_##id = (b);                     \
                                                                  \
		left_##id op right_##id ? left_##id : right_##id; \
	})

#endif
