// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A symtab: its lifetime, filling and sorting it, and searching it by range and by name.
 *
 * ->by_name is a chained hash table. It has for each entry the link to the next in its chain, and
 * then the heads of the chains, a power of two of them. A link is 1 + an entry's index, or 0.
 */
#include <sys/mman.h>

#include "model/symtab.h"
#include "util/bytes.h"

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
	if (symtab->mapping_owner) {
		kmapx_symtab_unref(symtab->mapping_owner);
	} else if (symtab->mapping) {
		munmap(symtab->mapping, symtab->mapping_size);
	} else {
		free(symtab->entries.at);
		free(symtab->names.at);
		free(symtab->by_name.at);
		free(symtab->by_address.at);
	}
	free(symtab->anchors.starts.at);
	free(symtab);
}

void kmapx_symtabs_deinit(struct kmapx_symtabs *symtabs)
{
	for (size_t i = 0; i < symtabs->list.count; i++)
		kmapx_symtab_unref(symtabs->list.at[i]);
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
	/* An empty hash table marks the symtab as unsorted. */
	symtab->by_name.count = 0;
	return kmapx_array_push(&symtab->entries, entry);
}

/* Hashes the @length bytes of @name up to any suffix, so that "f" and "f.cold" are in one chain. */
static uint32_t hash_stem(const char *name, size_t length)
{
	/* A leading dot starts no suffix. */
	const char *suffix = length ? memchr(name + 1, '.', length - 1) : NULL;

	/* The chains go into the index file, where the hash of an address would give that away. */
	if (kmapx_starts_with(name, "0x"))
		return 0;
	if (suffix)
		length = (size_t)(suffix - name);
	return (uint32_t)(kmapx_hash(0, name, length) >> 32);
}

static uint32_t *chain_head(const struct kmapx_symtab *symtab, const char *name, size_t length)
{
	uint32_t *heads = symtab->by_name.at + symtab->entries.count;
	size_t nr_heads = symtab->by_name.count - symtab->entries.count;

	return &heads[hash_stem(name, length) & (nr_heads - 1)];
}

static int hash_names(struct kmapx_symtab *symtab)
{
	size_t count = symtab->entries.count;
	size_t nr_heads = 1;

	while (nr_heads * 2 <= count)
		nr_heads *= 2;
	if (kmapx_array_reserve(&symtab->by_name, count + nr_heads))
		return -ENOMEM;
	symtab->by_name.count = count + nr_heads;
	memset(symtab->by_name.at + count, 0, nr_heads * sizeof(uint32_t));

	/* Going backwards leaves each chain in order of address. */
	for (size_t i = count; i-- > 0;) {
		const char *name = symtab->names.at + symtab->entries.at[i].name;
		uint32_t *head = chain_head(symtab, name, strlen(name));

		symtab->by_name.at[i] = *head;
		*head = (uint32_t)i + 1;
	}
	return 0;
}

/* Whether @found is @name, with or without a suffix. Most names of a chain differ at once. */
static bool has_stem(const char *found, const char *name, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (!found[i] || found[i] != name[i])
			return false;
	return !found[length] || found[length] == '.';
}

const struct kmapx_entry *kmapx_symtab_find_word(const struct kmapx_symtab *symtab,
						 const char *name, size_t length,
						 const struct kmapx_entry *after)
{
	const uint32_t *next = symtab->by_name.at;
	uint32_t link;

	if (!symtab->by_name.count)
		return NULL;
	link = after ? next[after - symtab->entries.at] : *chain_head(symtab, name, length);
	for (; link; link = next[link - 1]) {
		const struct kmapx_entry *entry = &symtab->entries.at[link - 1];
		const char *found = symtab->names.at + entry->name;

		if (has_stem(found, name, length))
			return entry;
	}
	return NULL;
}

const struct kmapx_entry *kmapx_symtab_find(const struct kmapx_symtab *symtab, const char *name,
					    const struct kmapx_entry *after)
{
	return kmapx_symtab_find_word(symtab, name, strlen(name), after);
}

const uint32_t *kmapx_symtab_chain(const struct kmapx_symtab *symtab, const char *name,
				   size_t length)
{
	static const uint32_t no_link;
	const uint32_t *head = symtab->by_name.count ? chain_head(symtab, name, length) : &no_link;

	__builtin_prefetch(head);
	return head;
}

void kmapx_symtab_prefetch_chains(const struct kmapx_symtab *symtab, const uint32_t **chains,
				  size_t count)
{
	/* Each round takes one step along every chain that has not ended. */
	while (count) {
		size_t nr_left = 0;

		for (size_t i = 0; i < count; i++) {
			/* Adding up comparisons has no branch to mispredict. */
			chains[nr_left] = chains[i];
			nr_left += *chains[i] != 0;
		}
		count = nr_left;
		for (size_t i = 0; i < count; i++) {
			size_t index = *chains[i] - 1;
			const char *name = symtab->names.at + symtab->entries.at[index].name;

			chains[i] = &symtab->by_name.at[index];
			__builtin_prefetch(chains[i]);
			kmapx_prefetch_name(name);
			__builtin_prefetch(&symtab->entries.at[index + 1]);
		}
	}
}

/* Aliases keep the order that they were added in: kallsyms puts the preferred name first. */
static int compare_entries(const void *left, const void *right)
{
	const struct kmapx_entry *a = left;
	const struct kmapx_entry *b = right;

	if (a->address != b->address)
		return KMAPX_COMPARE(a->address, b->address);
	return KMAPX_COMPARE(a->name, b->name);
}

static bool is_in_address_order(const struct kmapx_symtab *symtab)
{
	for (size_t i = 1; i < symtab->entries.count; i++)
		if (symtab->entries.at[i - 1].address > symtab->entries.at[i].address)
			return false;
	return true;
}

int kmapx_symtab_sort(struct kmapx_symtab *symtab)
{
	bool is_sorted = symtab->by_name.count || !symtab->entries.count;

	if (is_sorted)
		return 0;
	if (!is_in_address_order(symtab))
		kmapx_array_sort(&symtab->entries, compare_entries);
	return hash_names(symtab);
}

/* Returns the index of the first entry that starts at or after @address, or the count. */
static size_t first_from(const struct kmapx_symtab *symtab, uint64_t address)
{
	size_t i;

	kmapx_array_bisect(i, &symtab->entries, symtab->entries.at[i].address < address);
	return i;
}

struct kmapx_entry_run kmapx_symtab_range(const struct kmapx_symtab *symtab, uint64_t start,
					  uint64_t size)
{
	bool ends_at_top = start + size < start;
	size_t first = first_from(symtab, start);
	size_t end = ends_at_top ? symtab->entries.count : first_from(symtab, start + size);

	if (end == first)
		return (struct kmapx_entry_run){ 0 };
	return (struct kmapx_entry_run){ .at = symtab->entries.at + first, .count = end - first };
}

void kmapx_symtab_demote_labels(struct kmapx_symtab *symtab)
{
	struct kmapx_entry *entries = symtab->entries.at;
	size_t count = symtab->entries.count;
	/* The highest end of a symbol with an ELF size, among the first @nr_seen. */
	uint64_t covered_end = 0;
	size_t nr_seen = 0;

	for (size_t i = 0; i < count; i++) {
		struct kmapx_entry *entry = &entries[i];

		/* An alias that is listed after @entry covers it too. */
		for (; nr_seen < count && entries[nr_seen].address == entry->address; nr_seen++) {
			const struct kmapx_entry *alias = &entries[nr_seen];

			if (kmapx_entry_is_placed(alias) && alias->basis == KMAPX_BASIS_ELF)
				covered_end = kmapx_max(covered_end, alias->address + alias->size);
		}
		if (kmapx_entry_is_placed(entry) && !kmapx_basis_is_exact(entry->basis) &&
		    entry->address < covered_end) {
			entry->kind = KMAPX_MARKER;
			entry->basis = KMAPX_BASIS_NONE;
			entry->size = 0;
		}
	}
}
