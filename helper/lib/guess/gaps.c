// SPDX-License-Identifier: GPL-2.0-or-later
/* Sizes that are only the distance to whatever comes next. */
#include "guess/guess.h"

static uint64_t room_in_region(const struct kmapx_map *map, const struct kmapx_owner *owner,
			       uint64_t address)
{
	const struct kmapx_region *region = kmapx_map_region_at(map, address);

	return region && region->owner == owner ? region->start + region->size - address : 0;
}

static void size_sections(const struct kmapx_map *map, struct kmapx_section_run sections)
{
	struct kmapx_section *section;

	kmapx_array_for_each(section, &sections) {
		section->size = room_in_region(map, section->owner, section->start);
		if (section + 1 < sections.at + sections.count &&
		    section[1].start - section->start < section->size)
			section->size = section[1].start - section->start;
	}
}

/* A size that the list gave is kept if it is the linker's, and is otherwise one more bound. */
static void size_symbol(const struct kmapx_map *map, struct kmapx_symbol *symbol, uint64_t gap)
{
	uint64_t room = 0;

	if (symbol->basis == KMAPX_BASIS_ELF && symbol->kind != KMAPX_MARKER)
		return;
	if (kmapx_symbol_is_placed(symbol))
		room = room_in_region(map, kmapx_symbol_owner(map, symbol), symbol->address);
	/* Only in the core do per-CPU variables and freed code have neighbours to go by. */
	else if (symbol->kind != KMAPX_MARKER && !symbol->owner && gap <= KMAPX_HOLE_SIZE)
		room = gap;
	if (symbol->size && symbol->size < room)
		room = symbol->size;
	symbol->size = gap < room ? gap : room;
	symbol->basis = symbol->size ? KMAPX_BASIS_GAP : KMAPX_BASIS_NONE;
}

void kmapx_guess_gaps(const struct kmapx_map *map, const struct kmapx_owner *owner)
{
	struct kmapx_symbol_run run = kmapx_map_symbols_in(map, owner, 0, UINT64_MAX);
	struct kmapx_section_run sections = kmapx_guess_sections_of(map, owner);
	uint64_t next = UINT64_MAX, last = UINT64_MAX;

	size_sections(map, sections);
	for (size_t i = run.count; i-- > 0;) {
		struct kmapx_symbol *symbol = &run.at[i];

		/* Either may lie within a function, and so doesn't end it. */
		if (kmapx_name_is_label(symbol->name) ||
		    (symbol->kind == KMAPX_MARKER && kmapx_guess_is_constant(symbol))) {
			size_symbol(map, symbol, 0);
			continue;
		}
		if (symbol->address != last)
			next = last;
		last = symbol->address;
		for (; sections.count && sections.at[sections.count - 1].start > last;
		     sections.count--)
			if (sections.at[sections.count - 1].start < next)
				next = sections.at[sections.count - 1].start;
		size_symbol(map, symbol, next == UINT64_MAX ? UINT64_MAX : next - last);
	}
}
