/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The module's data. An owner is vmlinux, or one load of a module in one state. It holds copies
 * only, so it may outlive what it describes. Its symbols are copied into a symtab, and then
 * rendered as a text.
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

/* Strings, one after another, as in ELF. A name is kept as its offset. */
struct kmapx_strtab {
	KMAPX_VEC(char) bytes;
};

struct kmapx_section {
	unsigned long start, size;
	u32 name;
	enum kmapx_basis basis;
};

/* A PLT slot or an ftrace stub, which becomes a symbol once its target has a name. */
struct kmapx_stub {
	unsigned long address, size, target;
	/* The stub traces the function that holds @target. */
	bool for_ftrace;
};

struct kmapx_symtab {
	KMAPX_VEC(struct kmapx_entry) symbols;
	KMAPX_VEC(struct kmapx_stub) stubs;
	struct kmapx_strtab names;
};

/* Rendered rows, which never change and are shared between open files. */
struct kmapx_text {
	struct kref ref;
	size_t size, rows;
	char bytes[];
};

struct kmapx_owner {
	struct kref ref;
	char name[MODULE_NAME_LEN];
	u64 load_id; /* 0 for vmlinux */
	enum module_state state;
	/* The module's init memory is part of the description. */
	bool has_init;
	unsigned long core_size;
	struct kmapx_build_id build_id;

	KMAPX_VEC(struct kmapx_region) regions;
	KMAPX_VEC(struct kmapx_section) sections;
	struct kmapx_strtab section_names;

	/* view_lock protects the rest. @symtab lasts only until its rows have been rendered. */
	struct kmapx_symtab *symtab;
	struct kmapx_text *rows[KMAPX_NR_TABLES];
	/* A hash of the symbols that were last rendered, or 0. It outlasts their rows. */
	u64 digest;
};

/* Holds a reference to each owner. */
struct kmapx_owners {
	KMAPX_VEC(struct kmapx_owner *) list;
};

static inline bool kmapx_region_holds(const struct kmapx_region *region, unsigned long address)
{
	return address - region->start < region->size;
}

static inline bool kmapx_region_is_code(const struct kmapx_region *region)
{
	return region->kind == KMAPX_TEXT || region->kind == KMAPX_INIT_TEXT;
}

/* symtab.c */

/* Appends @length bytes of @name and a NUL, and sets @offset to where they start. */
int kmapx_strtab_add(struct kmapx_strtab *strtab, const char *name, size_t length, u32 *offset);

static inline const char *kmapx_strtab_get(const struct kmapx_strtab *strtab, u32 offset)
{
	return strtab->bytes.at + offset;
}

static inline const char *kmapx_symbol_name(const struct kmapx_symtab *symtab,
					    const struct kmapx_entry *symbol)
{
	return kmapx_strtab_get(&symtab->names, symbol->name);
}

struct kmapx_symtab *kmapx_symtab_create(void);
void kmapx_symtab_destroy(struct kmapx_symtab *symtab);
/* Empties the symtab, and keeps it from allocating: see kmapx_vec_prealloc(). */
int kmapx_symtab_prealloc(struct kmapx_symtab *symtab);
/* Lets a preallocated symtab allocate again. */
void kmapx_symtab_allow_growth(struct kmapx_symtab *symtab);
int kmapx_symtab_add(struct kmapx_symtab *symtab, struct kmapx_entry symbol, const char *name,
		     size_t length);
void kmapx_symtab_sort(struct kmapx_symtab *symtab);

/* The searches by address look at the first @count symbols, which must be sorted. */

/* Returns the index of the first symbol at or above @address, or @count. */
size_t kmapx_symtab_lower_bound(const struct kmapx_symtab *symtab, size_t count,
				unsigned long address);
/* Returns the name of the function that starts at @address, or NULL. */
const char *kmapx_symtab_function_at(const struct kmapx_symtab *symtab, size_t count,
				     unsigned long address);
/* Returns the name of the function that holds @address, or NULL. */
const char *kmapx_symtab_function_around(const struct kmapx_symtab *symtab, size_t count,
					 unsigned long address);

/* Returns the address of one of the linker script's markers, or 0. */
unsigned long kmapx_symtab_marker(const struct kmapx_symtab *symtab, const char *name);
/* Returns a hash, never 0, of what can differ when one owner's symbols are read twice. */
u64 kmapx_symtab_digest(const struct kmapx_symtab *symtab);

/* text.c */

typedef void (*kmapx_render_fn)(struct kmapx_textbuf *buf, const void *subject);

/*
 * Calls @render twice, to measure and then to write. Returns a new text, or NULL. The caller drops
 * its reference with kmapx_text_retire().
 */
struct kmapx_text *kmapx_text_render(kmapx_render_fn render, const void *subject);
/* Does the same, but calls @render only once if the text does take @likely_size bytes. */
struct kmapx_text *kmapx_text_render_sized(kmapx_render_fn render, const void *subject,
					   size_t likely_size);
/* Drops the creator's reference. Until it is freed, the text then counts as open files' memory. */
void kmapx_text_retire(struct kmapx_text *text);
/* Take and drop an open file's reference. */
struct kmapx_text *kmapx_text_get(struct kmapx_text *text);
void kmapx_text_put(struct kmapx_text *text);
/* Returns how many bytes the allocators really handed out for @text. */
size_t kmapx_text_footprint(const struct kmapx_text *text);

/* Account for other memory that open files keep alive. */
void kmapx_readers_charge(size_t bytes);
void kmapx_readers_uncharge(size_t bytes);
/* Whether open files hold so much memory that they are refused more. */
bool kmapx_readers_over_limit(void);

/* owner.c */

struct kmapx_owner *kmapx_owner_create(void);
void kmapx_owner_put(struct kmapx_owner *owner);
/* Empties the owner's layout, and keeps that from allocating: see kmapx_vec_prealloc(). */
int kmapx_owner_prealloc(struct kmapx_owner *owner);

/* Passes over a region that is empty. */
int kmapx_owner_add_region(struct kmapx_owner *owner, struct kmapx_region region);
int kmapx_owner_add_section(struct kmapx_owner *owner, const char *name, unsigned long start,
			    unsigned long size, enum kmapx_basis basis);
/* The searches return NULL if there is no match. */
const struct kmapx_region *kmapx_owner_region(const struct kmapx_owner *owner,
					      enum kmapx_region_kind kind);
const struct kmapx_region *kmapx_owner_region_at(const struct kmapx_owner *owner,
						 unsigned long address);
const struct kmapx_section *kmapx_owner_section(const struct kmapx_owner *owner, const char *name);
/* Returns the distance from @address to the end of its region, or 0 if it is in none. */
unsigned long kmapx_owner_bytes_from(const struct kmapx_owner *owner, unsigned long address);

/* Replaces the owner's cached symbol rows with @rows, which it takes over. @rows may be NULL. */
void kmapx_owner_cache_symbols(struct kmapx_owner *owner, struct kmapx_text *rows);
/* Drops the cached symbol rows, unless a file is using them. */
void kmapx_owner_evict_symbols(struct kmapx_owner *owner);
/* Returns how many symbol rows all owners have cached. */
unsigned long kmapx_nr_cached_symbols(void);

/* Takes a reference of its own. */
int kmapx_owners_add(struct kmapx_owners *owners, struct kmapx_owner *owner);
void kmapx_owners_deinit(struct kmapx_owners *owners);

#endif
