// SPDX-License-Identifier: GPL-2.0-or-later
/* The core's regions and kinds, from the names that every linker script defines. */
#include <fnmatch.h>

#include "guess/guess.h"

#define NO_REGION KMAPX_NR_WORDS
#define INIT_TEXT_EDGES 4

/* They nest, and the first that holds an address wins. */
static const struct {
	const char *first, *last;
	uint8_t kind;
} edges[] = {
	{ "_stext", "_etext", KMAPX_TEXT },
	{ "_text", "_stext", KMAPX_TEXT },
	{ "__per_cpu_start", "__per_cpu_end", KMAPX_PERCPU },
	{ "__init_begin", "__init_end", KMAPX_FREED },
	[INIT_TEXT_EDGES] = { "_sinittext", "_einittext", KMAPX_FREED },
	{ "__start_rodata", "__end_rodata", KMAPX_RODATA },
	{ "_sdata", "_end", KMAPX_DATA },
	{ "__bss_start", "__bss_stop", KMAPX_DATA },
};

struct span {
	uint64_t start, size;
};

static uint8_t area_of(const struct span *spans, const struct kmapx_symbol *symbol)
{
	uint8_t area = NO_REGION;

	for (size_t i = ARRAY_SIZE(edges); i-- > 0;) {
		/* riscv keeps its init memory between _text and _stext. */
		if (symbol->address - spans[i].start < spans[i].size &&
		    (i != 1 || area == NO_REGION))
			area = edges[i].kind;
	}
	if (area != NO_REGION || strchr("aANnUu?", symbol->type))
		return area;
	/* Where init memory precedes _stext, freed data can follow its last listed symbol. */
	if (spans[INIT_TEXT_EDGES].size &&
	    symbol->address == spans[INIT_TEXT_EDGES].start + spans[INIT_TEXT_EDGES].size)
		return NO_REGION;
	/* Entry code may precede _stext. Where the edges are not listed, the letter has to do. */
	if (kmapx_type_is_code(symbol->type))
		return !spans[0].size || symbol->address < spans[0].start ? KMAPX_TEXT : NO_REGION;
	return spans[ARRAY_SIZE(edges) - 2].size ? NO_REGION : KMAPX_DATA;
}

static bool is_marker(const char *name, uint8_t area)
{
	if (name[0] != '_')
		return kmapx_name_is_label(name);
	for (size_t i = 0; i < ARRAY_SIZE(edges); i++)
		if (strcmp(name, edges[i].first) == 0 || strcmp(name, edges[i].last) == 0)
			return true;
	if (area == KMAPX_TEXT)
		return fnmatch("__*text_start", name, 0) == 0 ||
		       fnmatch("__*text_end", name, 0) == 0;
	return kmapx_starts_with(name, "__start_") || kmapx_starts_with(name, "__stop_") ||
	       kmapx_starts_with(name, "__end_") || strcmp(name, "_edata") == 0;
}

static uint8_t kind_of(const struct kmapx_symbol *symbol, uint8_t area)
{
	if (area == KMAPX_FREED)
		return KMAPX_FREED;
	if (area == NO_REGION || is_marker(symbol->name, area))
		return KMAPX_MARKER;
	if (area == KMAPX_TEXT)
		return kmapx_guess_code_kind(symbol->name);
	return area == KMAPX_PERCPU ? KMAPX_PERCPU : KMAPX_OBJECT;
}

static int close_region(struct kmapx_map *map, struct kmapx_region region, uint64_t end)
{
	region.size = end - region.start;
	return region.size && region.kind <= KMAPX_PERCPU ?
		       kmapx_array_push(&map->regions, region) :
		       0;
}

int kmapx_guess_core(struct kmapx_map *map)
{
	struct kmapx_symbol_run core = kmapx_map_symbols_in(map, map->owners.at[0], 0, UINT64_MAX);
	struct kmapx_region region = { .owner = map->owners.at[0], .kind = NO_REGION };
	struct span spans[ARRAY_SIZE(edges)] = { 0 };
	struct kmapx_symbol *symbol;

	for (size_t i = 0; i < ARRAY_SIZE(edges); i++) {
		const struct kmapx_symbol *first = kmapx_map_core_symbol(map, edges[i].first),
					  *last = kmapx_map_core_symbol(map, edges[i].last);

		if (first && last && last->address > first->address)
			spans[i] = (struct span){ first->address, last->address - first->address };
	}
	kmapx_array_for_each(symbol, &core) {
		uint8_t area = area_of(spans, symbol);

		symbol->kind = kind_of(symbol, area);
		if (area == region.kind)
			continue;
		if (close_region(map, region, symbol->address))
			return -ENOMEM;
		region.start = symbol->address;
		region.kind = area;
	}
	/* Nothing bounds the last symbol. */
	return core.count ? close_region(map, region, core.at[core.count - 1].address) : 0;
}
