// SPDX-License-Identifier: GPL-2.0-or-later
#include "places.h"

int kmapx_places_init(struct kmapx_places *places, const struct kmapx_map *map)
{
	*places = (struct kmapx_places){ map, calloc(map->regions.count + 1, sizeof(*places->runs)),
					 calloc(map->symbols.count + 1, sizeof(*places->reach)) };
	if (!places->runs || !places->reach)
		return -ENOMEM;
	for (size_t i = 0; i < map->regions.count; i++) {
		const struct kmapx_region *region = &map->regions.at[i];
		const struct kmapx_symbol *symbol;
		uint64_t reach = 0;

		if (region->kind == KMAPX_PERCPU)
			continue;
		places->runs[i] = kmapx_map_symbols_in(map, region->owner, region->start,
						       region->size);
		kmapx_array_for_each(symbol, &places->runs[i]) {
			if (kmapx_symbol_is_placed(symbol) &&
			    symbol->address + symbol->size > reach)
				reach = symbol->address + symbol->size;
			places->reach[symbol - map->symbols.at] = reach;
		}
	}
	return 0;
}

void kmapx_places_deinit(struct kmapx_places *places)
{
	free(places->runs);
	free(places->reach);
}

/* Among aliases: anything before a prefix, and an exact size before a guess. */
static int rank(const struct kmapx_symbol *symbol)
{
	return 2 * (symbol->kind != KMAPX_PREFIX) + kmapx_basis_is_exact(symbol->basis);
}

static size_t count_up_to(struct kmapx_symbol_run run, uint64_t address)
{
	size_t low = 0, high = run.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (run.at[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Where symbols nest, the one that starts last wins. */
struct kmapx_place kmapx_places_find(const struct kmapx_places *places, uint64_t address)
{
	const struct kmapx_map *map = places->map;
	struct kmapx_place place = { .region = kmapx_map_region_at(map, address) };
	struct kmapx_symbol_run run;
	size_t end, i;

	if (!place.region)
		return place;
	run = places->runs[place.region - map->regions.at];
	end = count_up_to(run, address);
	for (i = end; i && places->reach[&run.at[i - 1] - map->symbols.at] > address; i--) {
		const struct kmapx_symbol *symbol = &run.at[i - 1];

		if (place.symbol && symbol->address != place.symbol->address)
			break;
		if (kmapx_symbol_holds(symbol, address) &&
		    (!place.symbol || rank(symbol) >= rank(place.symbol)))
			place.symbol = symbol;
	}
	if (place.symbol) {
		while (run.at[end - 1].address != place.symbol->address)
			end--;
		place.aliases = (struct kmapx_symbol_run){ run.at + i, end - i };
		return place;
	}
	for (i = end; i && !place.nearest; i--)
		if (kmapx_symbol_is_placed(&run.at[i - 1]) ||
		    (run.at[i - 1].kind == KMAPX_MARKER && run.at[i - 1].address == address))
			place.nearest = &run.at[i - 1];
	return place;
}
