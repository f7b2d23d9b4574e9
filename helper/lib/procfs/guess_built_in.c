// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Oracle's /proc/kallmodsyms tags the core's symbols with the modules that are built into it.
 * Only their addresses tell them from loaded modules: they lie among the core's own.
 */
#include "procfs/guess.h"

static bool has_core_symbol(const struct kmapx_snapshot *draft, uint64_t start, uint64_t size)
{
	struct kmapx_entry_run run = kmapx_symtab_range(kmapx_core(draft)->symtab, start, size);

	for (size_t i = 0; i < run.count; i++)
		if (!kmapx_guess_is_constant(kmapx_core(draft), &run.at[i]))
			return true;
	return false;
}

static bool lies_in_core(const struct kmapx_snapshot *draft, uint64_t address)
{
	uint64_t below = address < KMAPX_HOLE_SIZE ? address : KMAPX_HOLE_SIZE;

	return has_core_symbol(draft, address, KMAPX_HOLE_SIZE) &&
	       has_core_symbol(draft, address - below, below + 1);
}

/* Some of a loaded module's symbols may lie there too, such as per-CPU ones, but never all. */
static bool is_built_in(const struct kmapx_snapshot *draft, const struct kmapx_owner *module)
{
	const struct kmapx_entry *symbol;
	bool any = false;

	kmapx_array_for_each(symbol, &module->symtab->entries) {
		if (!strchr("tTWdDbBrR", symbol->type))
			continue;
		if (!lies_in_core(draft, symbol->address))
			return false;
		any = true;
	}
	return any && !module->listed;
}

int kmapx_guess_built_in(struct kmapx_snapshot *draft)
{
	const struct kmapx_entry *symbol;

	for (size_t i = 1; i < draft->owners.count; i++)
		draft->owners.at[i]->is_built_in = is_built_in(draft, draft->owners.at[i]);
	for (size_t i = 1; i < draft->owners.count; i++) {
		const struct kmapx_owner *module = draft->owners.at[i];

		if (!module->is_built_in)
			continue;
		kmapx_array_for_each(symbol, &module->symtab->entries) {
			const char *name = kmapx_entry_name(module, symbol);

			if (kmapx_symtab_add(kmapx_core(draft)->symtab, *symbol, name,
					     strlen(name) + 1))
				return -ENOMEM;
		}
		module->symtab->entries.count = module->symtab->by_name.count = 0;
	}
	return kmapx_draft_sort(draft);
}
