/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The module's model. An owner is vmlinux, or one load of a module in one
 * state. It holds copies only, so it may outlive what it describes.
 */
#ifndef KMAPX_OWNER_H
#define KMAPX_OWNER_H

#include <linux/kref.h>
#include <linux/module.h>

#include "../common/build_id.h"
#include "../common/core.h"
#include "vec.h"

struct kmapx_region {
	unsigned long start, size;
	enum kmapx_region_kind kind;
};

/* Strings, one after another. A name is kept as its offset. */
struct kmapx_names {
	KMAPX_VEC(char) bytes;
};

struct kmapx_section {
	unsigned long start, size;
	u32 name;
	enum kmapx_basis basis;
};

struct kmapx_symbol {
	unsigned long address, size;
	u32 name;
	char type;
	u8 kind; /* enum kmapx_symbol_kind */
	u8 basis; /* enum kmapx_basis */
};

/* A PLT slot, which becomes a symbol once its target has a name. */
struct kmapx_stub {
	unsigned long address, size, target;
	/* It is no PLT slot, but traces the function that holds @target. */
	bool for_ftrace;
};

struct kmapx_symtab {
	KMAPX_VEC(struct kmapx_symbol) symbols;
	KMAPX_VEC(struct kmapx_stub) stubs;
	struct kmapx_names names;
};

struct kmapx_owner {
	struct kref ref;
	char name[MODULE_NAME_LEN];
	u64 load_id; /* 0 for vmlinux */
	enum module_state state;
	/* Its init memory is part of the description. */
	bool has_init;
	unsigned long core_size;
	struct kmapx_build_id build_id;

	KMAPX_VEC(struct kmapx_region) regions;
	KMAPX_VEC(struct kmapx_section) sections;
	struct kmapx_names section_names;

	/* Under the view lock: symbols on their way to becoming rows, and the rows. */
	struct kmapx_symtab *symtab;
	struct kmapx_text *rows[KMAPX_NR_TABLES];
	/* Of the symbols that were last rendered. It outlasts their rows; 0 before the first. */
	u64 digest;
};

struct kmapx_owners {
	KMAPX_VEC(struct kmapx_owner *) list;
};

static inline const char *kmapx_name(const struct kmapx_names *names, u32 offset)
{
	return names->bytes.at + offset;
}

static inline const char *kmapx_symbol_name(const struct kmapx_symtab *symtab,
					    const struct kmapx_symbol *symbol)
{
	return kmapx_name(&symtab->names, symbol->name);
}

static inline bool kmapx_region_holds(const struct kmapx_region *region, unsigned long address)
{
	return address - region->start < region->size;
}

static inline bool kmapx_region_is_code(const struct kmapx_region *region)
{
	return region->kind == KMAPX_TEXT || region->kind == KMAPX_INIT_TEXT;
}

struct kmapx_symtab *kmapx_symtab_create(void);
void kmapx_symtab_destroy(struct kmapx_symtab *symtab);
int kmapx_symtab_fix(struct kmapx_symtab *symtab);
void kmapx_symtab_unfix(struct kmapx_symtab *symtab);
int kmapx_symtab_add(struct kmapx_symtab *symtab, struct kmapx_symbol symbol, const char *name,
		     size_t length);
void kmapx_symtab_sort(struct kmapx_symtab *symtab);
size_t kmapx_symtab_first_from(const struct kmapx_symtab *symtab, size_t count,
			       unsigned long address);
const char *kmapx_symtab_function_at(const struct kmapx_symtab *symtab, size_t count,
				     unsigned long address);
const char *kmapx_symtab_function_around(const struct kmapx_symtab *symtab, size_t count,
					 unsigned long address);
u64 kmapx_symtab_digest(const struct kmapx_symtab *symtab);
unsigned long kmapx_symtab_marker(const struct kmapx_symtab *symtab, const char *name);

struct kmapx_owner *kmapx_owner_create(void);
void kmapx_owner_put(struct kmapx_owner *owner);
int kmapx_owner_fix(struct kmapx_owner *owner);
void kmapx_owner_cache_symbols(struct kmapx_owner *owner, struct kmapx_text *rows);
void kmapx_owner_forget_symbols(struct kmapx_owner *owner);
unsigned long kmapx_cached_symbols(void);
int kmapx_owner_add_region(struct kmapx_owner *owner, struct kmapx_region region);
int kmapx_owner_add_section(struct kmapx_owner *owner, const char *name, unsigned long start,
			    unsigned long size, enum kmapx_basis basis);
const struct kmapx_region *kmapx_owner_region_at(const struct kmapx_owner *owner,
						 unsigned long address);
unsigned long kmapx_owner_bytes_from(const struct kmapx_owner *owner, unsigned long address);
const struct kmapx_region *kmapx_owner_region(const struct kmapx_owner *owner,
					      enum kmapx_region_kind kind);
const struct kmapx_section *kmapx_owner_section(const struct kmapx_owner *owner, const char *name);

int kmapx_owners_add(struct kmapx_owners *owners, struct kmapx_owner *owner);
void kmapx_owners_deinit(struct kmapx_owners *owners);

#endif
