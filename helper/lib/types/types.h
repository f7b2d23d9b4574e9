/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Gives variables their types, from wherever those are recorded. Every type ends up as BTF: the
 * kernel's own is the base, and each owner's ->types builds on it.
 */
#ifndef KMAPX_TYPES_TYPES_H
#define KMAPX_TYPES_TYPES_H

#include "sizes/sizes.h"

/* Fails if neither the kernel nor a vmlinux has any types. Call it once for a snapshot. */
int kmapx_types_read(struct kmapx_snapshot *snap, const struct kmapx_size_options *options,
		     struct kmapx_error *error);
/* The same from @file alone, whose addresses are the core's. */
int kmapx_types_read_file(struct kmapx_snapshot *snap, const struct kmapx_elf_file *file,
			  struct kmapx_error *error);

/* Leaves @owner with no types of its own. Returns 0 or -ENOMEM. */
int kmapx_types_forget(struct kmapx_owner *owner);

/* The sources, the most trusted first. Each leaves alone a variable that has a type. */
kmapx_vmlinux_user kmapx_types_from_dwarf;
int kmapx_types_from_headers(struct kmapx_snapshot *snap, struct kmapx_error *error);
int kmapx_types_from_attachments(struct kmapx_snapshot *snap, struct kmapx_error *error);

/* In attached.c. Sets @btf to @owner's from a full file, or for NULL the kernel's, if it has any.
 */
int kmapx_attached_btf_read(const struct kmapx_snapshot *snap, const struct kmapx_owner *owner,
			    struct btf **btf, struct kmapx_error *error);
/* Returns 0 or -ENOMEM. */
int kmapx_attach_types(struct kmapx_file_set *files, const struct kmapx_snapshot *snap);
/* In sound.c. Whether every name and type that @btf refers to is there, with no endless chain. */
bool kmapx_btf_is_sound(const struct btf *btf);

#endif
