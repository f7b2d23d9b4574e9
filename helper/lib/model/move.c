// SPDX-License-Identifier: LGPL-2.1-or-later
/* Makes a snapshot of another boot, in which KASLR put the core elsewhere. */
#include "model/builder.h"

/* What lies far below the text is constants, or x86's offsets of per-CPU variables, and stays. */
static int move_core(struct kmapx_snapshot *draft, const struct kmapx_owner *from, uint64_t offset)
{
	uint64_t highest = kmapx_highest_address(draft), start = kmapx_core_start(from->snapshot);
	struct kmapx_owner *core = kmapx_core(draft);
	struct kmapx_section *section;
	struct kmapx_region *region;

	start -= start < KMAPX_HOLE_SIZE ? start : KMAPX_HOLE_SIZE;
	draft->moved_from = start;
	draft->moved_by = offset;
	kmapx_array_for_each(region, &draft->regions) {
		if (region->start < start)
			continue;
		region->start += offset;
		if (region->start > highest || region->size > highest - region->start)
			return -ERANGE;
	}
	kmapx_array_for_each(section, &draft->sections)
		section->start = kmapx_moved_address(draft, section->start);
	kmapx_symtab_unref(core->symtab);
	core->symtab = kmapx_symtab_create();
	for (size_t i = 0; core->symtab && i < from->symtab->entries.count; i++) {
		struct kmapx_entry entry = from->symtab->entries.at[i];
		const char *name = kmapx_entry_name(from, &entry);

		entry.address = kmapx_moved_address(draft, entry.address);
		if (kmapx_symtab_add(core->symtab, entry, name, strlen(name) + 1))
			return -ENOMEM;
	}
	return core->symtab ? 0 : -ENOMEM;
}

int kmapx_snapshot_move(struct kmapx_snapshot *snap, uint64_t offset, struct kmapx_snapshot **moved,
			struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = kmapx_draft_copy(snap, (char *[]){ NULL });
	int err = draft ? move_core(draft, kmapx_core(snap), offset) : -ENOMEM;

	if (err != -ERANGE)
		return kmapx_draft_hand_over(draft, err, moved, error);
	kmapx_snapshot_unref(draft);
	return kmapx_fail(error, ERANGE, "the offset moves the kernel out of its address space");
}
