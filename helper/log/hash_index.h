/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the elements of a growing array by a 64-bit key, which several may share. */
#ifndef KMAPX_LOG_HASH_INDEX_H
#define KMAPX_LOG_HASH_INDEX_H

#include "alloc/alloc.h"

/* The position from which a search starts. */
#define KMAPX_HASH_START SIZE_MAX

struct kmapx_hash_link {
	uint64_t key;
	/* The position of the next element in the same chain, or KMAPX_HASH_START. */
	size_t next;
};

/* All zeros is an empty index. Its members are private to hash_index.c. */
struct kmapx_hash_index {
	/* One for each element. */
	KMAPX_ARRAY(struct kmapx_hash_link) links;
	/* The first position in each chain. There are a power of two of them. */
	size_t *heads;
	size_t nr_heads;
};

/* Gives @key to the array's next element: the first call is for position 0. */
void kmapx_hash_index_add(struct kmapx_hash_index *index, uint64_t key);
/* Moves *@position to another element that has @key. Returns false after the last. */
bool kmapx_hash_index_next(const struct kmapx_hash_index *index, uint64_t key, size_t *position);
/* Keeps the memory, for more keys. */
void kmapx_hash_index_empty(struct kmapx_hash_index *index);
/* Leaves @index empty. */
void kmapx_hash_index_deinit(struct kmapx_hash_index *index);

#endif
