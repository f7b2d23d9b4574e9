// SPDX-License-Identifier: GPL-2.0-or-later
/* An owner's lifetime, its regions and sections, and its cached symbol rows. */
#include <linux/string.h>

#include "owner.h"

/* Enough for most modules, so that the first copy usually fits. */
#define USUAL_NR_REGIONS 8
#define USUAL_NR_SECTIONS 32
#define USUAL_SECTION_NAMES_SIZE 512

static atomic_long_t nr_cached_symbols;

struct kmapx_owner *kmapx_owner_create(void)
{
	struct kmapx_owner *owner = kzalloc(sizeof(*owner), KMAPX_GFP);

	if (!owner)
		return NULL;
	kref_init(&owner->ref);
	return owner;
}

static void owner_release(struct kref *ref)
{
	struct kmapx_owner *owner = container_of(ref, struct kmapx_owner, ref);
	int table;

	/* The symbol rows go first, because the shrinker counts them. */
	kmapx_owner_cache_symbols(owner, NULL);
	for (table = 0; table < KMAPX_NR_TABLES; table++)
		kmapx_text_retire(owner->rows[table]);
	kmapx_symtab_destroy(owner->symtab);
	kmapx_vec_free(&owner->regions);
	kmapx_vec_free(&owner->sections);
	kmapx_vec_free(&owner->section_names.bytes);
	kfree(owner);
}

void kmapx_owner_put(struct kmapx_owner *owner)
{
	if (owner)
		kref_put(&owner->ref, owner_release);
}

int kmapx_owner_prealloc(struct kmapx_owner *owner)
{
	int err;

	err = kmapx_vec_prealloc(&owner->regions, USUAL_NR_REGIONS);
	if (err)
		return err;
	err = kmapx_vec_prealloc(&owner->sections, USUAL_NR_SECTIONS);
	if (err)
		return err;
	return kmapx_vec_prealloc(&owner->section_names.bytes, USUAL_SECTION_NAMES_SIZE);
}

int kmapx_owner_add_region(struct kmapx_owner *owner, struct kmapx_region region)
{
	if (!region.size)
		return 0;
	return kmapx_vec_push(&owner->regions, region);
}

int kmapx_owner_add_section(struct kmapx_owner *owner, const char *name, unsigned long start,
			    unsigned long size, enum kmapx_basis basis)
{
	struct kmapx_section section = { .start = start, .size = size, .basis = basis };
	int err;

	err = kmapx_strtab_add(&owner->section_names, name, strlen(name), &section.name);
	if (err)
		return err;
	return kmapx_vec_push(&owner->sections, section);
}

const struct kmapx_region *kmapx_owner_region(const struct kmapx_owner *owner,
					      enum kmapx_region_kind kind)
{
	const struct kmapx_region *region;

	kmapx_vec_for_each(region, &owner->regions)
		if (region->kind == kind)
			return region;
	return NULL;
}

const struct kmapx_region *kmapx_owner_region_at(const struct kmapx_owner *owner,
						 unsigned long address)
{
	const struct kmapx_region *region;

	/* Per-CPU values are not addresses, so that area never matches. */
	kmapx_vec_for_each(region, &owner->regions)
		if (region->kind != KMAPX_PERCPU_AREA && kmapx_region_holds(region, address))
			return region;
	return NULL;
}

const struct kmapx_section *kmapx_owner_section(const struct kmapx_owner *owner, const char *name)
{
	const struct kmapx_section *section;

	kmapx_vec_for_each(section, &owner->sections)
		if (!strcmp(kmapx_strtab_get(&owner->section_names, section->name), name))
			return section;
	return NULL;
}

unsigned long kmapx_owner_bytes_from(const struct kmapx_owner *owner, unsigned long address)
{
	const struct kmapx_region *region = kmapx_owner_region_at(owner, address);

	if (!region)
		return 0;
	return region->start + region->size - address;
}

void kmapx_owner_cache_symbols(struct kmapx_owner *owner, struct kmapx_text *rows)
{
	struct kmapx_text *old = owner->rows[KMAPX_SYMBOLS];
	long change = 0;

	if (rows)
		change += rows->rows;
	if (old)
		change -= old->rows;
	atomic_long_add(change, &nr_cached_symbols);

	owner->rows[KMAPX_SYMBOLS] = rows;
	kmapx_text_retire(old);
}

void kmapx_owner_evict_symbols(struct kmapx_owner *owner)
{
	struct kmapx_text *rows = owner->rows[KMAPX_SYMBOLS];

	/* An open that failed may have left its copy. */
	kmapx_symtab_destroy(owner->symtab);
	owner->symtab = NULL;

	/* Any reference but the owner's is an open file's. */
	if (rows && kref_read(&rows->ref) == 1)
		kmapx_owner_cache_symbols(owner, NULL);
}

unsigned long kmapx_nr_cached_symbols(void)
{
	return atomic_long_read(&nr_cached_symbols);
}

int kmapx_owners_add(struct kmapx_owners *owners, struct kmapx_owner *owner)
{
	int err;

	err = kmapx_vec_push(&owners->list, owner);
	if (err)
		return err;
	kref_get(&owner->ref);
	return 0;
}

void kmapx_owners_deinit(struct kmapx_owners *owners)
{
	struct kmapx_owner **owner;

	kmapx_vec_for_each(owner, &owners->list)
		kmapx_owner_put(*owner);
	kmapx_vec_free(&owners->list);
}
