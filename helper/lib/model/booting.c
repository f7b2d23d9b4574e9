// SPDX-License-Identifier: LGPL-2.1-or-later
/* Makes a snapshot of the boot, when the core still had its init code. */
#include "model/builder.h"
#include "model/past.h"

/* Its size is 0 if the symbols don't show it, or if a list has left it within another region. */
static struct kmapx_region find_init_text(struct kmapx_snapshot *draft)
{
	const char *const *edges = kmapx_part_edges[KMAPX_PART_INIT_TEXT];
	uint64_t start = kmapx_core_address(draft, edges[0]),
		 end = kmapx_core_address(draft, edges[1]);
	struct kmapx_region init = { start, start && end > start ? end - start : 0,
				     kmapx_core(draft), .kind = KMAPX_INIT_TEXT };
	const struct kmapx_region *region;

	kmapx_array_for_each(region, &draft->regions)
		if (kmapx_regions_overlap(region, &init))
			init.size = 0;
	return init;
}

static int add_init_text(struct kmapx_snapshot *draft, const struct kmapx_owner *from)
{
	struct kmapx_region init = find_init_text(draft);
	struct kmapx_owner *core = kmapx_core(draft);

	if (!init.size)
		return 0;
	kmapx_symtab_unref(core->symtab);
	core->symtab = kmapx_symtab_create();
	for (size_t i = 0; core->symtab && i < from->symtab->entries.count; i++) {
		struct kmapx_entry entry = from->symtab->entries.at[i];
		const char *name = kmapx_entry_name(from, &entry);

		if (entry.kind == KMAPX_FREED && entry.size &&
		    kmapx_region_holds(&init, entry.address))
			entry.kind = kmapx_code_kind(name);
		if (kmapx_symtab_add(core->symtab, entry, name, strlen(name) + 1))
			return -ENOMEM;
	}
	return core->symtab ? kmapx_array_push(&draft->regions, init) : -ENOMEM;
}

int kmapx_booting_snapshot(struct kmapx_snapshot *snap, struct kmapx_snapshot **then,
			   struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = kmapx_draft_copy(snap, (char *[]){ NULL });

	return kmapx_draft_hand_over(
		draft, draft ? add_init_text(draft, kmapx_core(snap)) : -ENOMEM, then, error);
}
