// SPDX-License-Identifier: GPL-2.0-or-later
/* Symbol tables and owners: filling them, searching them and letting them go. */
#include <linux/hash.h>
#include <linux/sort.h>
#include <linux/string.h>

#include "owner.h"
#include "text.h"

/* How many symbol rows all owners hold. */
static atomic_long_t cached_symbols;

static int names_add(struct kmapx_names *names, const char *name, size_t length, u32 *offset)
{
	int err = kmapx_vec_reserve(&names->bytes, length + 1);
	char *copy;

	if (err)
		return err;
	*offset = names->bytes.count;
	copy = names->bytes.at + *offset;
	memcpy(copy, name, length);
	copy[length] = '\0';
	names->bytes.count += length + 1;
	return 0;
}

struct kmapx_symtab *kmapx_symtab_create(void)
{
	return kzalloc(sizeof(struct kmapx_symtab), KMAPX_GFP);
}

void kmapx_symtab_destroy(struct kmapx_symtab *symtab)
{
	if (!symtab)
		return;
	kmapx_vec_free(&symtab->symbols);
	kmapx_vec_free(&symtab->stubs);
	kmapx_vec_free(&symtab->names.bytes);
	kfree(symtab);
}

/* Empties it, and keeps it from allocating: see kmapx_vec_fix(). */
int kmapx_symtab_fix(struct kmapx_symtab *symtab)
{
	return kmapx_vec_fix(&symtab->symbols, 0)	?:
		       kmapx_vec_fix(&symtab->stubs, 0) ?:
							  kmapx_vec_fix(&symtab->names.bytes, 0);
}

void kmapx_symtab_unfix(struct kmapx_symtab *symtab)
{
	symtab->symbols.fixed = false;
	symtab->stubs.fixed = false;
	symtab->names.bytes.fixed = false;
}

int kmapx_symtab_add(struct kmapx_symtab *symtab, struct kmapx_symbol symbol, const char *name,
		     size_t length)
{
	int err = names_add(&symtab->names, name, length, &symbol.name);

	return err ?: kmapx_vec_push(&symtab->symbols, symbol);
}

/* Aliases keep the order that they came in, which their names' offsets record. */
static int compare_symbols(const void *left, const void *right)
{
	const struct kmapx_symbol *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return (a->name > b->name) - (a->name < b->name);
}

void kmapx_symtab_sort(struct kmapx_symtab *symtab)
{
	struct kmapx_symbol *at = symtab->symbols.at;
	size_t i;

	/* kallsyms arrives sorted, and sort() would take as long regardless. */
	for (i = 1; i < symtab->symbols.count; i++) {
		if (at[i - 1].address > at[i].address) {
			sort(at, symtab->symbols.count, sizeof(*at), compare_symbols, NULL);
			return;
		}
	}
}

/* The index of the first symbol at or above @address, among the first @count. */
size_t kmapx_symtab_first_from(const struct kmapx_symtab *symtab, size_t count,
			       unsigned long address)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symtab->symbols.at[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The name of the function that @address is in, or NULL. The first @count must be sorted. */
const char *kmapx_symtab_function_around(const struct kmapx_symtab *symtab, size_t count,
					 unsigned long address)
{
	const struct kmapx_symbol *at = symtab->symbols.at;
	size_t i = kmapx_symtab_first_from(symtab, count, address + 1);

	while (i && at[i - 1].kind != KMAPX_FUNC)
		i--;
	if (!i || address - at[i - 1].address >= at[i - 1].size)
		return NULL;
	return kmapx_symtab_function_at(symtab, count, at[i - 1].address);
}

/* The function that starts at @address, among the first @count symbols, which are sorted. */
const char *kmapx_symtab_function_at(const struct kmapx_symtab *symtab, size_t count,
				     unsigned long address)
{
	const struct kmapx_symbol *at = symtab->symbols.at;
	size_t low = kmapx_symtab_first_from(symtab, count, address);

	for (; low < count && at[low].address == address; low++)
		if (at[low].kind == KMAPX_FUNC)
			return kmapx_symbol_name(symtab, &at[low]);
	return NULL;
}

static u64 mix(u64 digest, u64 value)
{
	return rol64(digest ^ value, 32) * GOLDEN_RATIO_64;
}

/*
 * A hash, never 0, of what can differ when one owner's symbols are read twice: a size that
 * came from code which has been patched since, or the PLT slots that are in use.
 */
u64 kmapx_symtab_digest(const struct kmapx_symtab *symtab)
{
	const struct kmapx_symbol *symbol;
	const struct kmapx_stub *stub;
	u64 digest = symtab->names.bytes.count;

	kmapx_vec_for_each(symbol, &symtab->symbols)
		digest = mix(digest, (u64)symbol->size << 8 | symbol->basis);
	kmapx_vec_for_each(stub, &symtab->stubs)
		digest = mix(digest, stub->target);
	return digest ?: 1;
}

/* The address of one of the linker script's symbols, or 0. */
unsigned long kmapx_symtab_marker(const struct kmapx_symtab *symtab, const char *name)
{
	const struct kmapx_symbol *symbol;

	kmapx_vec_for_each(symbol, &symtab->symbols)
		if (symbol->kind == KMAPX_MARKER &&
		    !strcmp(kmapx_symbol_name(symtab, symbol), name))
			return symbol->address;
	return 0;
}

struct kmapx_owner *kmapx_owner_create(void)
{
	struct kmapx_owner *owner = kzalloc(sizeof(*owner), KMAPX_GFP);

	if (owner)
		kref_init(&owner->ref);
	return owner;
}

/* Empties its layout, and keeps that from allocating. The room is what most modules need. */
int kmapx_owner_fix(struct kmapx_owner *owner)
{
	return kmapx_vec_fix(&owner->regions, 8)	   ?:
		       kmapx_vec_fix(&owner->sections, 32) ?:
		       kmapx_vec_fix(&owner->section_names.bytes, 512);
}

unsigned long kmapx_cached_symbols(void)
{
	return atomic_long_read(&cached_symbols);
}

/* Takes @rows over, in place of the owner's symbol rows. Either may be NULL. */
void kmapx_owner_cache_symbols(struct kmapx_owner *owner, struct kmapx_text *rows)
{
	struct kmapx_text *old = owner->rows[KMAPX_SYMBOLS];

	atomic_long_add((long)(rows ? rows->rows : 0) - (long)(old ? old->rows : 0),
			&cached_symbols);
	owner->rows[KMAPX_SYMBOLS] = rows;
	kmapx_text_retire(old);
}

static void owner_release(struct kref *ref)
{
	struct kmapx_owner *owner = container_of(ref, struct kmapx_owner, ref);
	int table;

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

/* Drops the cached symbol rows unless a file is using them. */
void kmapx_owner_forget_symbols(struct kmapx_owner *owner)
{
	struct kmapx_text *rows = owner->rows[KMAPX_SYMBOLS];

	/* An open that failed may have left its copy. */
	kmapx_symtab_destroy(owner->symtab);
	owner->symtab = NULL;
	if (rows && !kmapx_text_is_shared(rows))
		kmapx_owner_cache_symbols(owner, NULL);
}

int kmapx_owner_add_region(struct kmapx_owner *owner, struct kmapx_region region)
{
	return region.size ? kmapx_vec_push(&owner->regions, region) : 0;
}

int kmapx_owner_add_section(struct kmapx_owner *owner, const char *name, unsigned long start,
			    unsigned long size, enum kmapx_basis basis)
{
	struct kmapx_section section = { .start = start, .size = size, .basis = basis };
	int err = names_add(&owner->section_names, name, strlen(name), &section.name);

	return err ?: kmapx_vec_push(&owner->sections, section);
}

/* Per-CPU values are not addresses, so that area never matches. */
const struct kmapx_region *kmapx_owner_region_at(const struct kmapx_owner *owner,
						 unsigned long address)
{
	const struct kmapx_region *region;

	kmapx_vec_for_each(region, &owner->regions)
		if (region->kind != KMAPX_PERCPU_AREA && kmapx_region_holds(region, address))
			return region;
	return NULL;
}

/* How far it is from @address to the end of its region; 0 if the owner has none there. */
unsigned long kmapx_owner_bytes_from(const struct kmapx_owner *owner, unsigned long address)
{
	const struct kmapx_region *region = kmapx_owner_region_at(owner, address);

	return region ? region->start + region->size - address : 0;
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

const struct kmapx_section *kmapx_owner_section(const struct kmapx_owner *owner, const char *name)
{
	const struct kmapx_section *section;

	kmapx_vec_for_each(section, &owner->sections)
		if (!strcmp(kmapx_name(&owner->section_names, section->name), name))
			return section;
	return NULL;
}

/* Takes a reference of its own. */
int kmapx_owners_add(struct kmapx_owners *owners, struct kmapx_owner *owner)
{
	int err = kmapx_vec_push(&owners->list, owner);

	if (!err)
		kref_get(&owner->ref);
	return err;
}

void kmapx_owners_deinit(struct kmapx_owners *owners)
{
	struct kmapx_owner **owner;

	kmapx_vec_for_each(owner, &owners->list)
		kmapx_owner_put(*owner);
	kmapx_vec_free(&owners->list);
}
