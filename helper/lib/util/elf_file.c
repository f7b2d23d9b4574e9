// SPDX-License-Identifier: LGPL-2.1-or-later
/* Opens an ELF file, which may be compressed, and finds its sections. */
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lacking.h"
#include "util/elf_file.h"
#include "util/stream.h"

#ifdef KMAPX_LACKS_LIBARCHIVE
#define NOT_ELF "%s is not an ELF file (" KMAPX_LACKS_LIBARCHIVE ")"
#else
#define NOT_ELF "%s is not an ELF file"
#endif

/* libelf needs to seek, so a compressed file is unpacked into memory. */
static int open_descriptors(struct kmapx_elf_file *file, const char *path,
			    struct kmapx_error *error)
{
	struct kmapx_stream stream;
	int err = kmapx_stream_open(&stream, path, KMAPX_COMPRESSED, error);

	if (err)
		return err;
	file->fd = fcntl(stream.fd, F_DUPFD_CLOEXEC, 0);
	if (stream.is_compressed) {
		file->unpacked_fd = memfd_create("kmapx", MFD_CLOEXEC);
		err = kmapx_stream_copy(&stream, file->unpacked_fd, error);
	}
	kmapx_stream_close(&stream);
	return err;
}

/* It may be compressed. On failure there is nothing to close. */
int kmapx_elf_file_open(struct kmapx_elf_file *file, const char *path, struct kmapx_error *error)
{
	const void *id;
	ssize_t size;
	int err;

	*file = (struct kmapx_elf_file){ .fd = -1, .unpacked_fd = -1 };
	err = open_descriptors(file, path, error);
	elf_version(EV_CURRENT);
	if (!err)
		file->elf = dwelf_elf_begin(file->unpacked_fd < 0 ? file->fd : file->unpacked_fd);
	if (!err && elf_kind(file->elf) != ELF_K_ELF)
		err = kmapx_fail(error, ENOEXEC, NOT_ELF, path);
	if (err) {
		kmapx_elf_file_close(file);
		return err;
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
	if (file->unpacked_fd >= 0)
		close(file->unpacked_fd);
	if (file->fd >= 0)
		close(file->fd);
}

const char *kmapx_elf_section_name(Elf *elf, Elf_Scn *scn, GElf_Shdr *header)
{
	size_t names;

	return gelf_getshdr(scn, header) && elf_getshdrstrndx(elf, &names) == 0 ?
		       elf_strptr(elf, names, header->sh_name) :
		       NULL;
}

Elf_Scn *kmapx_elf_file_section(const struct kmapx_elf_file *file, const char *name)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr header;

	while ((scn = elf_nextscn(file->elf, scn))) {
		const char *found = kmapx_elf_section_name(file->elf, scn, &header);

		if (found && strcmp(found, name) == 0)
			break;
	}
	return scn;
}

bool kmapx_elf_file_has_lines(const struct kmapx_elf_file *file)
{
	return kmapx_elf_file_section(file, ".debug_line");
}

bool kmapx_elf_file_has_code(const struct kmapx_elf_file *file)
{
	GElf_Shdr header;

	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(file->elf, scn));)
		if (gelf_getshdr(scn, &header) && header.sh_type == SHT_PROGBITS &&
		    (header.sh_flags & SHF_EXECINSTR) && header.sh_size)
			return true;
	return false;
}
