// SPDX-License-Identifier: GPL-2.0-or-later
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#include "source/elffile.h"

/* It may be compressed with gzip, xz or zstd. On failure there is nothing to close. */
int kmapx_elf_file_open(struct kmapx_elf_file *file, const char *path, struct kmapx_error *error)
{
	const void *id;
	ssize_t size;

	*file = (struct kmapx_elf_file){ .fd = open(path, O_RDONLY | O_CLOEXEC) };
	if (file->fd < 0)
		return kmapx_fail_errno(error, "cannot open %s", path);
	elf_version(EV_CURRENT);
	file->elf = dwelf_elf_begin(file->fd);
	if (elf_kind(file->elf) != ELF_K_ELF) {
		kmapx_elf_file_close(file);
		return kmapx_fail(error, ENOEXEC, "%s is not an ELF file", path);
	}
	size = dwelf_elf_gnu_build_id(file->elf, &id);
	if (size > 0 && size <= KMAPX_BUILD_ID_MAX) {
		file->build_id.size = (uint8_t)size;
		memcpy(file->build_id.bytes, id, (size_t)size);
	}
	return 0;
}

void kmapx_elf_file_close(struct kmapx_elf_file *file)
{
	elf_end(file->elf);
	close(file->fd);
}

Elf_Scn *kmapx_elf_file_section(const struct kmapx_elf_file *file, const char *name)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	while ((scn = elf_nextscn(file->elf, scn))) {
		const char *found = gelf_getshdr(scn, &header) ?
					    elf_strptr(file->elf, names, header.sh_name) :
					    NULL;

		if (found && strcmp(found, name) == 0)
			break;
	}
	return scn;
}
