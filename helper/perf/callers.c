// SPDX-License-Identifier: GPL-2.0-or-later
/* Collects the functions that a call chain returns to, at an address outside any. */
#include "perf/callers.h"
#include "util/bytes.h"

bool kmapx_callers_has(const struct kmapx_callers *callers, uint64_t offset)
{
	const uint64_t *at;

	kmapx_array_for_each(at, &callers->offsets)
		if (*at == offset)
			return true;
	return false;
}

int kmapx_callers_add(struct kmapx_callers *callers, uint64_t offset)
{
	return kmapx_callers_has(callers, offset) ? 0 : kmapx_array_push(&callers->offsets, offset);
}

/* The freed function in which the byte before @address was, or NULL. */
static const struct kmapx_entry *find_freed(const struct kmapx_symtab *symtab, uint64_t address)
{
	const struct kmapx_entry *entries = symtab->entries.at;
	size_t end;

	kmapx_array_bisect(end, &symtab->entries, entries[end].address < address);
	for (size_t i = end; i > 0 && entries[i - 1].address == entries[end - 1].address; i--) {
		const struct kmapx_entry *entry = &entries[i - 1];

		if (entry->kind == KMAPX_FREED && kmapx_entry_has_code_letter(entry) &&
		    address - entry->address <= entry->size)
			return entry;
	}
	return NULL;
}

int kmapx_callers_note(struct kmapx_callers *callers, const struct kmapx_region *region,
		       uint64_t address)
{
	const struct kmapx_snapshot *snap = region->owner->snapshot;
	const struct kmapx_entry *caller = NULL;
	struct kmapx_symbol symbol;

	if (kmapx_lookup(snap, address, &symbol))
		return 0;
	if (!symbol.owner)
		caller = find_freed(region->owner->symtab, address);
	else if (kmapx_region_holds(region, address - 1) &&
		 kmapx_lookup(snap, address - 1, &symbol))
		caller = symbol.entry;
	return caller ? kmapx_callers_add(callers, caller->address - region->start) : 0;
}

int kmapx_callers_read(struct kmapx_callers *callers, const struct kmapx_elf_file *file)
{
	const Elf_Data *data = elf_getdata(kmapx_elf_file_section(file, KMAPX_CALLERS_SECTION),
					   NULL);

	for (size_t at = 0; data && data->d_buf && at + 8 <= data->d_size; at += 8)
		if (kmapx_callers_add(callers,
				      kmapx_load((const uint8_t *)data->d_buf + at, 8, false)))
			return -ENOMEM;
	return 0;
}
