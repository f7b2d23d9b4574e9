/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ELF files that describe a kernel: one made from a snapshot, and a reduced vmlinux. */
#ifndef KMAPX_ELF_KERNEL_H
#define KMAPX_ELF_KERNEL_H

#include "debuginfo.h"
#include "elf/image.h"
#include "util/elf_file.h"

/*
 * Writes one file for a whole kernel, with whatever code, unwind rows and types @debug has. Its
 * addresses are the run-time ones. @fd must be an empty file that can seek. Returns 0 or a negative
 * errno.
 */
int kmapx_kernel_elf_write(const struct kmapx_debuginfo *debug, int fd, struct kmapx_error *error);

/* drgn takes a file for each owner. This holds what all those files are made from. */
struct kmapx_drgn_writer {
	const struct kmapx_debuginfo *debug;
	/* From kmapx_find_unique_tags(). */
	bool *has_unique_tag;
};

/* @debug must have types, and outlive @writer. */
void kmapx_drgn_writer_init(struct kmapx_drgn_writer *writer, const struct kmapx_debuginfo *debug);
void kmapx_drgn_writer_deinit(struct kmapx_drgn_writer *writer);
/*
 * Like kmapx_kernel_elf_write(), for @owner alone. drgn moves only the core, so the core's file has
 * the slide taken off its addresses. A module's file relies on the core's for the core's types.
 */
int kmapx_drgn_writer_write(const struct kmapx_drgn_writer *writer, const struct kmapx_owner *owner,
			    int fd, struct kmapx_error *error);

/*
 * Writes what kmapx needs of a debug vmlinux, as a file small enough to hand to every machine.
 * @fd must be an empty file that can seek, and be read. Returns 0 or a negative errno.
 */
int kmapx_reduced_write(const struct kmapx_elf_file *vmlinux, int fd, struct kmapx_error *error);

/* Has @image write link-time addresses. A @slide of 0 keeps the run-time ones. */
void kmapx_image_undo_slide(struct kmapx_image *image, const struct kmapx_snapshot *snap,
			    uint64_t slide);

/* Returns ELF's st_info for @symbol: its binding and its type. */
uint8_t kmapx_entry_elf_info(const struct kmapx_entry *symbol);

/*
 * Returns an array to free(). By the id of a type in the base BTF, it says whether that is a
 * struct, a union or an enum whose name no other has.
 */
bool *kmapx_find_unique_tags(const struct kmapx_types *types);

/*
 * Adds @types as DWARF types, functions and variables, and adds the kernel's BTF itself. If @only
 * is set, the other owners are left out, and so is the BTF. A module needs @has_unique_tag.
 * @unwind has each owner's entries, at which arguments get locations; or it is NULL.
 */
void kmapx_image_add_types(struct kmapx_image *image, const struct kmapx_types *types,
			   const struct kmapx_unwind *unwind, const struct kmapx_owner *only,
			   const bool *has_unique_tag);

/* Fills @all, which is empty, with the rows of @count @owners, in order of address. */
void kmapx_rows_gather(struct kmapx_unwind *all, const struct kmapx_unwind *owners, size_t count);

/*
 * Adds .debug_frame for the owner @only, or for all owners if that is NULL, and sets @image's entry
 * point. @unwind has the rows of each of @snap's owners. Returns false, having done nothing, if
 * there are no rows.
 */
bool kmapx_call_frames_add(struct kmapx_image *image, const struct kmapx_snapshot *snap,
			   const struct kmapx_unwind *unwind, const struct kmapx_owner *only,
			   bool is_for_drgn);

#endif
