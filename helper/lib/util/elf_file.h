/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An ELF file on this machine's disk, such as a vmlinux or a .ko. */
#ifndef KMAPX_UTIL_ELF_FILE_H
#define KMAPX_UTIL_ELF_FILE_H

#include <gelf.h>

#include "common/build_id.h"
#include "util/error.h"

struct kmapx_elf_file {
	/* The file as it lies on the disk. */
	int fd;
	/* A decompressed copy in memory, or -1 if the file isn't compressed. */
	int unpacked_fd;
	Elf *elf;
	struct kmapx_build_id build_id;
};

/* The file may be compressed. On failure there is nothing to close. */
int kmapx_elf_file_open(struct kmapx_elf_file *file, const char *path, struct kmapx_error *error);
void kmapx_elf_file_close(struct kmapx_elf_file *file);

/* Sets @id, if the file has a build-id. */
void kmapx_elf_build_id(Elf *elf, struct kmapx_build_id *id);
/* Whether "kmapx-elf --reduce" has made the file. */
bool kmapx_elf_is_reduced(Elf *elf);
/* Returns the first section of that name, or NULL. */
Elf_Scn *kmapx_elf_section(Elf *elf, const char *name);
/* Returns the section's name and fills in @header; or NULL if either can't be read. */
const char *kmapx_elf_section_name(Elf *elf, Elf_Scn *scn, GElf_Shdr *header);
/* Whether the file has DWARF's line table. */
bool kmapx_elf_file_has_lines(const struct kmapx_elf_file *file);
/* Whether the file holds instructions, as a separate debug file does not. */
bool kmapx_elf_file_has_code(const struct kmapx_elf_file *file);

/* The physical address of a segment of /proc/kcore that is not the image or the linear map. */
#define KMAPX_NO_PHYSICAL_ADDRESS UINT64_MAX

/* Whether @fd has /proc/kcore open, under any name. It reads only the file's headers. */
bool kmapx_is_kcore(int fd);

#endif
