/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Better sizes for a draft's symbols, from wherever they are recorded. */
#ifndef KMAPX_SIZES_SIZES_H
#define KMAPX_SIZES_SIZES_H

#include "model/builder.h"
#include "util/elf_file.h"

struct kmapx_size_options {
	const char *vmlinux;
	/* Whether to look on this machine; and to ask debuginfod, if that finds no vmlinux. */
	bool search, debuginfod;
};

/* @draft must be sorted. What is looked for and not found is no error. */
typedef int kmapx_size_provider(struct kmapx_snapshot *draft,
				const struct kmapx_size_options *options,
				struct kmapx_error *error);

/* Runs each of those after it. */
kmapx_size_provider kmapx_sizes_add;
kmapx_size_provider kmapx_sizes_from_vmlinux, kmapx_sizes_from_modules, kmapx_sizes_from_btf;

/* Is given a file that has the kernel's build-id. */
typedef int kmapx_vmlinux_user(struct kmapx_snapshot *draft, const struct kmapx_elf_file *file,
			       struct kmapx_error *error);
/* Looks for a vmlinux as @options say, until @use has succeeded with one. */
int kmapx_vmlinux_use(struct kmapx_snapshot *draft, const struct kmapx_size_options *options,
		      kmapx_vmlinux_user *use, struct kmapx_error *error);
/* The steps of that. The first gives the usual places one by one, and false after the last. */
bool kmapx_vmlinux_place(const struct kmapx_kernel *kernel, size_t index, char *path, size_t size);
/* Sets *@path, to free(), to debuginfod's copy. */
int kmapx_vmlinux_fetch(const struct kmapx_kernel *kernel, char **path, struct kmapx_error *error);
/* The same for a reduced copy that an earlier fetch has brought, if there is one. */
bool kmapx_vmlinux_find_reduced(const struct kmapx_build_id *id, char **path);
/* Fails, with nothing to close, unless it is the linker's file for that kernel. */
int kmapx_vmlinux_open(struct kmapx_elf_file *file, const char *path,
		       const struct kmapx_snapshot *snap, struct kmapx_error *error);
/* A number that changes when any file does that it would search. */
uint64_t kmapx_vmlinux_stamp(const struct kmapx_kernel *kernel);

/* A symbol as a provider has it, in ELF's terms. */
struct kmapx_size {
	const char *name;
	uint64_t value, size;
	uint32_t section;
	uint8_t type;
	bool is_global;
};

/* What one provider knows of one owner. Free ->list.at when done. */
struct kmapx_sizes {
	KMAPX_ARRAY(struct kmapx_size) list;
	uint8_t basis;
	/* A symbol's address, less its value here. */
	uint64_t slide;
};

/* The names point into @elf. Returns -ENODATA for a stripped file. */
int kmapx_sizes_read_elf(struct kmapx_sizes *sizes, Elf *elf, struct kmapx_error *error);
/* The same, and it works out the slide. */
int kmapx_sizes_read_vmlinux(struct kmapx_sizes *sizes, const struct kmapx_snapshot *draft,
			     const struct kmapx_elf_file *file, struct kmapx_error *error);
void kmapx_sizes_merge(const struct kmapx_owner *owner, struct kmapx_sizes *sizes);

#endif
