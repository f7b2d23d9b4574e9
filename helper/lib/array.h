/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Growable arrays. All zeros is an empty one; free() its ->at when done. */
#ifndef KMAPX_ARRAY_H
#define KMAPX_ARRAY_H

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define KMAPX_ARRAY(type)           \
	struct {                    \
		type *at;           \
		size_t count, room; \
	}

int kmapx_array_grow(void *at, size_t *room, size_t wanted, size_t size);

/* Both return 0 or -ENOMEM. */
#define kmapx_array_reserve(array, more)                                                         \
	((array)->at && (array)->room - (array)->count >= (more) ?                               \
		 0 :                                                                             \
		 kmapx_array_grow((void *)&(array)->at, &(array)->room, (array)->count + (more), \
				  sizeof(*(array)->at)))

#define kmapx_array_push(array, value)   \
	(kmapx_array_reserve(array, 1) ? \
		 -ENOMEM :               \
		 ((array)->at[(array)->count] = (value), (array)->count += 1, 0))

#define kmapx_array_for_each(pos, array) \
	for ((pos) = (array)->at; (pos) && (pos) < (array)->at + (array)->count; (pos)++)

#define kmapx_array_sort(array, compare)                                                          \
	((array)->count > 1 ? qsort((array)->at, (array)->count, sizeof(*(array)->at), compare) : \
			      (void)0)

#define KMAPX_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
