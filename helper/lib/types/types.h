/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The types of a snapshot's variables, from wherever those are recorded. Every type ends up as BTF:
 * the kernel's own is the base, and each owner's builds on it.
 */
#ifndef KMAPX_TYPES_TYPES_H
#define KMAPX_TYPES_TYPES_H

#include "sizes/sizes.h"

struct btf;

struct kmapx_owner_types {
	struct btf *btf;
	/* By the index of a symbol: its type's id in @btf if it is a variable with one, or 0. */
	uint32_t *ids;
};

struct kmapx_types {
	/* A reference. */
	struct kmapx_snapshot *snap;
	/* The kernel's own BTF, which is empty if only a vmlinux had types. */
	struct btf *base;
	/* By the index of an owner. */
	struct kmapx_owner_types *owners;
	/* No vmlinux, module or BTF has said what types the global variables have. */
	bool lacks_declarations;
	/* The declarations say so. Without them only BTF can. */
	bool char_is_signed;
	struct kmapx_inputs inputs;
};

/* Fails if neither @snap's target nor a vmlinux has any types. */
int kmapx_types_read(struct kmapx_snapshot *snap, const struct kmapx_options *options,
		     struct kmapx_types **types, struct kmapx_error *error);
/* Reads them from @file alone, whose addresses are the core's. */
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

static inline uint32_t *kmapx_type_of(const struct kmapx_types *types,
				      const struct kmapx_owner *owner,
				      const struct kmapx_entry *entry)
{
	return &types->owners[owner->index].ids[entry - owner->symtab->entries.at];
}

/* The sources, the most trusted first. Each leaves alone a variable that has a type. */
int kmapx_types_from_dwarf(struct kmapx_types *types, const struct kmapx_elf_file *file,
			   struct kmapx_error *error);
int kmapx_types_from_headers(struct kmapx_types *types, struct kmapx_error *error);
int kmapx_types_from_attachments(struct kmapx_types *types, struct kmapx_error *error);

#endif
