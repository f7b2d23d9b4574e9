/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The module's allocation flags, and growable arrays. */
#ifndef KMAPX_VEC_H
#define KMAPX_VEC_H

#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/types.h>

/* Running out of memory fails one open(); it is no reason to kill a process or fill the log. */
#define KMAPX_GFP (GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* Allocates any size with KMAPX_GFP. Free the result with kvfree(). */
void *kmapx_alloc(size_t size);

/*
 * A growable array. All zeros is an empty one.
 *
 * A @fixed array never allocates, so it can be filled where reclaim must not be waited for. It
 * refuses what doesn't fit, and notes the room that was @wanted.
 */
#define KMAPX_VEC(type)                     \
	struct {                            \
		type *at;                   \
		size_t count, room, wanted; \
		bool fixed;                 \
	}

int __kmapx_vec_grow(void **at, size_t count, size_t *room, size_t more, size_t size);

#define __kmapx_vec_grow_by(vec, more)                                            \
	__kmapx_vec_grow((void **)&(vec)->at, (vec)->count, &(vec)->room, (more), \
			 sizeof(*(vec)->at))

/* Makes room for @more elements. May sleep and return -ENOMEM; a fixed array returns -EAGAIN. */
#define kmapx_vec_reserve(vec, more)                                      \
	({                                                                \
		size_t __more = (more);                                   \
		bool __is_full = (vec)->room - (vec)->count < __more;     \
		int __reserve_err = 0;                                    \
		if (__is_full && (vec)->fixed) {                          \
			(vec)->wanted = (vec)->count + __more;            \
			__reserve_err = -EAGAIN;                          \
		} else if (__is_full) {                                   \
			__reserve_err = __kmapx_vec_grow_by(vec, __more); \
		}                                                         \
		__reserve_err;                                            \
	})

/* Appends @value. Fails as kmapx_vec_reserve() does. */
#define kmapx_vec_push(vec, value)                          \
	({                                                  \
		int __push_err = kmapx_vec_reserve(vec, 1); \
		if (!__push_err) {                          \
			(vec)->at[(vec)->count] = (value);  \
			(vec)->count++;                     \
		}                                           \
		__push_err;                                 \
	})

/*
 * Empties the array and makes it fixed, with room for @least elements and for what it last refused.
 * May sleep and return -ENOMEM.
 */
#define kmapx_vec_prealloc(vec, least)                                            \
	({                                                                        \
		int __prealloc_err = 0;                                           \
		(vec)->count = 0;                                                 \
		(vec)->fixed = true;                                              \
		(vec)->wanted = max_t(size_t, (vec)->wanted, least);              \
		if ((vec)->room < (vec)->wanted)                                  \
			__prealloc_err = __kmapx_vec_grow_by(vec, (vec)->wanted); \
		__prealloc_err;                                                   \
	})

#define kmapx_vec_for_each(pos, vec) \
	for ((pos) = (vec)->at; (pos) < (vec)->at + (vec)->count; (pos)++)

#define kmapx_vec_free(vec)                     \
	do {                                    \
		kvfree((vec)->at);              \
		memset(vec, 0, sizeof(*(vec))); \
	} while (0)

#endif
