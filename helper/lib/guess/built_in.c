// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Oracle's /proc/kallmodsyms tags the core's symbols with the modules that are built into it.
 * Only their addresses tell them from loaded modules: they lie among the core's own.
 */
#include "guess/guess.h"

static bool has_core_symbol(const struct kmapx_map *map, uint64_t start, uint64_t size)
{
	struct kmapx_symbol_run run = kmapx_map_symbols_in(map, map->owners.at[0], start, size);

	for (size_t i = 0; i < run.count; i++)
		if (!kmapx_guess_is_constant(&run.at[i]))
			return true;
	return false;
}

static bool lies_in_core(const struct kmapx_map *map, uint64_t address)
{
	uint64_t below = address < KMAPX_HOLE_SIZE ? address : KMAPX_HOLE_SIZE;

	return has_core_symbol(map, address, KMAPX_HOLE_SIZE) &&
	       has_core_symbol(map, address - below, below + 1);
}

/* Some of a loaded module's symbols may lie there too, such as per-CPU ones, but never all. */
static bool is_built_in(const struct kmapx_map *map, const struct kmapx_owner *module)
{
	struct kmapx_symbol_run run = kmapx_map_symbols_in(map, module, 0, UINT64_MAX);
	const struct kmapx_symbol *symbol;
	bool any = false;

	kmapx_array_for_each(symbol, &run) {
		if (!strchr("tTWdDbBrR", symbol->type))
			continue;
		if (!lies_in_core(map, symbol->address))
			return false;
		any = true;
	}
	return any && !module->listed;
}

int kmapx_guess_built_in(struct kmapx_map *map)
{
	struct kmapx_symbol *symbol;

	for (size_t i = 1; i < map->owners.count; i++)
		map->owners.at[i]->is_built_in = is_built_in(map, map->owners.at[i]);
	kmapx_array_for_each(symbol, &map->symbols)
		if (kmapx_symbol_owner(map, symbol)->is_built_in)
			symbol->owner = 0;
	return kmapx_map_sort_symbols(map);
}
