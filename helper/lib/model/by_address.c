// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds what lies at an address. Each region is cut into buckets of 1 << shift bytes, about as
 * many as it has symbols, so that a search touches few cache lines. A symtab's by_address has, for
 * each of its owner's regions in turn: the shift, and then for each bucket and one more, the index
 * of the first entry that doesn't start before it.
 */
#include "model/builder.h"

#define BATCH 32

static size_t nr_buckets(const struct kmapx_region *region, unsigned int shift)
{
	return (size_t)(region->size >> shift) + 1;
}

int kmapx_region_index(const struct kmapx_region *region)
{
	struct kmapx_symtab *symtab = region->owner->symtab;
	struct kmapx_entry_run run = kmapx_region_entries(region);
	size_t first = run.count ? (size_t)(run.at - symtab->entries.at) : 0, count = 0;
	unsigned int shift = 0;

	while (shift < 63 && region->size >> shift > run.count)
		shift++;
	if (kmapx_array_reserve(&symtab->by_address, nr_buckets(region, shift) + 2))
		return -ENOMEM;
	symtab->by_address.at[symtab->by_address.count++] = shift;
	for (size_t bucket = 0; bucket <= nr_buckets(region, shift); bucket++) {
		while (count < run.count &&
		       (run.at[count].address - region->start) >> shift < bucket)
			count++;
		symtab->by_address.at[symtab->by_address.count++] = (uint32_t)(first + count);
	}
	return 0;
}

size_t kmapx_region_take_buckets(struct kmapx_region *region, size_t *used)
{
	const uint32_t *at = region->owner->symtab->by_address.at + *used;

	region->shift = (uint8_t)at[0];
	region->buckets = at + 1;
	*used += nr_buckets(region, region->shift) + 2;
	return region->buckets[nr_buckets(region, region->shift)] - region->buckets[0];
}

const struct kmapx_region *kmapx_region_find(const struct kmapx_snapshot *snap, uint64_t address)
{
	size_t end;

	if (snap->busiest && kmapx_region_holds(snap->busiest, address))
		return snap->busiest;
	kmapx_array_bisect(end, &snap->regions, snap->regions.at[end].start <= address);
	while (end--) {
		const struct kmapx_region *region = &snap->regions.at[end];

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

/* The index after the last of the region's entries that starts at or before @address. */
static inline size_t end_at(const struct kmapx_region *region, uint64_t address)
{
	const uint32_t *bucket = bucket_of(region, address);
	const struct kmapx_symtab *symtab = region->owner->symtab;
	struct kmapx_entry_run run;
	size_t count;

	if (!symtab->entries.count)
		return 0;
	run = (struct kmapx_entry_run){ symtab->entries.at + bucket[0], bucket[1] - bucket[0] };
	/* Most buckets are this small, and counting has no branch to mispredict. */
	if (run.count <= 4 && bucket[0] + (size_t)4 <= symtab->entries.count)
		return (size_t)bucket[0] + (run.at[0].address <= address) +
		       (run.at[1].address <= address) + (run.at[2].address <= address) +
		       (run.at[3].address <= address);
	kmapx_array_bisect(count, &run, run.at[count].address <= address);
	return bucket[0] + count;
}

/* Among aliases: anything before a prefix, and an exact size before a guess. */
static int rank(const struct kmapx_entry *entry)
{
	return 2 * (entry->kind != KMAPX_PREFIX) + kmapx_basis_is_exact(entry->basis);
}

/* Where symbols nest, the one that starts last wins. */
static inline bool find_in(const struct kmapx_region *region, uint64_t address,
			   struct kmapx_symbol *symbol)
{
	const struct kmapx_entry *best = NULL;

	for (size_t i = region ? end_at(region, address) : 0; region && i > region->buckets[0];
	     i--) {
		const struct kmapx_entry *entry = &region->owner->symtab->entries.at[i - 1];

		if (kmapx_entry_holds(entry, address) && (!best || rank(entry) >= rank(best)))
			best = entry;
		if (i > 1 && entry[-1].address != entry->address && (best || !entry->is_enclosed))
			break;
	}
	if (best)
		*symbol = kmapx_symbol_of(region->owner, best);
	else
		*symbol = (struct kmapx_symbol){ .owner = region ? region->owner : NULL };
	return best;
}

/* A profiler calls this for every frame, so all that it calls is inlined. */
__attribute__((flatten)) bool kmapx_lookup(const struct kmapx_snapshot *snap, uint64_t address,
					   struct kmapx_symbol *symbol)
{
	return find_in(kmapx_region_find(snap, address), address, symbol);
}

/* Most of a search is waiting for memory, so each step is begun for all before any waits. */
size_t kmapx_lookup_batch(const struct kmapx_snapshot *snap, const uint64_t *addresses,
			  size_t count, struct kmapx_symbol *symbols)
{
	const struct kmapx_region *regions[BATCH];
	size_t nr_found = 0;

	for (size_t size; count; addresses += size, symbols += size, count -= size) {
		size = count < BATCH ? count : BATCH;
		for (size_t i = 0; i < size; i++) {
			regions[i] = kmapx_region_find(snap, addresses[i]);
			if (regions[i])
				__builtin_prefetch(bucket_of(regions[i], addresses[i]));
		}
		for (size_t i = 0; i < size; i++)
			if (regions[i] && *bucket_of(regions[i], addresses[i]))
				__builtin_prefetch(regions[i]->owner->symtab->entries.at +
						   *bucket_of(regions[i], addresses[i]) - 1);
		for (size_t i = 0; i < size; i++) {
			nr_found += find_in(regions[i], addresses[i], &symbols[i]);
			__builtin_prefetch(symbols[i].name);
		}
	}
	return nr_found;
}

bool kmapx_lookup_before(const struct kmapx_snapshot *snap, uint64_t address,
			 struct kmapx_symbol *symbol)
{
	const struct kmapx_region *region = kmapx_region_find(snap, address);

	for (size_t i = region ? end_at(region, address) : 0; region && i > region->buckets[0];
	     i--) {
		const struct kmapx_entry *entry = &region->owner->symtab->entries.at[i - 1];

		if (kmapx_entry_is_placed(entry) ||
		    (entry->kind == KMAPX_MARKER && entry->address == address)) {
			*symbol = kmapx_symbol_of(region->owner, entry);
			return true;
		}
	}
	*symbol = (struct kmapx_symbol){ 0 };
	return false;
}

bool kmapx_alias_next(const struct kmapx_symbol *symbol, uint64_t address,
		      struct kmapx_symbol *alias)
{
	const struct kmapx_entry *entry = alias->entry ? alias->entry + 1 : symbol->entry, *first;

	if (entry) {
		first = symbol->owner->symtab->entries.at;
		while (!alias->entry && entry > first && entry[-1].address == symbol->address)
			entry--;
		for (; entry < first + symbol->owner->symtab->entries.count &&
		       entry->address == symbol->address;
		     entry++) {
			if (entry != symbol->entry && kmapx_entry_holds(entry, address)) {
				*alias = kmapx_symbol_of(symbol->owner, entry);
				return true;
			}
		}
	}
	*alias = (struct kmapx_symbol){ 0 };
	return false;
}
