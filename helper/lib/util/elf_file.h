/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A vmlinux or a .ko on this machine's disk. */
#ifndef KMAPX_UTIL_ELF_FILE_H
#define KMAPX_UTIL_ELF_FILE_H

#include <gelf.h>

#include "common/build_id.h"
#include "util/error.h"

struct kmapx_elf_file {
	/* The second is -1 unless the file is compressed. */
	int fd, unpacked_fd;
	Elf *elf;
	struct kmapx_build_id build_id;
};

int kmapx_elf_file_open(struct kmapx_elf_file *file, const char *path, struct kmapx_error *error);
void kmapx_elf_file_close(struct kmapx_elf_file *file);
Elf_Scn *kmapx_elf_file_section(const struct kmapx_elf_file *file, const char *name);
/* It fills in @header too. Returns NULL if either can't be read. */
const char *kmapx_elf_section_name(Elf *elf, Elf_Scn *scn, GElf_Shdr *header);
bool kmapx_elf_file_has_lines(const struct kmapx_elf_file *file);
bool kmapx_elf_file_has_code(const struct kmapx_elf_file *file);

#endif
