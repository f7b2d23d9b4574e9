// SPDX-License-Identifier: GPL-2.0-or-later
#include "places.h"

static int index_region(struct kmapx_region_index *index, const struct kmapx_map *map,
			const struct kmapx_region *region)
{
	size_t nr_buckets, count = 0;

	index->run = kmapx_map_symbols_in(map, region->owner, region->start, region->size);
	while (index->shift < 63 && region->size >> index->shift > index->run.count)
		index->shift++;
	nr_buckets = (size_t)(region->size >> index->shift) + 1;
	index->before = calloc(nr_buckets + 1, sizeof(*index->before));
	if (!index->before)
		return -ENOMEM;
	for (size_t bucket = 0; bucket <= nr_buckets; bucket++) {
		while (count < index->run.count &&
		       (index->run.at[count].address - region->start) >> index->shift < bucket)
			count++;
		index->before[bucket] = (uint32_t)count;
	}
	return 0;
}

int kmapx_places_init(struct kmapx_places *places, const struct kmapx_map *map)
{
	*places = (struct kmapx_places){ map,
					 calloc(map->regions.count + 1, sizeof(*places->regions)),
					 calloc(map->symbols.count + 1, sizeof(*places->reach)) };
	if (!places->regions || !places->reach)
		return -ENOMEM;
	for (size_t i = 0; i < map->regions.count; i++) {
		const struct kmapx_symbol *symbol;
		uint64_t reach = 0;

		if (map->regions.at[i].kind == KMAPX_PERCPU)
			continue;
		if (index_region(&places->regions[i], map, &map->regions.at[i]))
			return -ENOMEM;
		kmapx_array_for_each(symbol, &places->regions[i].run) {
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
	for (size_t i = 0; places->regions && i < places->map->regions.count; i++)
		free(places->regions[i].before);
	free(places->regions);
	free(places->reach);
}

/* Among aliases: anything before a prefix, and an exact size before a guess. */
static int rank(const struct kmapx_symbol *symbol)
{
	return 2 * (symbol->kind != KMAPX_PREFIX) + kmapx_basis_is_exact(symbol->basis);
}

static const struct kmapx_region_index *index_of(const struct kmapx_places *places,
						 const struct kmapx_region *region)
{
	return &places->regions[region - places->map->regions.at];
}

static const uint32_t *bucket_of(const struct kmapx_places *places,
				 const struct kmapx_region *region, uint64_t address)
{
	const struct kmapx_region_index *index = index_of(places, region);

	return &index->before[(address - region->start) >> index->shift];
}

static size_t count_up_to(struct kmapx_symbol_run run, const uint32_t *bucket, uint64_t address)
{
	size_t low = bucket[0], high = bucket[1];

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
static struct kmapx_place find_in(const struct kmapx_places *places,
				  const struct kmapx_region *region, uint64_t address)
{
	const struct kmapx_map *map = places->map;
	struct kmapx_place place = { .region = region };
	struct kmapx_symbol_run run;
	size_t end, i;

	if (!region)
		return place;
	run = index_of(places, region)->run;
	end = count_up_to(run, bucket_of(places, region, address), address);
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

struct kmapx_place kmapx_places_find(const struct kmapx_places *places, uint64_t address)
{
	return find_in(places, kmapx_map_region_at(places->map, address), address);
}

/* Most of a search is waiting for memory, so each step is begun for all before any waits. */
void kmapx_places_find_batch(const struct kmapx_places *places, const uint64_t *addresses,
			     size_t count, struct kmapx_place *found)
{
	const struct kmapx_map *map = places->map;

	for (size_t i = 0; i < count; i++) {
		found[i].region = kmapx_map_region_at(map, addresses[i]);
		if (found[i].region)
			__builtin_prefetch(bucket_of(places, found[i].region, addresses[i]));
	}
	for (size_t i = 0; i < count; i++) {
		const struct kmapx_region *region = found[i].region;
		const struct kmapx_symbol *symbol;

		if (!region || !index_of(places, region)->run.count)
			continue;
		symbol = index_of(places, region)->run.at +
			 *bucket_of(places, region, addresses[i]);
		__builtin_prefetch(&places->reach[symbol - map->symbols.at]);
		__builtin_prefetch(symbol - (symbol > map->symbols.at));
		__builtin_prefetch(symbol + (symbol + 1 < map->symbols.at + map->symbols.count));
	}
	for (size_t i = 0; i < count; i++) {
		found[i] = find_in(places, found[i].region, addresses[i]);
		if (found[i].symbol)
			__builtin_prefetch(found[i].symbol->name);
	}
}
