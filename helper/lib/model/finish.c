// SPDX-License-Identifier: LGPL-2.1-or-later
/* Puts a draft in order, checks it and indexes it. */
#include <inttypes.h>

#include "model/builder.h"
#include "model/loads.h"

static int compare_regions(const void *left, const void *right)
{
	const struct kmapx_region *a = left, *b = right;

	if (a->start != b->start)
		return KMAPX_COMPARE(a->start, b->start);
	return a->owner != b->owner ? KMAPX_COMPARE(a->owner->index, b->owner->index) :
				      KMAPX_COMPARE(a->kind, b->kind);
}

/* Makes each owner's lists of regions and sections. Each is built from its end. */
static void link_to_owners(struct kmapx_snapshot *draft)
{
	for (size_t i = 0; i < draft->owners.count; i++) {
		draft->owners.at[i]->first_region = 0;
		draft->owners.at[i]->first_section = 0;
	}
	for (uint32_t link = (uint32_t)draft->regions.count; link; link--) {
		struct kmapx_region *region = &draft->regions.at[link - 1];

		region->next = region->owner->first_region;
		region->owner->first_region = link;
	}
	for (uint32_t link = (uint32_t)draft->sections.count; link; link--) {
		struct kmapx_section *section = &draft->sections.at[link - 1];

		section->next = section->owner->first_section;
		section->owner->first_section = link;
	}
}

int kmapx_draft_sort(struct kmapx_snapshot *draft)
{
	kmapx_array_sort(&draft->regions, compare_regions);
	link_to_owners(draft);
	for (size_t i = 0; i < draft->owners.count; i++)
		if (kmapx_symtab_sort(draft->owners.at[i]->symtab))
			return -ENOMEM;
	return 0;
}

/* Stands in for a missing regions table: each run of one owner's code, or data, is a region. */
static int infer_regions(struct kmapx_snapshot *draft)
{
	const struct kmapx_entry *entry;
	struct kmapx_region *region, *last;

	for (size_t i = 0; i < draft->owners.count; i++) {
		kmapx_array_for_each(entry, &draft->owners.at[i]->symtab->entries) {
			struct kmapx_region piece = {
				.start = entry->address,
				.size = entry->size,
				.owner = draft->owners.at[i],
				.kind = kmapx_entry_is_code(entry) ? KMAPX_TEXT : KMAPX_DATA,
			};

			if (kmapx_entry_is_placed(entry) && entry->size &&
			    kmapx_array_push(&draft->regions, piece))
				return -ENOMEM;
		}
	}
	if (!draft->regions.count)
		return 0;
	kmapx_array_sort(&draft->regions, compare_regions);
	last = draft->regions.at;
	kmapx_array_for_each(region, &draft->regions) {
		uint64_t offset = region->start - last->start;

		if (region->owner == last->owner &&
		    (offset < last->size ||
		     (region->kind == last->kind && offset - last->size <= KMAPX_HOLE_SIZE))) {
			if (offset + region->size > last->size)
				last->size = offset + region->size;
			continue;
		}
		if (offset < last->size)
			last->size = offset;
		*++last = *region;
	}
	draft->regions.count = (size_t)(last - draft->regions.at) + 1;
	link_to_owners(draft);
	return 0;
}

static int check_regions(const struct kmapx_snapshot *draft, struct kmapx_error *error)
{
	const struct kmapx_region *region, *last = NULL;

	kmapx_array_for_each(region, &draft->regions) {
		if (!kmapx_region_is_placed(region))
			continue;
		if (last && region->start - last->start < last->size)
			return kmapx_fail(error, EINVAL,
					  "%s: regions of %s and %s overlap at 0x%" PRIx64,
					  draft->origin, last->owner->name, region->owner->name,
					  region->start);
		last = region;
	}
	return 0;
}

/* No symbol reaches past its region. */
static void confine_entries(const struct kmapx_region *region)
{
	struct kmapx_entry_run run = kmapx_region_entries(region);
	/* As offsets: the furthest end of those so far, and of those that start lower. */
	uint64_t reach = 0, lower_reach = 0;
	struct kmapx_entry *entry;

	kmapx_array_for_each(entry, &run) {
		uint64_t offset = entry->address - region->start;

		if (entry > run.at && entry[-1].address != entry->address)
			lower_reach = reach;
		entry->is_enclosed = lower_reach > offset;
		if (!kmapx_entry_is_placed(entry))
			continue;
		if (entry->size > region->size - offset) {
			entry->size = region->size - offset;
			entry->basis = KMAPX_BASIS_GAP;
		}
		if (offset + entry->size > reach)
			reach = offset + entry->size;
	}
}

/* A symtab that is shared was finished with the same regions, and is not written to. */
static int index_regions(struct kmapx_snapshot *draft)
{
	size_t *used, most = 0, count;
	struct kmapx_region *region;

	kmapx_array_for_each(region, &draft->regions) {
		if (!kmapx_region_is_placed(region) || region->owner->symtab->is_finished)
			continue;
		confine_entries(region);
		if (kmapx_region_index(region))
			return -ENOMEM;
	}
	used = calloc(draft->owners.count, sizeof(*used));
	if (!used)
		return -ENOMEM;
	kmapx_array_for_each(region, &draft->regions) {
		if (!kmapx_region_is_placed(region))
			continue;
		count = kmapx_region_take_buckets(region, &used[region->owner->index]);
		if (count > most) {
			most = count;
			draft->busiest = region;
		}
	}
	free(used);
	return 0;
}

/* 0 is an address, but not for everything at once. */
static bool addresses_are_hidden(const struct kmapx_snapshot *draft)
{
	size_t zeros = 0;

	for (size_t i = 0; i < draft->owners.count; i++) {
		const struct kmapx_symtab *symtab = draft->owners.at[i]->symtab;

		if (symtab->entries.count && symtab->entries.at[symtab->entries.count - 1].address)
			return false;
		zeros += symtab->entries.count;
	}
	for (size_t i = 0; i < draft->regions.count; i++)
		if (draft->regions.at[i].start)
			return false;
	if (zeros > 1 || draft->regions.count > 1)
		return true;
	zeros = 0;
	for (size_t i = 0; i < draft->modules.count; i++) {
		if (draft->modules.at[i]->base)
			return false;
		zeros += draft->modules.at[i]->has_base;
	}
	return zeros > 0;
}

int kmapx_draft_finish(struct kmapx_snapshot *draft, struct kmapx_error *error)
{
	int err;

	if (kmapx_draft_sort(draft))
		return kmapx_fail_memory(error);
	if (addresses_are_hidden(draft))
		return kmapx_fail_because(error, EPERM, KMAPX_CAUSE_ZERO_ADDRESSES,
					  "%s: " KMAPX_HIDDEN, draft->origin);
	if (!(draft->tables & KMAPX_TABLE_BIT(KMAPX_REGIONS)) && infer_regions(draft))
		return kmapx_fail_memory(error);
	err = check_regions(draft, error);
	if (err)
		return err;
	if (index_regions(draft))
		return kmapx_fail_memory(error);
	for (size_t i = 0; i < draft->owners.count; i++) {
		struct kmapx_owner *owner = draft->owners.at[i];

		if (!owner->symtab->is_finished)
			owner->symtab->is_finished = true;
		owner->nr_symbols_before = draft->nr_symbols;
		draft->nr_symbols += owner->symtab->entries.count;
	}
	if (draft->modules.count)
		draft->caps.lists_modules = true;
	if (draft->history && !draft->loads) {
		draft->loads = kmapx_loads_create(draft);
		if (!draft->loads)
			return kmapx_fail_memory(error);
	}
	return 0;
}

int kmapx_draft_hand_over(struct kmapx_snapshot *draft, int err, struct kmapx_snapshot **snap,
			  struct kmapx_error *error)
{
	err = err ? kmapx_fail_memory(error) : kmapx_draft_finish(draft, error);
	if (err)
		kmapx_snapshot_unref(draft);
	else
		*snap = draft;
	return err;
}
