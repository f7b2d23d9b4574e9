// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts a map in order and checks it, so that no writer has to. */
#include <inttypes.h>
#include <stdlib.h>

#include "map.h"

static int compare_regions(const void *left, const void *right)
{
	const struct kmapx_region *a = left, *b = right;

	if (a->start != b->start)
		return KMAPX_COMPARE(a->start, b->start);
	return a->owner != b->owner ? KMAPX_COMPARE(a->owner->index, b->owner->index) :
				      KMAPX_COMPARE(a->kind, b->kind);
}

static int compare_symbols(const struct kmapx_symbol *a, const struct kmapx_symbol *b)
{
	return a->owner != b->owner ? KMAPX_COMPARE(a->owner, b->owner) :
				      KMAPX_COMPARE(a->address, b->address);
}

/* Aliases keep their order: kallsyms puts the preferred name first. */
static int compare_stably(const void *left, const void *right)
{
	const struct kmapx_symbol *a = *(const struct kmapx_symbol *const *)left;
	const struct kmapx_symbol *b = *(const struct kmapx_symbol *const *)right;
	int order = compare_symbols(a, b);

	return order ? order : KMAPX_COMPARE(a, b);
}

int kmapx_map_sort_symbols(struct kmapx_map *map)
{
	size_t count = map->symbols.count, i = 1;
	const struct kmapx_symbol **order;
	struct kmapx_symbol *sorted;

	while (i < count && compare_symbols(&map->symbols.at[i - 1], &map->symbols.at[i]) <= 0)
		i++;
	if (i >= count)
		return 0;

	order = (const struct kmapx_symbol **)calloc(count, sizeof(*order));
	sorted = order ? calloc(count, sizeof(*sorted)) : NULL;
	if (sorted) {
		for (i = 0; i < count; i++)
			order[i] = &map->symbols.at[i];
		qsort((void *)order, count, sizeof(*order), compare_stably);
		for (i = 0; i < count; i++)
			sorted[i] = *order[i];
		free(map->symbols.at);
		map->symbols.at = sorted;
		map->symbols.room = count;
	}
	free((void *)order);
	return sorted ? 0 : -ENOMEM;
}

/* Stands in for a missing regions table: each run of one owner's code, or data, is a region. */
static int infer_regions(struct kmapx_map *map)
{
	const struct kmapx_symbol *symbol;
	struct kmapx_region *region, *last;

	map->regions.count = 0;
	kmapx_array_for_each(symbol, &map->symbols) {
		struct kmapx_region piece = { symbol->address, symbol->size,
					      kmapx_symbol_owner(map, symbol),
					      kmapx_symbol_is_code(symbol) ? KMAPX_TEXT :
									     KMAPX_DATA };

		if (kmapx_symbol_is_placed(symbol) && symbol->size &&
		    kmapx_array_push(&map->regions, piece))
			return -ENOMEM;
	}
	if (!map->regions.count)
		return 0;
	kmapx_array_sort(&map->regions, compare_regions);
	last = map->regions.at;
	kmapx_array_for_each(region, &map->regions) {
		uint64_t offset = region->start - last->start;

		if (region->owner == last->owner &&
		    (offset < last->size ||
		     (region->kind == last->kind && offset - last->size <= KMAPX_HOLE_SIZE))) {
			if (offset + region->size > last->size)
				last->size = offset + region->size;
			continue;
		}
		if (offset < last->size)
			last->size = offset;
		*++last = *region;
	}
	map->regions.count = (size_t)(last - map->regions.at) + 1;
	return 0;
}

static int check_regions(const struct kmapx_map *map, struct kmapx_error *error)
{
	const struct kmapx_region *region, *last = NULL;

	kmapx_array_for_each(region, &map->regions) {
		if (region->kind == KMAPX_PERCPU || !region->size)
			continue;
		if (last && region->start - last->start < last->size)
			return kmapx_fail(
				error, EINVAL, "%s: regions of %s and %s overlap at 0x%" PRIx64,
				map->origin, last->owner->name, region->owner->name, region->start);
		last = region;
	}
	return 0;
}

static void cap_symbols(struct kmapx_map *map)
{
	const struct kmapx_region *region = NULL;
	struct kmapx_symbol *symbol;

	kmapx_array_for_each(symbol, &map->symbols) {
		uint64_t room;

		if (!kmapx_symbol_is_placed(symbol))
			continue;
		if (!region || symbol->address - region->start >= region->size)
			region = kmapx_map_region_of(map, symbol);
		if (!region)
			continue;
		room = region->size - (symbol->address - region->start);
		if (symbol->size > room) {
			symbol->size = room;
			symbol->basis = KMAPX_BASIS_GAP;
		}
	}
}

/* 0 is an address, but not for everything at once. */
static bool addresses_are_hidden(const struct kmapx_map *map)
{
	size_t zeros = 0;

	for (size_t i = 0; i < map->symbols.count; i++, zeros++)
		if (map->symbols.at[i].address)
			return false;
	for (size_t i = 0; i < map->regions.count; i++)
		if (map->regions.at[i].start)
			return false;
	if (zeros > 1 || map->regions.count > 1)
		return true;
	zeros = 0;
	for (size_t i = 0; i < map->modules.count; i++) {
		if (map->modules.at[i]->base)
			return false;
		zeros += map->modules.at[i]->has_base;
	}
	return zeros > 0;
}

int kmapx_map_settle(struct kmapx_map *map, struct kmapx_error *error)
{
	int err;

	if (addresses_are_hidden(map)) {
		err = kmapx_fail(error, EPERM, "%s: " KMAPX_HIDDEN, map->origin);
		error->hint = KMAPX_HIDDEN_HINT;
		return err;
	}
	if (kmapx_map_sort_symbols(map) ||
	    (!(map->tables & KMAPX_TABLE_BIT(KMAPX_REGIONS)) && infer_regions(map)))
		return kmapx_fail_memory(error);
	kmapx_array_sort(&map->regions, compare_regions);
	err = check_regions(map, error);
	if (!err)
		cap_symbols(map);
	return err;
}
