// SPDX-License-Identifier: GPL-2.0-or-later
/* The core's regions and kinds, from the names that every linker script defines. */
#include <fnmatch.h>

#include "guess/guess.h"

#define NO_REGION KMAPX_NR_WORDS
/* No image is this large, so such edges don't belong together. */
#define SPAN_MAX ((uint64_t)1 << 30)

enum {
	TEXT,
	HEAD_TEXT,
	PERCPU,
	INIT,
	INIT_TEXT,
	RODATA,
	DATA,
	BSS,
	NR_SPANS
};

/* They nest in a different way on each architecture, and the narrowest wins. */
static const struct {
	const char *first, *last;
	uint8_t kind;
} edges[NR_SPANS] = {
	[TEXT] = { "_stext", "_etext", KMAPX_TEXT },
	[HEAD_TEXT] = { "_text", "_stext", KMAPX_TEXT },
	[PERCPU] = { "__per_cpu_start", "__per_cpu_end", KMAPX_PERCPU },
	[INIT] = { "__init_begin", "__init_end", KMAPX_FREED },
	[INIT_TEXT] = { "_sinittext", "_einittext", KMAPX_FREED },
	[RODATA] = { "__start_rodata", "__end_rodata", KMAPX_RODATA },
	[DATA] = { "_sdata", "_end", KMAPX_DATA },
	[BSS] = { "__bss_start", "__bss_stop", KMAPX_DATA },
};

struct image {
	/* One whose edges are not listed is empty. */
	struct {
		uint64_t start, size;
	} spans[NR_SPANS];
	/* A hole parts it from what is linked below this, such as 32-bit ARM's vectors. */
	uint64_t start;
};

int kmapx_guess_edge(const char *name)
{
	for (int i = 0; name[0] == '_' && i < 2 * NR_SPANS; i++)
		if (strcmp(name, i % 2 ? edges[i / 2].last : edges[i / 2].first) == 0)
			return i;
	return -1;
}

static bool marks_data(const char *name)
{
	return kmapx_starts_with(name, "__start_") || kmapx_starts_with(name, "__stop_") ||
	       kmapx_starts_with(name, "__end_") || strcmp(name, "_edata") == 0;
}

/* Older linkers make absolute symbols of the marks between sections too. */
bool kmapx_guess_is_constant(const struct kmapx_symbol *symbol)
{
	return kmapx_symbol_is_absolute(symbol) && kmapx_guess_edge(symbol->name) < 0 &&
	       !marks_data(symbol->name);
}

static void find_image(struct image *image, const struct kmapx_map *map,
		       struct kmapx_symbol_run core)
{
	for (size_t i = 0; i < NR_SPANS; i++) {
		const struct kmapx_symbol *first = kmapx_map_core_symbol(map, edges[i].first),
					  *last = kmapx_map_core_symbol(map, edges[i].last);

		if (first && last && last->address - first->address < SPAN_MAX &&
		    last->address > first->address) {
			image->spans[i].start = first->address;
			image->spans[i].size = last->address - first->address;
		}
	}
	image->start = image->spans[TEXT].start;
	for (size_t i = core.count; i-- > 0;)
		if (core.at[i].address < image->start && !kmapx_symbol_is_absolute(&core.at[i]) &&
		    image->start - core.at[i].address <= KMAPX_HOLE_SIZE)
			image->start = core.at[i].address;
}

static uint8_t area_by_span(const struct image *image, uint64_t address)
{
	uint64_t narrowest = UINT64_MAX;
	uint8_t area = NO_REGION;

	for (size_t i = 0; i < NR_SPANS; i++) {
		if (address - image->spans[i].start < image->spans[i].size &&
		    image->spans[i].size < narrowest) {
			narrowest = image->spans[i].size;
			area = edges[i].kind;
		}
	}
	return area;
}

static uint8_t area_of(const struct image *image, const struct kmapx_symbol *symbol)
{
	uint8_t area = area_by_span(image, symbol->address);

	/* ARM and others have had read-only data before _etext, not all of it between edges. */
	if (area == KMAPX_TEXT && strchr("rRdD", symbol->type))
		return KMAPX_RODATA;
	if (area != NO_REGION || strchr("aANnUu?", symbol->type) || symbol->address < image->start)
		return area;
	/* Where init memory precedes _stext, freed data can follow its last listed symbol. */
	if (image->spans[INIT_TEXT].size &&
	    symbol->address == image->spans[INIT_TEXT].start + image->spans[INIT_TEXT].size)
		return NO_REGION;
	/* Entry code may precede _stext. Where the edges are not listed, the letter has to do. */
	if (kmapx_type_is_code(symbol->type))
		return !image->spans[TEXT].size || symbol->address < image->spans[TEXT].start ?
			       KMAPX_TEXT :
			       NO_REGION;
	return image->spans[DATA].size ? NO_REGION : KMAPX_DATA;
}

static bool is_marker(const struct kmapx_symbol *symbol, uint8_t area)
{
	const char *name = symbol->name;

	if (name[0] != '_')
		return kmapx_name_is_label(name);
	/* In code, a local name such as "_end" is some function's own. */
	if (kmapx_guess_edge(name) >= 0)
		return kmapx_symbol_is_global(symbol) || area != KMAPX_TEXT || strstr(name, "text");
	if (area == KMAPX_TEXT)
		return fnmatch("__*text_start", name, 0) == 0 ||
		       fnmatch("__*text_end", name, 0) == 0;
	return marks_data(name);
}

static uint8_t kind_of(const struct kmapx_symbol *symbol, uint8_t area)
{
	if (area == KMAPX_FREED)
		return KMAPX_FREED;
	if (area == NO_REGION || is_marker(symbol, area))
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

/* A linker script gives a variable a second name by an absolute symbol. */
static bool is_alias(struct kmapx_symbol_run core, const struct kmapx_symbol *symbol)
{
	return (symbol > core.at && symbol[-1].address == symbol->address &&
		!kmapx_symbol_is_absolute(symbol - 1)) ||
	       (symbol + 1 < core.at + core.count && symbol[1].address == symbol->address &&
		!kmapx_symbol_is_absolute(symbol + 1));
}

int kmapx_guess_core(struct kmapx_map *map)
{
	struct kmapx_symbol_run core = kmapx_map_symbols_in(map, map->owners.at[0], 0, UINT64_MAX);
	struct kmapx_region region = { .owner = map->owners.at[0], .kind = NO_REGION };
	struct image image = { 0 };
	struct kmapx_symbol *symbol;
	/* Before a hole, only its own size bounds the last symbol. */
	uint64_t last = 0, reach = 0;

	find_image(&image, map, core);
	kmapx_array_for_each(symbol, &core) {
		uint8_t area = area_of(&image, symbol);
		bool after_hole = symbol->address > reach &&
				  symbol->address - reach > KMAPX_HOLE_SIZE &&
				  area_by_span(&image, last) == NO_REGION;

		if (area != KMAPX_PERCPU && kmapx_guess_is_constant(symbol)) {
			if (is_alias(core, symbol))
				symbol->kind = kind_of(symbol, area);
			continue;
		}
		symbol->kind = kind_of(symbol, area);
		if (area != region.kind || after_hole) {
			if (close_region(map, region, after_hole ? reach : symbol->address))
				return -ENOMEM;
			region.start = reach = symbol->address;
			region.kind = area;
		}
		last = symbol->address;
		if (last + symbol->size > reach)
			reach = last + symbol->size;
	}
	return close_region(map, region, reach);
}
