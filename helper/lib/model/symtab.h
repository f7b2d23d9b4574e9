/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One owner's symbols. Once it is finished a symtab never changes, and snapshots share it. Its
 * arrays hold no pointers, so they can be mapped from a file.
 */
#ifndef KMAPX_MODEL_SYMTAB_H
#define KMAPX_MODEL_SYMTAB_H

#include <stdatomic.h>

#include "common/core.h"
#include "util/array.h"

struct kmapx_entry_run {
	struct kmapx_entry *at;
	size_t count;
};

struct kmapx_symtab {
	atomic_uint refs;
	/* By address, once it is sorted. */
	KMAPX_ARRAY(struct kmapx_entry) entries;
	KMAPX_ARRAY(char) names;
	/* by_name.c and by_address.c say what these hold. The first is empty until it is sorted. */
	KMAPX_ARRAY(uint32_t) by_name, by_address;
	bool is_finished;
	/* It has just been mapped from the index, whose entries have offsets for addresses. */
	bool needs_relocation;
	/* Which load of which owner it is for, and how long its rows are in the module's table. */
	uint64_t key, row_bytes;
	/* Set if the arrays lie in a mapped file, which @keeper keeps there, or else this one. */
	void *mapping;
	size_t mapping_size;
	struct kmapx_symtab *keeper;
};

/* Each of them is counted. */
struct kmapx_symtabs {
	KMAPX_ARRAY(struct kmapx_symtab *) list;
};

struct kmapx_symtab *kmapx_symtab_create(void);
struct kmapx_symtab *kmapx_symtab_ref(struct kmapx_symtab *symtab);
void kmapx_symtab_unref(struct kmapx_symtab *symtab);
void kmapx_symtabs_deinit(struct kmapx_symtabs *symtabs);

/* Both return 0 or -ENOMEM. @size counts the name's NUL. */
int kmapx_symtab_add(struct kmapx_symtab *symtab, struct kmapx_entry entry, const char *name,
		     size_t size);
int kmapx_symtab_sort(struct kmapx_symtab *symtab);
/* Makes a marker of each symbol that has no exact size, and lies within one from the linker. */
void kmapx_symtab_demote_labels(struct kmapx_symtab *symtab);
/* In by_name.c: the last step of sorting. */
int kmapx_symtab_index_names(struct kmapx_symtab *symtab);

/* Those that start within a range. */
struct kmapx_entry_run kmapx_symtab_range(const struct kmapx_symtab *symtab, uint64_t start,
					  uint64_t size);
/* The next one called @name, with or without a suffix. @after is NULL at first. */
const struct kmapx_entry *kmapx_symtab_find(const struct kmapx_symtab *symtab, const char *name,
					    const struct kmapx_entry *after);

/* A linker's constant or a debugger's name, which System.map and nm list and the kernel doesn't. */
static inline bool kmapx_entry_is_absolute(const struct kmapx_entry *entry)
{
	return entry->type == 'a' || entry->type == 'A' || entry->type == 'N';
}

/* The letter can mislead, so this is for where no region tells. */
static inline bool kmapx_entry_has_code_letter(const struct kmapx_entry *entry)
{
	return strchr("tTwW", entry->type);
}

static inline bool kmapx_entry_is_code(const struct kmapx_entry *entry)
{
	return entry->kind == KMAPX_FUNC || entry->kind == KMAPX_STUB ||
	       entry->kind == KMAPX_PREFIX;
}

/* Whether it stands for memory at its address. */
static inline bool kmapx_entry_is_placed(const struct kmapx_entry *entry)
{
	return kmapx_entry_is_code(entry) || entry->kind == KMAPX_OBJECT;
}

static inline bool kmapx_entry_holds(const struct kmapx_entry *entry, uint64_t address)
{
	return address - entry->address < entry->size && kmapx_entry_is_placed(entry);
}

static inline bool kmapx_basis_is_exact(unsigned int basis)
{
	return basis >= KMAPX_BASIS_DECL;
}

#endif
