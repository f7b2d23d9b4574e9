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

/*
 * A loaded module has such addresses too, but in other symbols: its per-CPU variables, what it
 * imports, and a livepatch's references.
 */
static bool lies_in_core(const struct kmapx_map *map, const struct kmapx_symbol *symbol)
{
	uint64_t below = symbol->address < KMAPX_HOLE_SIZE ? symbol->address : KMAPX_HOLE_SIZE;

	/* x86 lists per-CPU variables as data at small offsets. */
	return (strchr("tT", symbol->type) ||
		(strchr("dDbBrR", symbol->type) && below == KMAPX_HOLE_SIZE)) &&
	       !kmapx_starts_with(symbol->name, ".klp.sym.") &&
	       has_core_symbol(map, symbol->address, KMAPX_HOLE_SIZE) &&
	       has_core_symbol(map, symbol->address - below, below + 1);
}

int kmapx_guess_built_in(struct kmapx_map *map)
{
	struct kmapx_symbol *symbol;

	kmapx_array_for_each(symbol, &map->symbols) {
		struct kmapx_owner *owner = kmapx_symbol_owner(map, symbol);

		if (symbol->owner && !owner->listed && !owner->is_built_in)
			owner->is_built_in = lies_in_core(map, symbol);
	}
	kmapx_array_for_each(symbol, &map->symbols)
		if (kmapx_symbol_owner(map, symbol)->is_built_in)
			symbol->owner = 0;
	return kmapx_map_sort_symbols(map);
}
