// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Lists the regions in a table of loads that differ in their place or their symbols. A module that
 * is loaded a thousand times mostly lands in a few places, and a line with no time needs only
 * those.
 */
#include "alloc/alloc.h"
#include "log/hash_index.h"
#include "log/view.h"

/* A hash of all that a note can tell of @region. */
static uint64_t hash_region(const struct kmapx_region *region)
{
	const struct kmapx_owner *owner = region->owner;
	const struct kmapx_entry_run entries = kmapx_region_entries(region);
	const uint64_t place[] = { region->start, region->size };
	uint64_t hash = kmapx_hash(0, place, sizeof(place));

	hash = kmapx_hash(hash, owner->name, strlen(owner->name));
	hash = kmapx_hash(hash, owner->build_id.bytes, owner->build_id.size);
	for (size_t i = 0; i < entries.count; i++) {
		const char *name = kmapx_entry_name(owner, &entries.at[i]);
		const uint64_t extent[] = { entries.at[i].address, entries.at[i].size };

		hash = kmapx_hash(hash, extent, sizeof(extent));
		hash = kmapx_hash(hash, name, strlen(name));
	}
	return hash;
}

/* Keeps the last region of each likeness, and gives it the first moment of them all. */
static void list_regions(struct kmapx_distinct *distinct, const struct kmapx_loads *loads)
{
	struct kmapx_hash_index by_hash = { 0 };

	for (size_t i = loads->regions.count; i-- > 0;) {
		const struct kmapx_load_region *entry = &loads->regions.at[i];
		const struct kmapx_distinct_region region = {
			.entry = entry,
			.first = entry->load->maybe_from,
			.last = entry->to - 1,
		};
		/* What is still loaded is most of the symbols, and like nothing else that is. */
		uint64_t hash = entry->to == KMAPX_NO_END ? i : hash_region(entry->region);
		size_t like = KMAPX_HASH_START;

		if (kmapx_hash_index_next(&by_hash, hash, &like)) {
			distinct->list.at[like].first = kmapx_min(distinct->list.at[like].first,
								  region.first);
			continue;
		}
		xarray_push(&distinct->list, region);
		kmapx_hash_index_add(&by_hash, hash);
	}
	kmapx_hash_index_deinit(&by_hash);
}

static int compare_regions(const void *left, const void *right)
{
	const struct kmapx_distinct_region *a = left, *b = right;

	return KMAPX_COMPARE(a->entry, b->entry);
}

struct kmapx_distinct *kmapx_distinct_create(const struct kmapx_loads *loads)
{
	struct kmapx_distinct *distinct = xcalloc(1, sizeof(*distinct));
	struct kmapx_range *ranges;

	list_regions(distinct, loads);
	kmapx_array_sort(&distinct->list, compare_regions);

	distinct->loads = xcalloc(loads->list.count, sizeof(*distinct->loads));
	ranges = xcalloc(distinct->list.count, sizeof(*ranges));
	for (size_t i = 0; i < distinct->list.count; i++) {
		const struct kmapx_load_region *entry = distinct->list.at[i].entry;
		struct kmapx_distinct_load *load = &distinct->loads[entry->load - loads->list.at];

		if (entry->region->kind == KMAPX_INIT_TEXT)
			load->has_init = true;
		else
			load->has_main = true;
		ranges[i].first = entry->region->start;
		ranges[i].last = entry->region->start + entry->region->size - 1;
	}
	xcheck(kmapx_range_index_init(&distinct->by_address, ranges, distinct->list.count));
	free(ranges);
	return distinct;
}

void kmapx_distinct_destroy(struct kmapx_distinct *distinct)
{
	if (!distinct)
		return;
	kmapx_range_index_deinit(&distinct->by_address);
	free(distinct->loads);
	free(distinct->list.at);
	free(distinct);
}
