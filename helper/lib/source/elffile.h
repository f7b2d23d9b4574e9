/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A vmlinux or a .ko on this machine's disk. */
#ifndef KMAPX_SOURCE_ELFFILE_H
#define KMAPX_SOURCE_ELFFILE_H

#include <libelf.h>

#include "map.h"

/* The section that marks a file as kmapx-elf's own. */
#define KMAPX_NOTE_SECTION ".note.kmapx"

/* The one that holds the modules table, to tell later whether the file still fits. */
#define KMAPX_MODULES_SECTION ".kmapx.modules"

struct kmapx_elf_file {
	int fd;
	Elf *elf;
	struct kmapx_build_id build_id;
};

int kmapx_elf_file_open(struct kmapx_elf_file *file, const char *path, struct kmapx_error *error);
void kmapx_elf_file_close(struct kmapx_elf_file *file);
Elf_Scn *kmapx_elf_file_section(const struct kmapx_elf_file *file, const char *name);

#endif
