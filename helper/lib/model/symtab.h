/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A symtab holds one owner's symbols. Once it is finished it never changes, and snapshots share
 * it. Its arrays hold no pointers, so they can be mapped from a file.
 */
#ifndef KMAPX_MODEL_SYMTAB_H
#define KMAPX_MODEL_SYMTAB_H

#include <stdatomic.h>

#include "common/core.h"
#include "model/anchors.h"

/* Consecutive entries of one symtab. An entry is a symbol as it is stored: see common/core.h. */
struct kmapx_entry_run {
	struct kmapx_entry *at;
	size_t count;
};

/* A stub with a nameless target is named after its address, as in "0x3ff7eb0f090@plt". */
struct kmapx_stub_target {
	/* Where the address's digits are among the symtab's names. */
	uint32_t digits, nr_digits;
	uint64_t encoded_address;
};

struct kmapx_symtab {
	atomic_uint refs;
	/* In order of address, once the symtab is sorted. */
	KMAPX_ARRAY(struct kmapx_entry) entries;
	/* The entries' names, each with its NUL. */
	KMAPX_ARRAY(char) names;
	/* The hash table of names, as symtab.c describes it. Empty until the symtab is sorted. */
	KMAPX_ARRAY(uint32_t) by_name;
	/* The buckets of the owner's regions, as lookup.c describes them. */
	KMAPX_ARRAY(uint32_t) by_address;
	/* The symtab may be shared, and must not be written to. */
	bool is_finished;
	/* The symtab is fresh from the index file, and kmapx_index_relocate() has yet to see it. */
	bool needs_relocation;
	/* Not empty if the entries' addresses have stayed encoded: see ->only_searches in load.h.
	 */
	struct kmapx_anchors anchors;
	/* From the index file: the addresses that are to be put back into stubs' names. */
	KMAPX_ARRAY(struct kmapx_stub_target) stub_targets;
	/* A hash that tells which load of which owner the symbols are from. */
	uint64_t key;
	/* How many bytes the symbols' rows take in the kmapx module's table. */
	uint64_t row_bytes;
	/* The mapped file in which the arrays lie, or NULL if they are on the heap. */
	void *mapping;
	size_t mapping_size;
	/* A reference to the symtab that will unmap the file, or NULL if this one will. */
	struct kmapx_symtab *mapping_owner;
};

/* A list that holds a reference to each of its symtabs. */
struct kmapx_symtabs {
	KMAPX_ARRAY(struct kmapx_symtab *) list;
};

/* Returns an empty symtab with one reference, or NULL without memory. */
struct kmapx_symtab *kmapx_symtab_create(void);
struct kmapx_symtab *kmapx_symtab_ref(struct kmapx_symtab *symtab);
/* Drops a reference, and frees the symtab with the last. NULL is ignored. */
void kmapx_symtab_unref(struct kmapx_symtab *symtab);
/* Drops the list's references, and leaves it empty. */
void kmapx_symtabs_deinit(struct kmapx_symtabs *symtabs);

/* Appends @entry with a copy of @name, whose @size counts the NUL. Returns 0 or -ENOMEM. */
int kmapx_symtab_add(struct kmapx_symtab *symtab, struct kmapx_entry entry, const char *name,
		     size_t size);
/* Sorts the entries and hashes their names, as searching needs. Returns 0 or -ENOMEM. */
int kmapx_symtab_sort(struct kmapx_symtab *symtab);
/* Makes a marker of each symbol that has no exact size, and lies within one with an ELF size. */
void kmapx_symtab_demote_labels(struct kmapx_symtab *symtab);

/* Returns the entries that start within @size bytes from @start. They must not be encoded. */
struct kmapx_entry_run kmapx_symtab_range(const struct kmapx_symtab *symtab, uint64_t start,
					  uint64_t size);
/*
 * Returns the next entry that is called @name, with or without a suffix such as ".cold"; or NULL.
 * @after is the previous result, or NULL for the first.
 */
const struct kmapx_entry *kmapx_symtab_find(const struct kmapx_symtab *symtab, const char *name,
					    const struct kmapx_entry *after);
/* The same for a @name that has @length bytes, and may be part of a longer text. */
const struct kmapx_entry *kmapx_symtab_find_word(const struct kmapx_symtab *symtab,
						 const char *name, size_t length,
						 const struct kmapx_entry *after);

/* The string functions read 32 bytes at once, which may reach into the next cache line. */
static inline void kmapx_prefetch_name(const char *name)
{
	__builtin_prefetch(name);
	__builtin_prefetch(name + 32);
}

/* Returns the chain that a search for @name will follow, for kmapx_symtab_prefetch_chains(). */
const uint32_t *kmapx_symtab_chain(const struct kmapx_symtab *symtab, const char *name,
				   size_t length);
/* Brings the entries and names of all the @chains into the CPU's cache. Overwrites @chains. */
void kmapx_symtab_prefetch_chains(const struct kmapx_symtab *symtab, const uint32_t **chains,
				  size_t count);

/* Returns @entry's address, even if that has stayed encoded. */
static inline uint64_t kmapx_symtab_address(const struct kmapx_symtab *symtab,
					    const struct kmapx_entry *entry)
{
	if (symtab->anchors.starts.count)
		return kmapx_anchors_decode(&symtab->anchors, entry->address);
	return entry->address;
}

/* Encodes @address, which lies in one of the owner's regions, if the entries' are encoded. */
static inline uint64_t kmapx_symtab_stored(const struct kmapx_symtab *symtab, uint64_t address)
{
	if (symtab->anchors.starts.count)
		return kmapx_anchors_encode(&symtab->anchors, address);
	return address;
}

/* A linker's constant or a debugger's name, which System.map and nm list and the kernel doesn't. */
static inline bool kmapx_entry_is_absolute(const struct kmapx_entry *entry)
{
	return entry->type == 'a' || entry->type == 'A' || entry->type == 'N';
}

/* Whether kallsyms's letter says code. It can mislead, so ask only where no region tells. */
static inline bool kmapx_entry_has_code_letter(const struct kmapx_entry *entry)
{
	return strchr("tTwW", entry->type);
}

static inline bool kmapx_entry_is_code(const struct kmapx_entry *entry)
{
	return entry->kind == KMAPX_FUNC || entry->kind == KMAPX_STUB ||
	       entry->kind == KMAPX_PREFIX;
}

static inline bool kmapx_entry_is_sized_function(const struct kmapx_entry *entry)
{
	return entry->kind == KMAPX_FUNC && entry->size;
}

/* Returns where ".cold" starts in @name, if that is the cold part of a function; or NULL. */
static inline const char *kmapx_cold_suffix(const char *name)
{
	return strstr(name, ".cold");
}

/* Whether @entry stands for memory at its address. A marker, per-CPU or freed symbol does not. */
static inline bool kmapx_entry_is_placed(const struct kmapx_entry *entry)
{
	return kmapx_entry_is_code(entry) || entry->kind == KMAPX_OBJECT;
}

/* Whether @address lies in the memory that @entry stands for. */
static inline bool kmapx_entry_holds(const struct kmapx_entry *entry, uint64_t address)
{
	return address - entry->address < entry->size && kmapx_entry_is_placed(entry);
}

/* Whether @variable's size is its own, and not only a bound such as the gap to the next symbol. */
static inline bool kmapx_variable_has_known_size(const struct kmapx_entry *variable)
{
	return variable->basis >= KMAPX_BASIS_DATA;
}

/* Whether a size with this @basis is a fact, and not a guess. */
static inline bool kmapx_basis_is_exact(unsigned int basis)
{
	return basis >= KMAPX_BASIS_DECL;
}

#endif
