// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds a snapshot's symbols, by address and by name.
 *
 * Each region is cut into buckets of 1 << shift bytes, about as many as it has symbols, so that a
 * search by address touches few cache lines. A symtab's ->by_address has, for each placed region
 * of its owner in turn: the shift, and then for each bucket and one more, the index of the first
 * entry that doesn't start before that bucket.
 */
#include "model/builder.h"

/* Most buckets have no more entries than this. */
#define SMALL_BUCKET 4
/* How many addresses kmapx_lookup_batch() has under way at once. */
#define BATCH_SIZE ((size_t)32)

static size_t nr_buckets(const struct kmapx_region *region, unsigned int shift)
{
	return (size_t)(region->size >> shift) + 1;
}

/* How many words of ->by_address the region takes: its shift, its buckets and one more. */
static size_t nr_index_words(const struct kmapx_region *region, unsigned int shift)
{
	return 1 + nr_buckets(region, shift) + 1;
}

/* Cuts short each symbol that extends past @region, and marks those that another encloses. */
static void confine_entries(const struct kmapx_region *region)
{
	struct kmapx_entry_run run = kmapx_region_entries(region);
	/* As offsets: the highest end of the entries so far, and of those at lower addresses. */
	uint64_t highest_end = 0;
	uint64_t highest_end_below = 0;
	struct kmapx_entry *entry;

	kmapx_array_for_each(entry, &run) {
		uint64_t offset = entry->address - region->start;

		if (entry > run.at && entry[-1].address != entry->address)
			highest_end_below = highest_end;
		entry->is_enclosed = highest_end_below > offset;
		if (!kmapx_entry_is_placed(entry))
			continue;
		if (entry->size > region->size - offset) {
			entry->size = region->size - offset;
			entry->basis = KMAPX_BASIS_GAP;
		}
		highest_end = kmapx_max(highest_end, offset + entry->size);
	}
}

/* Appends the region's part of ->by_address. */
static int append_buckets(const struct kmapx_region *region)
{
	struct kmapx_symtab *symtab = region->owner->symtab;
	struct kmapx_entry_run run = kmapx_region_entries(region);
	size_t first = run.count ? (size_t)(run.at - symtab->entries.at) : 0;
	unsigned int shift = 0;
	size_t nr_before = 0;

	while (shift < 63 && region->size >> shift > run.count)
		shift++;
	if (kmapx_array_reserve(&symtab->by_address, nr_index_words(region, shift)))
		return -ENOMEM;

	symtab->by_address.at[symtab->by_address.count++] = shift;
	for (size_t bucket = 0; bucket <= nr_buckets(region, shift); bucket++) {
		while (nr_before < run.count &&
		       (run.at[nr_before].address - region->start) >> shift < bucket)
			nr_before++;
		symtab->by_address.at[symtab->by_address.count++] = (uint32_t)(first + nr_before);
	}
	return 0;
}

/* Points each region at its part of ->by_address, and finds the busiest. Returns 0 or -ENOMEM. */
static int attach_buckets(struct kmapx_snapshot *draft)
{
	/* For each owner, how many words its earlier regions have taken. */
	size_t *nr_used = calloc(draft->owners.count, sizeof(*nr_used));
	struct kmapx_region *region;
	size_t most_symbols = 0;

	if (!nr_used)
		return -ENOMEM;
	kmapx_array_for_each(region, &draft->regions) {
		const struct kmapx_owner *owner = region->owner;
		const uint32_t *words;
		size_t nr_symbols;

		if (!kmapx_region_is_placed(region))
			continue;
		words = owner->symtab->by_address.at + nr_used[owner->index];
		region->shift = (uint8_t)words[0];
		region->buckets = words + 1;
		nr_used[owner->index] += nr_index_words(region, region->shift);

		nr_symbols = region->buckets[nr_buckets(region, region->shift)] -
			     region->buckets[0];
		if (nr_symbols > most_symbols) {
			most_symbols = nr_symbols;
			draft->busiest = region;
		}
	}
	free(nr_used);
	return 0;
}

int kmapx_draft_index_addresses(struct kmapx_snapshot *draft)
{
	const struct kmapx_region *region;

	kmapx_array_for_each(region, &draft->regions) {
		/* A shared symtab was finished with the same regions, and has their buckets. */
		if (!kmapx_region_is_placed(region) || region->owner->symtab->is_finished)
			continue;
		confine_entries(region);
		if (append_buckets(region))
			return -ENOMEM;
	}
	/* Appending moves ->by_address, so no region can point into it before this. */
	return attach_buckets(draft);
}

const struct kmapx_region *kmapx_region_find(const struct kmapx_snapshot *snap, uint64_t address)
{
	size_t end;

	if (snap->busiest && kmapx_region_holds(snap->busiest, address))
		return snap->busiest;
	kmapx_array_bisect(end, &snap->regions, snap->regions.at[end].start <= address);
	for (size_t i = end; i-- > 0;) {
		const struct kmapx_region *region = &snap->regions.at[i];

		if (kmapx_region_is_placed(region))
			return kmapx_region_holds(region, address) ? region : NULL;
	}
	return NULL;
}

const struct kmapx_region *kmapx_owner_region_at(const struct kmapx_owner *owner, uint64_t address)
{
	const struct kmapx_region *region = kmapx_region_find(owner->snapshot, address);

	return region && region->owner == owner ? region : NULL;
}

static const uint32_t *bucket_of(const struct kmapx_region *region, uint64_t address)
{
	return &region->buckets[(address - region->start) >> region->shift];
}

/* Returns the index after the last of the region's entries that starts at or before @address. */
static inline size_t entries_end(const struct kmapx_region *region, uint64_t address)
{
	const uint32_t *bucket = bucket_of(region, address);
	const struct kmapx_symtab *symtab = region->owner->symtab;
	uint64_t stored = kmapx_symtab_stored(symtab, address);
	size_t first = bucket[0];
	struct kmapx_entry_run run;
	size_t count;

	if (!symtab->entries.count)
		return 0;
	run.at = symtab->entries.at + first;
	run.count = bucket[1] - bucket[0];

	/*
	 * Adding up comparisons has no branch to mispredict. Any of these entries that is past the
	 * bucket's end starts after @address, and so adds nothing.
	 */
	if (run.count <= SMALL_BUCKET && first + SMALL_BUCKET <= symtab->entries.count)
		return first + (run.at[0].address <= stored) + (run.at[1].address <= stored) +
		       (run.at[2].address <= stored) + (run.at[3].address <= stored);
	kmapx_array_bisect(count, &run, run.at[count].address <= stored);
	return first + count;
}

/* Among aliases, anything is better than a prefix, and then an exact size better than a guess. */
static bool is_worse_alias(const struct kmapx_entry *entry, const struct kmapx_entry *other)
{
	bool is_prefix = entry->kind == KMAPX_PREFIX;

	if (is_prefix != (other->kind == KMAPX_PREFIX))
		return is_prefix;
	return !kmapx_basis_is_exact(entry->basis) && kmapx_basis_is_exact(other->basis);
}

/*
 * Returns the entry that holds @address, or NULL. Where symbols nest, the one that starts last
 * wins. Of aliases that are equally good, the one that is listed first does.
 */
static inline const struct kmapx_entry *find_entry(const struct kmapx_region *region,
						   uint64_t address)
{
	const struct kmapx_entry *entries = region->owner->symtab->entries.at;
	uint64_t stored = kmapx_symtab_stored(region->owner->symtab, address);
	const struct kmapx_entry *best = NULL;

	for (size_t i = entries_end(region, address); i-- > region->buckets[0];) {
		const struct kmapx_entry *entry = &entries[i];
		bool has_more_aliases;

		if (kmapx_entry_holds(entry, stored) && (!best || !is_worse_alias(entry, best)))
			best = entry;
		has_more_aliases = i > 0 && entry[-1].address == entry->address;
		if (!has_more_aliases && (best || !entry->is_enclosed))
			break;
	}
	return best;
}

/* @region is the one that holds @address, or NULL. */
static inline bool lookup_in_region(const struct kmapx_region *region, uint64_t address,
				    struct kmapx_symbol *symbol)
{
	const struct kmapx_entry *entry;

	if (!region) {
		*symbol = (struct kmapx_symbol){ 0 };
		return false;
	}
	entry = find_entry(region, address);
	if (!entry) {
		*symbol = (struct kmapx_symbol){ .owner = region->owner };
		return false;
	}
	*symbol = kmapx_symbol_of(region->owner, entry);
	return true;
}

/* A profiler calls this for every frame, so all that it calls is inlined. */
__attribute__((flatten)) bool kmapx_lookup(const struct kmapx_snapshot *snap, uint64_t address,
					   struct kmapx_symbol *symbol)
{
	return lookup_in_region(kmapx_region_find(snap, address), address, symbol);
}

/*
 * Looks up at most BATCH_SIZE addresses. Most of a search is waiting for memory, so each step is
 * begun for all of them before any waits.
 */
__attribute__((flatten)) static size_t lookup_one_batch(const struct kmapx_snapshot *snap,
							const uint64_t *addresses, size_t count,
							struct kmapx_symbol *symbols)
{
	const struct kmapx_region *regions[BATCH_SIZE];
	size_t nr_found = 0;

	for (size_t i = 0; i < count; i++) {
		regions[i] = kmapx_region_find(snap, addresses[i]);
		if (regions[i])
			__builtin_prefetch(bucket_of(regions[i], addresses[i]));
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t first;

		if (!regions[i])
			continue;
		/* The symbol often starts before the bucket does. */
		first = *bucket_of(regions[i], addresses[i]);
		if (first)
			__builtin_prefetch(&regions[i]->owner->symtab->entries.at[first - 1]);
	}
	for (size_t i = 0; i < count; i++) {
		if (lookup_in_region(regions[i], addresses[i], &symbols[i]))
			nr_found++;
		__builtin_prefetch(symbols[i].name);
	}
	return nr_found;
}

size_t kmapx_lookup_batch(const struct kmapx_snapshot *snap, const uint64_t *addresses,
			  size_t count, struct kmapx_symbol *symbols)
{
	size_t nr_found = 0;

	for (size_t done = 0; done < count; done += BATCH_SIZE)
		nr_found += lookup_one_batch(snap, addresses + done,
					     kmapx_min(count - done, BATCH_SIZE), symbols + done);
	return nr_found;
}

bool kmapx_lookup_before(const struct kmapx_snapshot *snap, uint64_t address,
			 struct kmapx_symbol *symbol)
{
	const struct kmapx_region *region = kmapx_region_find(snap, address);

	*symbol = (struct kmapx_symbol){ 0 };
	if (!region)
		return false;
	for (size_t i = entries_end(region, address); i-- > region->buckets[0];) {
		const struct kmapx_symtab *symtab = region->owner->symtab;
		const struct kmapx_entry *entry = &symtab->entries.at[i];
		bool marks_address = entry->kind == KMAPX_MARKER &&
				     kmapx_symtab_address(symtab, entry) == address;

		if (kmapx_entry_is_placed(entry) || marks_address) {
			*symbol = kmapx_symbol_of(region->owner, entry);
			return true;
		}
	}
	return false;
}

/* Returns the alias of @symbol that comes after @previous, or with NULL the first; or NULL. */
static const struct kmapx_entry *next_alias(const struct kmapx_symbol *symbol, uint64_t address,
					    const struct kmapx_entry *previous)
{
	const struct kmapx_entry *entry = previous ? previous + 1 : symbol->entry;
	const struct kmapx_entry *first, *end;
	uint64_t start, offset = address - symbol->address;

	if (!symbol->entry)
		return NULL;
	start = symbol->entry->address;
	first = symbol->owner->symtab->entries.at;
	end = first + symbol->owner->symtab->entries.count;
	while (!previous && entry > first && entry[-1].address == start)
		entry--;
	for (; entry < end && entry->address == start; entry++)
		if (entry != symbol->entry && kmapx_entry_holds(entry, start + offset))
			return entry;
	return NULL;
}

bool kmapx_alias_next(const struct kmapx_symbol *symbol, uint64_t address,
		      struct kmapx_symbol *alias)
{
	const struct kmapx_entry *entry = next_alias(symbol, address, alias->entry);

	if (!entry) {
		*alias = (struct kmapx_symbol){ 0 };
		return false;
	}
	*alias = kmapx_symbol_of(symbol->owner, entry);
	return true;
}

bool kmapx_find_next(const struct kmapx_snapshot *snap, const char *name,
		     struct kmapx_symbol *symbol)
{
	const struct kmapx_entry *entry = symbol->entry;
	size_t first_owner = entry ? symbol->owner->index : 0;

	for (size_t i = first_owner; i < snap->owners.count; i++) {
		entry = kmapx_symtab_find(snap->owners.at[i]->symtab, name, entry);
		if (entry) {
			*symbol = kmapx_symbol_of(snap->owners.at[i], entry);
			return true;
		}
	}
	*symbol = (struct kmapx_symbol){ 0 };
	return false;
}

/* Like kmapx_symtab_find(), but passes over names that have a suffix after @name. */
static const struct kmapx_entry *find_exact(const struct kmapx_owner *owner, const char *name,
					    const struct kmapx_entry *after)
{
	const struct kmapx_entry *entry = after;

	while ((entry = kmapx_symtab_find(owner->symtab, name, entry)))
		if (strcmp(kmapx_entry_name(owner, entry), name) == 0)
			return entry;
	return NULL;
}

const struct kmapx_entry *kmapx_core_entry(const struct kmapx_snapshot *snap, const char *name)
{
	const struct kmapx_entry *first_local = NULL;
	const struct kmapx_entry *entry = NULL;

	/* A global comes first: assembly code has local labels with names such as "_end". */
	while ((entry = find_exact(kmapx_core(snap), name, entry))) {
		if (kmapx_entry_is_global(entry))
			return entry;
		if (!first_local)
			first_local = entry;
	}
	return first_local;
}

uint64_t kmapx_core_address(const struct kmapx_snapshot *snap, const char *name)
{
	const struct kmapx_entry *entry = kmapx_core_entry(snap, name);

	return entry ? kmapx_symtab_address(kmapx_core(snap)->symtab, entry) : 0;
}

const struct kmapx_entry *kmapx_core_reference(const struct kmapx_snapshot *snap)
{
	const struct kmapx_entry *entry = kmapx_core_entry(snap, "_text");

	if (entry)
		return entry;
	return kmapx_core_entry(snap, "_stext");
}

uint64_t kmapx_core_start(const struct kmapx_snapshot *snap)
{
	const struct kmapx_region *text = kmapx_owner_region(kmapx_core(snap), KMAPX_TEXT);
	const struct kmapx_entry *reference = kmapx_core_reference(snap);

	if (reference)
		return kmapx_symtab_address(kmapx_core(snap)->symtab, reference);
	return text ? text->start : 0;
}

static const struct kmapx_entry *find_only(const struct kmapx_owner *owner, const char *name,
					   bool must_be_global)
{
	const struct kmapx_entry *entry = NULL;
	const struct kmapx_entry *found = NULL;

	while ((entry = find_exact(owner, name, entry))) {
		if (must_be_global && !kmapx_entry_is_global(entry))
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
	const struct kmapx_entry *entry = find_only(owner, name, must_be_global);

	return entry && kmapx_entry_is_variable(entry) ? entry : NULL;
}
