// SPDX-License-Identifier: LGPL-2.1-or-later
/* Opens an ELF file, which may be compressed, and finds its build-id and its sections. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "util/elf_file.h"
#include "util/stream.h"

#define PROC_MAGIC 0x9fa0

/* libelf needs to seek, so a compressed file is unpacked into memory. */
static int open_descriptors(struct kmapx_elf_file *file, const char *path,
			    struct kmapx_error *error)
{
	KMAPX_CLEANUP(kmapx_stream_close) struct kmapx_stream stream = { 0 };
	int err = kmapx_stream_open(&stream, path, KMAPX_COMPRESSED, error);

	if (err)
		return err;
	file->fd = fcntl(stream.fd, F_DUPFD_CLOEXEC, 0);
	if (!stream.is_compressed)
		return 0;
	file->unpacked_fd = memfd_create("kmapx", MFD_CLOEXEC);
	return kmapx_stream_copy(&stream, file->unpacked_fd, error);
}

/* Sets @id, if the notes at @offset have one. */
static bool read_notes(Elf *elf, struct kmapx_build_id *id, uint64_t offset, uint64_t size)
{
	const Elf_Data *notes = elf_getdata_rawchunk(elf, (int64_t)offset, size, ELF_T_BYTE);
	const char *ident = elf_getident(elf, NULL);

	if (!notes || !ident)
		return false;
	return kmapx_build_id_from_notes(id, notes->d_buf, notes->d_size,
					 ident[EI_DATA] == ELFDATA2MSB);
}

/* Goes by the segments only in a file that has no sections. */
void kmapx_elf_build_id(Elf *elf, struct kmapx_build_id *id)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr section;
	GElf_Phdr segment;

	while ((scn = elf_nextscn(elf, scn)))
		if (gelf_getshdr(scn, &section) && section.sh_type == SHT_NOTE &&
		    read_notes(elf, id, section.sh_offset, section.sh_size))
			return;
	if (elf_nextscn(elf, NULL))
		return;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE &&
		    read_notes(elf, id, segment.p_offset, segment.p_filesz))
			return;
}

int kmapx_elf_file_open(struct kmapx_elf_file *file, const char *path, struct kmapx_error *error)
{
	int fd, err;

	*file = (struct kmapx_elf_file){ .fd = -1, .unpacked_fd = -1 };
	err = open_descriptors(file, path, error);
	if (err)
		goto close_file;

	fd = file->unpacked_fd >= 0 ? file->unpacked_fd : file->fd;
	elf_version(EV_CURRENT);
	/* The mapping is private because libelf writes to it when it decompresses a section. */
	file->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	if (elf_kind(file->elf) != ELF_K_ELF) {
		err = kmapx_fail(error, ENOEXEC, "%s is not an ELF file", path);
		goto close_file;
	}
	kmapx_elf_build_id(file->elf, &file->build_id);
	return 0;

close_file:
	kmapx_elf_file_close(file);
	return err;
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

	if (!gelf_getshdr(scn, header) || elf_getshdrstrndx(elf, &names))
		return NULL;
	return elf_strptr(elf, names, header->sh_name);
}

Elf_Scn *kmapx_elf_section(Elf *elf, const char *name)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr header;

	while ((scn = elf_nextscn(elf, scn))) {
		const char *found = kmapx_elf_section_name(elf, scn, &header);

		if (found && strcmp(found, name) == 0)
			return scn;
	}
	return NULL;
}

/* That command compresses the symbol table, as no linker does. */
bool kmapx_elf_is_reduced(Elf *elf)
{
	GElf_Shdr symtab;

	return gelf_getshdr(kmapx_elf_section(elf, ".symtab"), &symtab) &&
	       (symtab.sh_flags & SHF_COMPRESSED);
}

bool kmapx_elf_file_has_lines(const struct kmapx_elf_file *file)
{
	return kmapx_elf_section(file->elf, ".debug_line") != NULL;
}

bool kmapx_elf_file_has_code(const struct kmapx_elf_file *file)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr header;

	while ((scn = elf_nextscn(file->elf, scn))) {
		if (!gelf_getshdr(scn, &header) || header.sh_type != SHT_PROGBITS)
			continue;
		if ((header.sh_flags & SHF_EXECINSTR) && header.sh_size)
			return true;
	}
	return false;
}

/* /proc/vmcore is a core file too, but has only memory with a physical address. */
bool kmapx_is_kcore(int fd)
{
	bool has_virtual_memory = false;
	struct statfs mount;
	struct stat status;
	GElf_Phdr segment;
	Elf *elf;

	if (fstatfs(fd, &mount) || mount.f_type != PROC_MAGIC || fstat(fd, &status) ||
	    !status.st_size)
		return false;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_paddr == KMAPX_NO_PHYSICAL_ADDRESS)
			has_virtual_memory = true;
	elf_end(elf);
	return has_virtual_memory;
}
