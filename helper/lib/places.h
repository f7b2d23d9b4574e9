/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds what lies at an address in a settled map. */
#ifndef KMAPX_PLACES_H
#define KMAPX_PLACES_H

#include "map.h"

/* A region's symbols, in buckets of 1 << @shift bytes: a search touches few cache lines. */
struct kmapx_region_index {
	struct kmapx_symbol_run run;
	unsigned int shift;
	/* For each bucket, and one more: how many symbols start before it. */
	uint32_t *before;
};

struct kmapx_places {
	const struct kmapx_map *map;
	struct kmapx_region_index *regions;
	/* For each symbol: the furthest end of it or of any before it in its region. */
	uint64_t *reach;
};

struct kmapx_place {
	/* NULL in a hole between regions. */
	const struct kmapx_region *region;
	/* NULL in padding, where @nearest is the last symbol before it, if any. */
	const struct kmapx_symbol *symbol, *nearest;
	/* Every symbol that starts where @symbol does. */
	struct kmapx_symbol_run aliases;
};

/* Returns 0 or -ENOMEM. Needs _deinit() either way. */
int kmapx_places_init(struct kmapx_places *places, const struct kmapx_map *map);
void kmapx_places_deinit(struct kmapx_places *places);
struct kmapx_place kmapx_places_find(const struct kmapx_places *places, uint64_t address);

#define KMAPX_PLACES_BATCH 32

/* The same for up to KMAPX_PLACES_BATCH addresses, and faster. */
void kmapx_places_find_batch(const struct kmapx_places *places, const uint64_t *addresses,
			     size_t count, struct kmapx_place *found);

static inline bool kmapx_symbol_holds(const struct kmapx_symbol *symbol, uint64_t address)
{
	return kmapx_symbol_is_placed(symbol) && address - symbol->address < symbol->size;
}

#endif
