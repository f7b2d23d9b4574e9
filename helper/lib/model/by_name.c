// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds symbols by name. A symtab's by_name is a hash table: for each entry the next in its
 * chain, and then the chains' heads, a power of two of them. Each is 1 + an index, or 0.
 */
#include "model/snapshot.h"

/* Of the part before any suffix. */
static uint32_t hash_stem(const char *name)
{
	size_t length = *name ? (size_t)(strchrnul(name + 1, '.') - name) : 0;

	return (uint32_t)(kmapx_hash(0, name, length) >> 32);
}

static uint32_t *head_for(const struct kmapx_symtab *symtab, uint32_t hash)
{
	size_t count = symtab->entries.count;

	return &symtab->by_name.at[count + (hash & (symtab->by_name.count - count - 1))];
}

int kmapx_symtab_index_names(struct kmapx_symtab *symtab)
{
	size_t count = symtab->entries.count, nr_heads = 1;

	while (nr_heads * 2 <= count)
		nr_heads *= 2;
	if (kmapx_array_reserve(&symtab->by_name, count + nr_heads))
		return -ENOMEM;
	symtab->by_name.count = count + nr_heads;
	memset(symtab->by_name.at + count, 0, nr_heads * sizeof(uint32_t));
	for (size_t i = count; i-- > 0;) {
		uint32_t *head = head_for(symtab,
					  hash_stem(symtab->names.at + symtab->entries.at[i].name));

		symtab->by_name.at[i] = *head;
		*head = (uint32_t)i + 1;
	}
	return 0;
}

const struct kmapx_entry *kmapx_symtab_find(const struct kmapx_symtab *symtab, const char *name,
					    const struct kmapx_entry *after)
{
	const uint32_t *next = symtab->by_name.at;
	size_t length = strlen(name);

	if (!symtab->by_name.count)
		return NULL;
	for (uint32_t link = after ? next[after - symtab->entries.at] :
				     *head_for(symtab, hash_stem(name));
	     link; link = next[link - 1]) {
		const char *found = symtab->names.at + symtab->entries.at[link - 1].name;

		if (strncmp(found, name, length) == 0 && (!found[length] || found[length] == '.'))
			return &symtab->entries.at[link - 1];
	}
	return NULL;
}

bool kmapx_find_next(const struct kmapx_snapshot *snap, const char *name,
		     struct kmapx_symbol *symbol)
{
	const struct kmapx_entry *entry = symbol->entry;

	for (size_t i = entry ? symbol->owner->index : 0; i < snap->owners.count; i++) {
		entry = kmapx_symtab_find(snap->owners.at[i]->symtab, name, entry);
		if (entry) {
			*symbol = kmapx_symbol_of(snap->owners.at[i], entry);
			return true;
		}
	}
	*symbol = (struct kmapx_symbol){ 0 };
	return false;
}

/* A global comes first: assembly code has local labels with names such as "_end". */
const struct kmapx_entry *kmapx_core_entry(const struct kmapx_snapshot *snap, const char *name)
{
	const struct kmapx_entry *entry = NULL, *found = NULL;

	while ((entry = kmapx_symtab_find(kmapx_core(snap)->symtab, name, entry))) {
		if (strcmp(kmapx_entry_name(kmapx_core(snap), entry), name) != 0)
			continue;
		if (kmapx_entry_is_global(entry))
			return entry;
		found = found ? found : entry;
	}
	return found;
}

const struct kmapx_entry *kmapx_core_reference(const struct kmapx_snapshot *snap)
{
	const struct kmapx_entry *entry = kmapx_core_entry(snap, "_text");

	return entry ? entry : kmapx_core_entry(snap, "_stext");
}

uint64_t kmapx_core_address(const struct kmapx_snapshot *snap, const char *name)
{
	const struct kmapx_entry *entry = kmapx_core_entry(snap, name);

	return entry ? entry->address : 0;
}

uint64_t kmapx_core_start(const struct kmapx_snapshot *snap)
{
	const struct kmapx_region *text = kmapx_owner_region(kmapx_core(snap), KMAPX_TEXT);
	const struct kmapx_entry *reference = kmapx_core_reference(snap);

	return reference ? reference->address : text ? text->start : 0;
}

static const struct kmapx_entry *find_only(const struct kmapx_owner *owner, const char *name,
					   bool must_be_global)
{
	const struct kmapx_entry *entry = NULL, *found = NULL;

	while ((entry = kmapx_symtab_find(owner->symtab, name, entry))) {
		if (strcmp(kmapx_entry_name(owner, entry), name) != 0 ||
		    (must_be_global && !kmapx_entry_is_global(entry)))
			continue;
		if (found)
			return NULL;
		found = entry;
	}
	return found;
}

const struct kmapx_entry *kmapx_only_entry(const struct kmapx_owner *owner, const char *name)
{
	return find_only(owner, name, false);
}

const struct kmapx_entry *kmapx_only_variable(const struct kmapx_owner *owner, const char *name,
					      bool must_be_global)
{
	const struct kmapx_entry *found = find_only(owner, name, must_be_global);

	return found && kmapx_entry_is_variable(found) ? found : NULL;
}
