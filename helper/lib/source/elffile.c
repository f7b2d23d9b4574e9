// SPDX-License-Identifier: GPL-2.0-or-later
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bytes.h"
#include "lacking.h"
#include "source/elffile.h"

#ifdef KMAPX_LACKS_LIBZSTD
#define NOT_ELF "%s is not an ELF file (" KMAPX_LACKS_LIBZSTD ")"

static void replace_if_zstd(int fd)
{
}
#else
#include <zstd.h>

#define NOT_ELF "%s is not an ELF file"

static bool copy_decompressed(int from, int to, ZSTD_DStream *zstd)
{
	char packed[16 * 1024], plain[64 * 1024];
	struct kmapx_error ignored;
	ssize_t got;

	while ((got = read(from, packed, sizeof(packed))) > 0) {
		ZSTD_inBuffer in = { packed, (size_t)got, 0 };
		ZSTD_outBuffer out = { 0 };

		while (in.pos < in.size || out.pos == out.size) {
			out = (ZSTD_outBuffer){ plain, sizeof(plain), 0 };
			if (ZSTD_isError(ZSTD_decompressStream(zstd, &out, &in)) ||
			    kmapx_write_all(to, plain, out.pos, &ignored))
				return false;
		}
	}
	return got == 0;
}

/* libdw reads gzip and xz, but zstd only in some builds. */
static void replace_if_zstd(int fd)
{
	uint8_t magic[4];
	ZSTD_DStream *zstd;
	int plain;

	if (pread(fd, magic, sizeof(magic), 0) != sizeof(magic) ||
	    kmapx_load(magic, sizeof(magic), false) != ZSTD_MAGICNUMBER)
		return;
	zstd = ZSTD_createDStream();
	plain = memfd_create("kmapx", MFD_CLOEXEC);
	if (zstd && plain >= 0 && copy_decompressed(fd, plain, zstd))
		dup3(plain, fd, O_CLOEXEC);
	if (plain >= 0)
		close(plain);
	ZSTD_freeDStream(zstd);
}
#endif

/* It may be compressed with gzip, xz or zstd. On failure there is nothing to close. */
int kmapx_elf_file_open(struct kmapx_elf_file *file, const char *path, struct kmapx_error *error)
{
	const void *id;
	ssize_t size;

	*file = (struct kmapx_elf_file){ .fd = open(path, O_RDONLY | O_CLOEXEC) };
	if (file->fd < 0)
		return kmapx_fail_errno(error, "cannot open %s", path);
	replace_if_zstd(file->fd);
	elf_version(EV_CURRENT);
	file->elf = dwelf_elf_begin(file->fd);
	if (elf_kind(file->elf) != ELF_K_ELF) {
		kmapx_elf_file_close(file);
		return kmapx_fail(error, ENOEXEC, NOT_ELF, path);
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
