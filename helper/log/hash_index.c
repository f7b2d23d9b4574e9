// SPDX-License-Identifier: GPL-2.0-or-later
/* A chained hash table of positions in an array, which doubles as the array grows. */
#include "log/hash_index.h"
#include "util/bytes.h"

static size_t *head_for(const struct kmapx_hash_index *index, uint64_t key)
{
	uint64_t hash = kmapx_hash(0, &key, sizeof(key)) >> 32;

	return &index->heads[hash & (index->nr_heads - 1)];
}

static void add_to_chain(struct kmapx_hash_index *index, size_t position)
{
	struct kmapx_hash_link *link = &index->links.at[position];
	size_t *head = head_for(index, link->key);

	link->next = *head;
	*head = position;
}

static void grow(struct kmapx_hash_index *index)
{
	free(index->heads);
	index->nr_heads = index->nr_heads ? 2 * index->nr_heads : 8;
	index->heads = xcalloc(index->nr_heads, sizeof(*index->heads));
	for (size_t i = 0; i < index->nr_heads; i++)
		index->heads[i] = KMAPX_HASH_START;
	for (size_t i = 0; i < index->links.count; i++)
		add_to_chain(index, i);
}

void kmapx_hash_index_add(struct kmapx_hash_index *index, uint64_t key)
{
	const struct kmapx_hash_link link = { .key = key };

	if (index->links.count == index->nr_heads)
		grow(index);
	xarray_push(&index->links, link);
	add_to_chain(index, index->links.count - 1);
}

bool kmapx_hash_index_next(const struct kmapx_hash_index *index, uint64_t key, size_t *position)
{
	const struct kmapx_hash_link *links = index->links.at;
	size_t next;

	if (!index->links.count)
		return false;
	next = *position == KMAPX_HASH_START ? *head_for(index, key) : links[*position].next;
	while (next != KMAPX_HASH_START && links[next].key != key)
		next = links[next].next;
	*position = next;
	return next != KMAPX_HASH_START;
}

void kmapx_hash_index_empty(struct kmapx_hash_index *index)
{
	for (size_t i = 0; i < index->links.count; i++)
		*head_for(index, index->links.at[i].key) = KMAPX_HASH_START;
	index->links.count = 0;
}

void kmapx_hash_index_deinit(struct kmapx_hash_index *index)
{
	free(index->links.at);
	free(index->heads);
	*index = (struct kmapx_hash_index){ 0 };
}
