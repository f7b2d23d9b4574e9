// SPDX-License-Identifier: LGPL-2.1-or-later
/* The core's regions and kinds, from the names that every linker script defines. */
#include "procfs/guess.h"

/* No image is this large, so such edges don't belong together. */
#define PART_MAX ((uint64_t)1 << 30)

struct image {
	struct kmapx_part parts[KMAPX_NR_PARTS];
	/* A hole parts it from what is linked below this, such as 32-bit ARM's vectors. */
	uint64_t start;
};

static bool is_certain_mark(const char *name, bool in_code)
{
	struct kmapx_marker mark;

	return kmapx_marker_parse(&mark, name, in_code) && mark.is_certain;
}

/* Older linkers make absolute symbols of the marks between sections too. */
bool kmapx_guess_is_constant(const struct kmapx_owner *core, const struct kmapx_entry *symbol)
{
	const char *name = kmapx_entry_name(core, symbol);

	return kmapx_entry_is_absolute(symbol) && !kmapx_edges_named(name) &&
	       !is_certain_mark(name, false);
}

static void find_image(struct image *image, const struct kmapx_snapshot *draft,
		       struct kmapx_entry_run core)
{
	for (size_t i = 0; i < KMAPX_NR_PARTS; i++) {
		const struct kmapx_entry *first = kmapx_core_entry(draft, kmapx_part_edges[i][0]),
					 *last = kmapx_core_entry(draft, kmapx_part_edges[i][1]);

		/* A list's regions don't tell ro_after_init from what surrounds it. */
		if (i != KMAPX_PART_RO_AFTER_INIT && first && last &&
		    last->address - first->address < PART_MAX && last->address > first->address)
			image->parts[i] = (struct kmapx_part){ first->address, last->address };
	}
	image->start = image->parts[KMAPX_PART_TEXT].start;
	for (size_t i = core.count; i-- > 0;)
		if (core.at[i].address < image->start && !kmapx_entry_is_absolute(&core.at[i]) &&
		    image->start - core.at[i].address <= KMAPX_HOLE_SIZE)
			image->start = core.at[i].address;
}

static uint8_t area_of(const struct image *image, const struct kmapx_entry *symbol)
{
	const struct kmapx_part *text = &image->parts[KMAPX_PART_TEXT];
	unsigned int area = kmapx_area_at(image->parts, symbol->address);

	/* ARM and others have had read-only data before _etext, not all of it between edges. */
	if (area == KMAPX_TEXT && strchr("rRdD", symbol->type))
		return KMAPX_RODATA;
	if (area != KMAPX_AREA_NONE || strchr("aANnUu?", symbol->type) ||
	    symbol->address < image->start || kmapx_ends_init_text(image->parts, symbol->address))
		return (uint8_t)area;
	/* Entry code may precede _stext. Where the edges are not listed, the letter has to do. */
	if (kmapx_entry_has_code_letter(symbol))
		return !text->end || symbol->address < text->start ? KMAPX_TEXT : KMAPX_AREA_NONE;
	return image->parts[KMAPX_PART_ALL_DATA].end ? KMAPX_AREA_NONE : KMAPX_DATA;
}

static uint8_t kind_of(const char *name, const struct kmapx_entry *symbol, uint8_t area)
{
	bool is_marker = kmapx_name_is_label(name) || is_certain_mark(name, area == KMAPX_TEXT);

	/* In code, a local name such as "_end" is some function's own. */
	if (kmapx_edges_named(name))
		is_marker = kmapx_entry_is_global(symbol) || area != KMAPX_TEXT ||
			    strstr(name, "text");
	return is_marker && area != KMAPX_AREA_FREED ? KMAPX_MARKER : kmapx_kind_in(area, name);
}

static int close_region(struct kmapx_snapshot *draft, struct kmapx_region region, uint64_t end)
{
	region.size = end - region.start;
	return region.size && region.kind <= KMAPX_PERCPU_AREA ?
		       kmapx_array_push(&draft->regions, region) :
		       0;
}

/* A linker script gives a variable a second name by an absolute symbol. */
static bool is_alias(struct kmapx_entry_run core, const struct kmapx_entry *symbol)
{
	return (symbol > core.at && symbol[-1].address == symbol->address &&
		!kmapx_entry_is_absolute(symbol - 1)) ||
	       (symbol + 1 < core.at + core.count && symbol[1].address == symbol->address &&
		!kmapx_entry_is_absolute(symbol + 1));
}

int kmapx_guess_core(struct kmapx_snapshot *draft)
{
	struct kmapx_entry_run core = { kmapx_core(draft)->symtab->entries.at,
					kmapx_core(draft)->symtab->entries.count };
	struct kmapx_region region = { .owner = kmapx_core(draft), .kind = KMAPX_AREA_NONE };
	struct image image = { 0 };
	struct kmapx_entry *symbol;
	/* Before a hole, only its own size bounds the last symbol. */
	uint64_t last = 0, reach = 0;

	find_image(&image, draft, core);
	kmapx_array_for_each(symbol, &core) {
		const char *name = kmapx_entry_name(region.owner, symbol);
		uint8_t area = area_of(&image, symbol);
		bool after_hole = symbol->address > reach &&
				  symbol->address - reach > KMAPX_HOLE_SIZE &&
				  kmapx_area_at(image.parts, last) == KMAPX_AREA_NONE;

		if (area != KMAPX_PERCPU_AREA && kmapx_guess_is_constant(region.owner, symbol)) {
			if (is_alias(core, symbol))
				symbol->kind = kind_of(name, symbol, area);
			continue;
		}
		symbol->kind = kind_of(name, symbol, area);
		if (area != region.kind || after_hole) {
			if (close_region(draft, region, after_hole ? reach : symbol->address))
				return -ENOMEM;
			region.start = reach = symbol->address;
			region.kind = area;
		}
		last = symbol->address;
		if (last + symbol->size > reach)
			reach = last + symbol->size;
	}
	return close_region(draft, region, reach);
}
