/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Better sizes for a draft's symbols, from wherever they are recorded. */
#ifndef KMAPX_SIZES_SIZES_H
#define KMAPX_SIZES_SIZES_H

#include "sizes/debug_files.h"

struct btf;

/*
 * Applies sizes from vmlinux, .ko files and BTF, in that order. @draft must be sorted. What is
 * looked for and not found is no error.
 */
int kmapx_sizes_add(struct kmapx_snapshot *draft, const struct kmapx_size_options *options,
		    struct kmapx_error *error);
/* The last step of kmapx_sizes_add(). */
int kmapx_sizes_from_btf(struct kmapx_snapshot *draft, const struct kmapx_size_options *options,
			 struct kmapx_error *error);

/* That same step, for a caller that has the kernel's @btf. */
int kmapx_sizes_apply_btf(struct kmapx_snapshot *draft, const struct btf *btf,
			  struct kmapx_error *error);

/* A symbol as a file records it, in ELF's terms. */
struct kmapx_size {
	const char *name;
	uint64_t value, size;
	/* The section's index, and an STT_* type. */
	uint32_t section;
	uint8_t type;
	bool is_global;
};

/* What one file records of one owner. Free ->list.at when done. */
struct kmapx_sizes {
	KMAPX_ARRAY(struct kmapx_size) list;
	/* The KMAPX_BASIS_* that the sizes get. */
	uint8_t basis;
	/* A symbol's address, less its value here. */
	uint64_t slide;
};

/* Reads @elf's defined symbols, whose names point into it. Returns -ENODATA for a stripped file. */
int kmapx_sizes_read_elf(struct kmapx_sizes *sizes, Elf *elf, struct kmapx_error *error);
/* Like kmapx_sizes_read_elf(), and works out the slide from _stext. */
int kmapx_sizes_read_vmlinux(struct kmapx_sizes *sizes, const struct kmapx_snapshot *draft,
			     const struct kmapx_elf_file *file, struct kmapx_error *error);
/* Returns @owner's symbol with both that @address and that @name, or NULL. */
const struct kmapx_entry *kmapx_owner_entry_at(const struct kmapx_owner *owner, uint64_t address,
					       const char *name);
/*
 * For a table without a build-id. Fails unless @file has every symbol of the core where the table
 * has it, and the table has most of the file's functions.
 */
int kmapx_sizes_check_vmlinux(const struct kmapx_snapshot *snap, const struct kmapx_elf_file *file,
			      struct kmapx_error *error);
/*
 * Gives each of @owner's symbols the size of the one in @sizes with both its name and its address,
 * unless it has a size of a better basis. This sorts @sizes.
 */
void kmapx_sizes_merge(const struct kmapx_owner *owner, struct kmapx_sizes *sizes);

#endif
