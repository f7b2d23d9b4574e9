/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Growable arrays. All zeros is an empty one. */
#ifndef KMAPX_VEC_H
#define KMAPX_VEC_H

#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/types.h>

/* Running out of memory fails one open(); it is no reason to kill a process or fill the log. */
#define KMAPX_GFP (GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* To kvfree(). */
void *kmapx_alloc(size_t size);

/*
 * A @fixed array never allocates, so it can be filled where reclaim must not be
 * waited for. It refuses what doesn't fit, and notes the room that was @wanted.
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

/* Makes room for @more elements. May sleep and return -ENOMEM, or if fixed, -EAGAIN. */
#define kmapx_vec_reserve(vec, more)                                                               \
	((vec)->room - (vec)->count >= (more) ? 0 :                                                \
	 (vec)->fixed			      ? ((vec)->wanted = (vec)->count + (more), -EAGAIN) : \
						__kmapx_vec_grow_by(vec, more))

#define kmapx_vec_push(vec, value) \
	(kmapx_vec_reserve(vec, 1) ?: ((vec)->at[(vec)->count] = (value), (vec)->count += 1, 0))

/* Empties and fixes it, with room for @least elements and for what it last refused. */
#define kmapx_vec_fix(vec, least)                                                           \
	({                                                                                  \
		(vec)->count = 0;                                                           \
		(vec)->fixed = true;                                                        \
		(vec)->wanted = max_t(size_t, (vec)->wanted, least);                        \
		(vec)->room >= (vec)->wanted ? 0 : __kmapx_vec_grow_by(vec, (vec)->wanted); \
	})

#define kmapx_vec_for_each(pos, vec) \
	for ((pos) = (vec)->at; (pos) < (vec)->at + (vec)->count; (pos)++)

#define kmapx_vec_free(vec)                     \
	do {                                    \
		kvfree((vec)->at);              \
		memset(vec, 0, sizeof(*(vec))); \
	} while (0)

#endif
