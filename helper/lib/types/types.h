/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The types of a snapshot's variables, from wherever those are recorded. Every type ends up as BTF:
 * the kernel's own is the base, and each owner's builds on it.
 */
#ifndef KMAPX_TYPES_TYPES_H
#define KMAPX_TYPES_TYPES_H

#include "sizes/sizes.h"

struct btf;
struct kmapx_target;
struct kmapx_type_index;

struct kmapx_owner_types {
	/* Split BTF on top of the base. */
	struct btf *btf;
	/* By the index of a symbol: its type's id in @btf if it is a variable with one, or 0. */
	uint32_t *ids;
};

struct kmapx_types {
	/* Holds a reference. */
	struct kmapx_snapshot *snap;
	/* The kernel's own BTF, which is empty if only a vmlinux had types. */
	struct btf *base;
	/* By the index of an owner. */
	struct kmapx_owner_types *owners;
	/* Plain char is signed, though BTF may not say so. */
	bool char_is_signed;
	/* The base shows that clang has compiled the kernel. */
	bool is_by_clang;
	/* The files that the types were read from. */
	struct kmapx_inputs inputs;
};

/*
 * Reads the types that this kernel has on record, and with @uses_table adds the likely ones of the
 * shipped table. Fails if neither @snap's target nor a vmlinux has any.
 */
int kmapx_types_read(struct kmapx_snapshot *snap, const struct kmapx_options *options,
		     bool uses_table, struct kmapx_types **types, struct kmapx_error *error);
/* Reads the types from the DWARF of @file alone, whose addresses are the core's. */
int kmapx_types_read_file(struct kmapx_snapshot *snap, const struct kmapx_elf_file *file,
			  struct kmapx_types **types, struct kmapx_error *error);
/* NULL is ignored. */
void kmapx_types_destroy(struct kmapx_types *types);

/* Leaves @owner with no types of its own. Returns 0 or -ENOMEM. */
int kmapx_types_forget(struct kmapx_types *types, const struct kmapx_owner *owner);
/* Adds the types to a full file. Returns 0 or -ENOMEM. */
int kmapx_types_attach(const struct kmapx_types *types, struct kmapx_file_set *files);

static inline struct btf *kmapx_btf_of(const struct kmapx_types *types,
				       const struct kmapx_owner *owner)
{
	return types->owners[owner->index].btf;
}

/* Returns the place of @entry's type id in kmapx_btf_of() @owner. That id is 0 for no type. */
static inline uint32_t *kmapx_type_of(const struct kmapx_types *types,
				      const struct kmapx_owner *owner,
				      const struct kmapx_entry *entry)
{
	return &types->owners[owner->index].ids[entry - owner->symtab->entries.at];
}

/* Bytes within a variable. A bitfield has every byte that it touches. */
struct kmapx_member {
	uint64_t offset, size;
};

/*
 * Finds the part of @variable at @path, such as ".comm[2]". An empty @path is the whole variable.
 * An array with no length has size 0. Returns 0 or a negative errno.
 */
int kmapx_member_find(const struct kmapx_types *types, const struct kmapx_symbol *variable,
		      const char *path, struct kmapx_member *member, struct kmapx_error *error);
/*
 * Returns the path of the innermost part that holds the byte at @offset, to free(). The path stops
 * short where several do, as in a union. Returns NULL if the variable has no type, or no such part.
 */
char *kmapx_member_at(const struct kmapx_types *types, const struct kmapx_symbol *variable,
		      uint64_t offset);

/* The rest exists only in a build with libbpf. */

/* Whether @owner's BTF adds any types to the base. */
bool kmapx_types_has_own(const struct kmapx_types *types, const struct kmapx_owner *owner);
/* Whether a type from @first_id up to @end_id shows that clang has compiled the code. */
bool kmapx_btf_has_llvm_type(const struct btf *btf, uint32_t first_id, uint32_t end_id);
/* Whether @owner exports a symbol called @name. */
bool kmapx_is_exported(const struct kmapx_owner *owner, const char *name);
/* Returns the id of @owner's first type. The base's types count as the core's. */
uint32_t kmapx_types_first_id(const struct kmapx_types *types, const struct kmapx_owner *owner);

/*
 * The sources that read.c asks, the most trusted first. Each leaves alone a variable that has a
 * type, and returns 0 or a negative errno.
 */

/* A debug vmlinux. Returns -ENODATA if @file has no DWARF. */
int kmapx_types_from_dwarf(struct kmapx_types *types, const struct kmapx_elf_file *file,
			   struct kmapx_error *error);
/* The declarations that the kmapx module's build found in the kernel's headers. */
int kmapx_types_from_headers(struct kmapx_types *types, const struct kmapx_type_index *index,
			     struct kmapx_error *error);
/* What kmapx_types_attach() has put into a full file. */
int kmapx_types_from_attachments(struct kmapx_types *types, struct kmapx_error *error);
/* The table that kmapx ships, from other kernels' debug info. Fails only with -ENOMEM. */
int kmapx_types_from_table(struct kmapx_types *types, const struct kmapx_type_index *index,
			   struct kmapx_target *target, const char *table);

/* That table's rows. The Makefile writes this from the folder "declarations". */
extern const char kmapx_declarations[];

#endif
