// SPDX-License-Identifier: GPL-2.0-or-later
/* Sizes that are only the distance to whatever comes next. */
#include "guess/guess.h"

static uint64_t room_in_region(const struct kmapx_map *map, const struct kmapx_owner *owner,
			       uint64_t address)
{
	const struct kmapx_region *region = kmapx_map_region_at(map, address);

	return region && region->owner == owner ? region->start + region->size - address : 0;
}

static void size_sections(const struct kmapx_map *map, struct kmapx_section *first,
			  const struct kmapx_section *end)
{
	for (struct kmapx_section *section = first; section < end; section++) {
		section->size = room_in_region(map, section->owner, section->start);
		if (section + 1 < end && section[1].start - section->start < section->size)
			section->size = section[1].start - section->start;
	}
}

/* A label may lie within a function, and so doesn't end it. */
static void size_symbols(const struct kmapx_map *map, const struct kmapx_owner *owner,
			 const struct kmapx_section *sections, size_t nr_sections)
{
	struct kmapx_symbol_run run = kmapx_map_symbols_in(map, owner, 0, UINT64_MAX);
	uint64_t next = UINT64_MAX, last = UINT64_MAX;

	for (size_t i = run.count; i-- > 0;) {
		struct kmapx_symbol *symbol = &run.at[i];
		uint64_t room;

		if (kmapx_name_is_label(symbol->name))
			continue;
		if (symbol->address != last)
			next = last;
		last = symbol->address;
		for (; nr_sections && sections[nr_sections - 1].start > last; nr_sections--)
			if (sections[nr_sections - 1].start < next)
				next = sections[nr_sections - 1].start;

		/* Only in the core do per-CPU variables and freed code have neighbours to go by. */
		if (kmapx_symbol_is_placed(symbol))
			room = room_in_region(map, owner, last);
		else
			room = symbol->kind != KMAPX_MARKER && !owner->index && next != UINT64_MAX ?
				       UINT64_MAX :
				       0;
		symbol->size = next - last < room ? next - last : room;
		symbol->basis = symbol->size ? KMAPX_BASIS_GAP : KMAPX_BASIS_NONE;
	}
}

void kmapx_guess_gaps(const struct kmapx_map *map, const struct kmapx_owner *owner)
{
	size_t first = 0, count = 0;

	while (first < map->sections.count && map->sections.at[first].owner != owner)
		first++;
	while (first + count < map->sections.count &&
	       map->sections.at[first + count].owner == owner)
		count++;
	if (count)
		size_sections(map, &map->sections.at[first], &map->sections.at[first + count]);
	size_symbols(map, owner, count ? &map->sections.at[first] : NULL, count);
}
