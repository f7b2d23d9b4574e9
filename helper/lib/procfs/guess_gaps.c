// SPDX-License-Identifier: LGPL-2.1-or-later
/* Sizes that are only the distance to whatever comes next. */
#include "procfs/guess.h"

static uint64_t room_in_region(const struct kmapx_owner *owner, uint64_t address)
{
	const struct kmapx_region *region = kmapx_owner_region_at(owner, address);

	return region ? region->start + region->size - address : 0;
}

static void size_sections(struct kmapx_section_run sections)
{
	struct kmapx_section *section;

	kmapx_array_for_each(section, &sections) {
		section->size = room_in_region(section->owner, section->start);
		if (section + 1 < sections.at + sections.count &&
		    section[1].start - section->start < section->size)
			section->size = section[1].start - section->start;
	}
}

/* A size that the list gave is kept if it is the linker's and fits, and else is one more bound. */
static void size_symbol(const struct kmapx_owner *owner, struct kmapx_entry *symbol, uint64_t gap)
{
	uint64_t room = 0;

	if (kmapx_entry_is_placed(symbol))
		room = room_in_region(owner, symbol->address);
	/* Only in the core do per-CPU variables and freed code have neighbours to go by. */
	else if (symbol->kind != KMAPX_MARKER && kmapx_owner_is_core(owner) &&
		 gap <= KMAPX_HOLE_SIZE)
		room = gap;
	if (symbol->basis == KMAPX_BASIS_ELF && symbol->kind != KMAPX_MARKER &&
	    (!kmapx_entry_is_placed(symbol) || !room || symbol->size <= room))
		return;
	if (symbol->size && symbol->size < room)
		room = symbol->size;
	symbol->size = gap < room ? gap : room;
	symbol->basis = symbol->size ? KMAPX_BASIS_GAP : KMAPX_BASIS_NONE;
}

void kmapx_guess_gaps(const struct kmapx_owner *owner)
{
	struct kmapx_section_run sections = kmapx_guess_sections_of(owner);
	uint64_t next = UINT64_MAX, last = UINT64_MAX;

	size_sections(sections);
	for (size_t i = owner->symtab->entries.count; i-- > 0;) {
		struct kmapx_entry *symbol = &owner->symtab->entries.at[i];

		/* Either may lie within a function, and so doesn't end it. */
		if (kmapx_name_is_label(kmapx_entry_name(owner, symbol)) ||
		    (symbol->kind == KMAPX_MARKER && kmapx_guess_is_constant(owner, symbol))) {
			size_symbol(owner, symbol, 0);
			continue;
		}
		if (symbol->address != last)
			next = last;
		last = symbol->address;
		for (; sections.count && sections.at[sections.count - 1].start > last;
		     sections.count--)
			if (sections.at[sections.count - 1].start < next)
				next = sections.at[sections.count - 1].start;
		size_symbol(owner, symbol, next == UINT64_MAX ? UINT64_MAX : next - last);
	}
}
