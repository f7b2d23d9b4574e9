// SPDX-License-Identifier: LGPL-2.1-or-later
/* A symtab's lifetime, and filling and sorting it. */
#include <sys/mman.h>

#include "model/symtab.h"

struct kmapx_symtab *kmapx_symtab_create(void)
{
	struct kmapx_symtab *symtab = calloc(1, sizeof(*symtab));

	if (symtab)
		atomic_init(&symtab->refs, 1);
	return symtab;
}

struct kmapx_symtab *kmapx_symtab_ref(struct kmapx_symtab *symtab)
{
	atomic_fetch_add(&symtab->refs, 1);
	return symtab;
}

void kmapx_symtab_unref(struct kmapx_symtab *symtab)
{
	if (!symtab || atomic_fetch_sub(&symtab->refs, 1) > 1)
		return;
	if (symtab->keeper) {
		kmapx_symtab_unref(symtab->keeper);
	} else if (symtab->mapping) {
		munmap(symtab->mapping, symtab->mapping_size);
	} else {
		free(symtab->entries.at);
		free(symtab->names.at);
		free(symtab->by_name.at);
		free(symtab->by_address.at);
	}
	free(symtab);
}

void kmapx_symtabs_deinit(struct kmapx_symtabs *symtabs)
{
	while (symtabs->list.count)
		kmapx_symtab_unref(symtabs->list.at[--symtabs->list.count]);
	free((void *)symtabs->list.at);
	*symtabs = (struct kmapx_symtabs){ 0 };
}

int kmapx_symtab_add(struct kmapx_symtab *symtab, struct kmapx_entry entry, const char *name,
		     size_t size)
{
	if (size > UINT32_MAX - symtab->names.count || kmapx_array_reserve(&symtab->names, size))
		return -ENOMEM;
	entry.name = (uint32_t)symtab->names.count;
	memcpy(symtab->names.at + entry.name, name, size);
	symtab->names.count += size;
	symtab->by_name.count = 0;
	return kmapx_array_push(&symtab->entries, entry);
}

/* Aliases keep the order that they were added in: kallsyms puts the preferred name first. */
static int compare_entries(const void *left, const void *right)
{
	const struct kmapx_entry *a = left, *b = right;

	return a->address != b->address ? KMAPX_COMPARE(a->address, b->address) :
					  KMAPX_COMPARE(a->name, b->name);
}

int kmapx_symtab_sort(struct kmapx_symtab *symtab)
{
	size_t i = 1;

	if (symtab->by_name.count || !symtab->entries.count)
		return 0;
	while (i < symtab->entries.count &&
	       symtab->entries.at[i - 1].address <= symtab->entries.at[i].address)
		i++;
	if (i < symtab->entries.count)
		kmapx_array_sort(&symtab->entries, compare_entries);
	return kmapx_symtab_index_names(symtab);
}

struct kmapx_entry_run kmapx_symtab_range(const struct kmapx_symtab *symtab, uint64_t start,
					  uint64_t size)
{
	size_t first, end = symtab->entries.count;

	kmapx_array_bisect(first, &symtab->entries, symtab->entries.at[first].address < start);
	if (start + size >= start)
		kmapx_array_bisect(end, &symtab->entries,
				   symtab->entries.at[end].address < start + size);
	return (struct kmapx_entry_run){ end > first ? symtab->entries.at + first : NULL,
					 end - first };
}

void kmapx_symtab_demote_labels(struct kmapx_symtab *symtab)
{
	struct kmapx_entry *first = symtab->entries.at,
			   *end = symtab->entries.count ? first + symtab->entries.count : first;
	uint64_t covered = 0;

	for (struct kmapx_entry *symbol = first; symbol < end; symbol++) {
		if (symbol == first || symbol[-1].address != symbol->address)
			for (const struct kmapx_entry *alias = symbol;
			     alias < end && alias->address == symbol->address; alias++)
				if (kmapx_entry_is_placed(alias) &&
				    alias->basis == KMAPX_BASIS_ELF &&
				    alias->address + alias->size > covered)
					covered = alias->address + alias->size;
		if (kmapx_entry_is_placed(symbol) && !kmapx_basis_is_exact(symbol->basis) &&
		    symbol->address < covered) {
			symbol->kind = KMAPX_MARKER;
			symbol->basis = KMAPX_BASIS_NONE;
			symbol->size = 0;
		}
	}
}
