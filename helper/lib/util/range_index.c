// SPDX-License-Identifier: LGPL-2.1-or-later
/* Builds a segment tree of ranges, and walks it from the leaves to the root. */
#include "util/range_index.h"

static int compare_edges(const void *left, const void *right)
{
	return KMAPX_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static int list_edges(struct kmapx_range_index *index, const struct kmapx_range *ranges,
		      size_t count)
{
	uint64_t *edges;
	size_t nr_edges = 0;

	if (kmapx_array_reserve(&index->edges, 2 * count))
		return -ENOMEM;
	edges = index->edges.at;
	for (size_t i = 0; i < count; i++) {
		edges[nr_edges++] = ranges[i].first;
		if (ranges[i].last < UINT64_MAX)
			edges[nr_edges++] = ranges[i].last + 1;
	}
	qsort(edges, nr_edges, sizeof(*edges), compare_edges);

	for (size_t i = 0; i < nr_edges; i++)
		if (!index->edges.count || edges[i] != edges[index->edges.count - 1])
			edges[index->edges.count++] = edges[i];
	return 0;
}

/* The leaf that holds @point, which must not be below the first edge. */
static size_t leaf_at(const struct kmapx_range_index *index, uint64_t point)
{
	size_t nr_below;

	kmapx_array_bisect(nr_below, &index->edges, index->edges.at[nr_below] <= point);
	return index->nr_leaves + nr_below - 1;
}

/* The first pass, which has no numbers yet, only counts. The second fills each list backwards. */
static void add_to_node(struct kmapx_range_index *index, size_t node, uint32_t number)
{
	if (index->numbers)
		index->numbers[--index->starts[node]] = number;
	else
		index->starts[node]++;
}

static void add_ranges(struct kmapx_range_index *index, const struct kmapx_range *ranges,
		       size_t count)
{
	for (uint32_t number = (uint32_t)count; number-- > 0;) {
		size_t node, end;

		if (ranges[number].first > ranges[number].last)
			continue;
		node = leaf_at(index, ranges[number].first);
		end = leaf_at(index, ranges[number].last) + 1;
		/* A node at either end is taken if its sibling lies outside the range. */
		for (; node < end; node /= 2, end /= 2) {
			if (node % 2)
				add_to_node(index, node++, number);
			if (end % 2)
				add_to_node(index, --end, number);
		}
	}
}

int kmapx_range_index_init(struct kmapx_range_index *index, const struct kmapx_range *ranges,
			   size_t count)
{
	size_t nr_nodes;

	*index = (struct kmapx_range_index){ .nr_leaves = 1 };
	if (!count)
		return 0;
	if (count > UINT32_MAX || list_edges(index, ranges, count))
		return -ENOMEM;
	while (index->nr_leaves < index->edges.count)
		index->nr_leaves *= 2;
	nr_nodes = 2 * index->nr_leaves;
	index->starts = calloc(nr_nodes + 1, sizeof(*index->starts));
	if (!index->starts)
		return -ENOMEM;

	add_ranges(index, ranges, count);
	for (size_t node = 1; node <= nr_nodes; node++)
		index->starts[node] += index->starts[node - 1];
	index->numbers = calloc(index->starts[nr_nodes] + 1, sizeof(*index->numbers));
	if (!index->numbers)
		return -ENOMEM;
	add_ranges(index, ranges, count);
	return 0;
}

void kmapx_range_index_deinit(struct kmapx_range_index *index)
{
	free(index->edges.at);
	free(index->starts);
	free(index->numbers);
}

struct kmapx_range_search kmapx_range_search_start(const struct kmapx_range_index *index,
						   uint64_t first, uint64_t last)
{
	struct kmapx_range_search search = { .index = index };

	if (!index->edges.count || last < index->edges.at[0])
		return search;
	search.first_node = leaf_at(index, kmapx_max(first, index->edges.at[0]));
	search.last_node = leaf_at(index, last);
	search.next_node = search.first_node;
	return search;
}

bool kmapx_range_search_next(struct kmapx_range_search *search)
{
	const struct kmapx_range_index *index = search->index;

	while (search->next_node) {
		size_t node = search->next_node++;

		if (node >= search->last_node) {
			search->first_node /= 2;
			search->last_node /= 2;
			search->next_node = search->first_node;
		}
		search->at = index->numbers + index->starts[node];
		search->count = index->starts[node + 1] - index->starts[node];
		if (search->count)
			return true;
	}
	return false;
}
