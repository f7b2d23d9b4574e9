// SPDX-License-Identifier: LGPL-2.1-or-later
/* Copies one module into a draft, from the tables or from an event. */
#include "model/builder.h"

/* Words that this release doesn't know are numbered anew in each snapshot. */
static bool copy_word(struct kmapx_snapshot *draft, const struct kmapx_owner *from,
		      const char *const *words, uint8_t *word)
{
	int number = *word < KMAPX_FIRST_NEW_WORD ?
			     *word :
			     kmapx_draft_word(draft, words,
					      kmapx_word(from->snapshot, words, *word));

	*word = (uint8_t)number;
	return number >= 0;
}

/* The next two copy either @from's init code, or all the rest. */
static bool copy_regions(struct kmapx_snapshot *draft, struct kmapx_owner *module,
			 const struct kmapx_owner *from, bool is_init)
{
	for (size_t i = 0; i < from->snapshot->regions.count; i++) {
		struct kmapx_region region = from->snapshot->regions.at[i];

		if (region.owner != from || (region.kind == KMAPX_INIT_TEXT) != is_init)
			continue;
		region.owner = module;
		region.code = NULL;
		if (!copy_word(draft, from, kmapx_region_kinds, &region.kind) ||
		    kmapx_array_push(&draft->regions, region))
			return false;
	}
	return true;
}

static bool copy_symbols(struct kmapx_snapshot *draft, struct kmapx_owner *module,
			 const struct kmapx_owner *from, bool is_init,
			 enum kmapx_symbol_choice choice)
{
	for (size_t i = 0; choice != KMAPX_NO_SYMBOLS && i < from->symtab->entries.count; i++) {
		struct kmapx_entry entry = from->symtab->entries.at[i];
		const struct kmapx_region *region = kmapx_owner_region_at(from, entry.address);
		const char *name = kmapx_entry_name(from, &entry);

		if ((region && region->kind == KMAPX_INIT_TEXT) != is_init ||
		    (choice == KMAPX_CODE_SYMBOLS && !kmapx_entry_is_code(&entry)))
			continue;
		if (!copy_word(draft, from, kmapx_symbol_kinds, &entry.kind) ||
		    kmapx_symtab_add(module->symtab, entry, name, strlen(name) + 1))
			return false;
	}
	return true;
}

struct kmapx_owner *kmapx_draft_add_module(struct kmapx_snapshot *draft,
					   const struct kmapx_owner *from,
					   const struct kmapx_owner *init,
					   enum kmapx_symbol_choice choice)
{
	struct kmapx_owner *module = kmapx_draft_owner_like(draft, from);
	/* A symtab's index goes with its regions, so it can be shared only if they stay the same.
	 */
	bool shares = choice == KMAPX_ALL_SYMBOLS && !from->snapshot->new_words.count &&
		      init == (kmapx_owner_region(from, KMAPX_INIT_TEXT) ? from : NULL);

	if (!module || kmapx_array_push(&draft->modules, module) ||
	    !copy_word(draft, from, kmapx_states, &module->state) ||
	    !copy_regions(draft, module, from, false) ||
	    (init && !copy_regions(draft, module, init, true)))
		return NULL;
	if (shares)
		return module;
	kmapx_symtab_unref(module->symtab);
	module->symtab = kmapx_symtab_create();
	return module->symtab && copy_symbols(draft, module, from, false, choice) &&
			       (!init || copy_symbols(draft, module, init, true, choice)) ?
		       module :
		       NULL;
}
