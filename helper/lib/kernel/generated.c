// SPDX-License-Identifier: LGPL-2.1-or-later
/* Collects generated code, and fits it in between a draft's regions. */
#include "kernel/generated.h"

int kmapx_generated_add(struct kmapx_generated *all, const char *owner, struct kmapx_entry entry,
			const char *name)
{
	const struct kmapx_piece piece = { entry, kmapx_draft_string(all->draft, name),
					   kmapx_draft_owner(all->draft, KMAPX_OWNER_GENERATED,
							     owner) };

	return piece.owner && piece.name ? kmapx_array_push(&all->pieces, piece) : -ENOMEM;
}

/* kallsyms gives no sizes. Kprobes get whole pages, and the rest are taken to need no more. */
int kmapx_generated_add_line(struct kmapx_generated *all, const struct kmapx_kallsyms_line *line)
{
	uint64_t page = all->draft->kernel.page_size;
	struct kmapx_entry entry = kmapx_generated_entry(line->address, page ? page : 0x1000);
	char owner[64];

	snprintf(owner, sizeof(owner), "[%.60s]", line->module);
	entry.type = line->type;
	if (!page || strcmp(owner, KMAPX_KPROBES_OWNER) != 0)
		entry.basis = KMAPX_BASIS_GAP;
	return line->address ? kmapx_generated_add(all, owner, entry, line->name) : 0;
}

/* Of two at one address, the one whose size is surer comes first. */
static int compare_pieces(const void *left, const void *right)
{
	const struct kmapx_entry *a = &((const struct kmapx_piece *)left)->entry,
				 *b = &((const struct kmapx_piece *)right)->entry;

	return a->address != b->address ? KMAPX_COMPARE(a->address, b->address) :
					  KMAPX_COMPARE(b->basis, a->basis);
}

/*
 * How much from @address on belongs to none of the regions from @next to @count. It moves @next
 * past those that end before, so it must be asked in order of address.
 */
static uint64_t free_room(const struct kmapx_snapshot *draft, size_t *next, size_t count,
			  uint64_t address)
{
	for (; *next < count; ++*next) {
		const struct kmapx_region *region = &draft->regions.at[*next];

		if (region->kind == KMAPX_PERCPU_AREA)
			continue;
		if (region->start > address)
			return region->start - address;
		if (address - region->start < region->size)
			return 0;
	}
	return UINT64_MAX;
}

/* They were read after the tables, so one that clashes with a module is left out. */
int kmapx_generated_place(struct kmapx_generated *all)
{
	struct kmapx_snapshot *draft = all->draft;
	size_t nr_regions = draft->regions.count, next_region = 0, next = 0;
	const struct kmapx_piece *piece;
	uint64_t taken = 0;

	kmapx_array_sort(&all->pieces, compare_pieces);
	kmapx_array_for_each(piece, &all->pieces) {
		struct kmapx_entry entry = piece->entry;
		uint64_t room = free_room(draft, &next_region, nr_regions, entry.address);
		struct kmapx_region region = { .start = entry.address,
					       .owner = piece->owner,
					       .kind = kmapx_generated_kind(piece->owner->name) };

		if (entry.size > kmapx_highest_address(draft) - entry.address)
			continue;
		while (next < all->pieces.count &&
		       all->pieces.at[next].entry.address <= entry.address)
			next++;
		if (next < all->pieces.count &&
		    all->pieces.at[next].entry.address - entry.address < room)
			room = all->pieces.at[next].entry.address - entry.address;
		if (entry.basis == KMAPX_BASIS_GAP && entry.size > room)
			entry.size = room;
		if (entry.address < taken || !entry.size || entry.size > room)
			continue;
		taken = entry.address + entry.size;
		region.size = entry.size;
		if (kmapx_array_push(&draft->regions, region) ||
		    kmapx_symtab_add(piece->owner->symtab, entry, piece->name,
				     strlen(piece->name) + 1))
			return -ENOMEM;
	}
	return 0;
}
