// SPDX-License-Identifier: LGPL-2.1-or-later
/* Tells a file's type by its first bytes. */
#include <elf.h>

#include "util/bytes.h"
#include "util/file.h"

struct magic {
	enum kmapx_file_type type;
	size_t offset;
	const char *bytes;
	size_t size;
};

#define MAGIC(type, offset, bytes) { type, offset, bytes, sizeof(bytes) - 1 }
#define TAR_MAGIC_OFFSET 257

static const struct magic magics[] = {
	MAGIC(KMAPX_FILE_GZIP, 0, "\x1f\x8b"),
	MAGIC(KMAPX_FILE_XZ, 0, "\3757zXZ\0"),
	MAGIC(KMAPX_FILE_ZSTD, 0, "\x28\xb5\x2f\xfd"),
	MAGIC(KMAPX_FILE_ELF, 0, ELFMAG),
	/* A tar archive starts with a member's name, which may look like any magic of letters. */
	MAGIC(KMAPX_FILE_TAR, TAR_MAGIC_OFFSET, "ustar\0"),
	MAGIC(KMAPX_FILE_TAR, TAR_MAGIC_OFFSET, "ustar  \0"),
	MAGIC(KMAPX_FILE_BZIP2, 0, "BZh"),
	MAGIC(KMAPX_FILE_ZIP, 0, "PK\3\4"),
	MAGIC(KMAPX_FILE_DUMP, 0, "KDUMP   "),
	/* The flattened format. */
	MAGIC(KMAPX_FILE_DUMP, 0, "makedumpfile"),
	MAGIC(KMAPX_FILE_PERF_DATA, 0, "PERFILE2"),
	MAGIC(KMAPX_FILE_PERF_DATA, 0, "2ELIFREP"),
	MAGIC(KMAPX_FILE_PERF_DATA_V1, 0, "PERFFILE"),
};

static bool has_magic(const uint8_t *start, size_t size, const struct magic *magic)
{
	return size >= magic->offset + magic->size &&
	       memcmp(start + magic->offset, magic->bytes, magic->size) == 0;
}

/* e_type lies at the same offset in both classes of ELF. */
static bool is_elf_core(const uint8_t *start, size_t size)
{
	const size_t offset = offsetof(Elf64_Ehdr, e_type);

	if (size < offset + sizeof(Elf64_Half))
		return false;
	return kmapx_load(start + offset, sizeof(Elf64_Half), start[EI_DATA] == ELFDATA2MSB) ==
	       ET_CORE;
}

/* pzstd starts its files with such a frame. The low four bits of the magic number are free. */
static bool is_zstd_skippable_frame(const uint8_t *start, size_t size)
{
	const uint32_t magic = 0x184d2a50;

	return size >= sizeof(magic) && (kmapx_load(start, sizeof(magic), false) & ~0xfU) == magic;
}

enum kmapx_file_type kmapx_file_type_of(const void *start, size_t size)
{
	size = kmapx_min(size, (size_t)KMAPX_FILE_TYPE_BYTES);
	for (size_t i = 0; i < ARRAY_SIZE(magics); i++) {
		if (!has_magic(start, size, &magics[i]))
			continue;
		if (magics[i].type == KMAPX_FILE_ELF && is_elf_core(start, size))
			return KMAPX_FILE_DUMP;
		return magics[i].type;
	}
	if (is_zstd_skippable_frame(start, size))
		return KMAPX_FILE_ZSTD;
	if (size && memchr(start, '\0', size))
		return KMAPX_FILE_BINARY;
	return KMAPX_FILE_TEXT;
}

bool kmapx_file_type_is_compressed(enum kmapx_file_type type)
{
	return type == KMAPX_FILE_GZIP || type == KMAPX_FILE_XZ || type == KMAPX_FILE_ZSTD ||
	       type == KMAPX_FILE_BZIP2;
}
