// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the GNU build-id among ELF notes of either byte order. */
#include "build_id.h"

/* A note is an Elf_Nhdr, a name and a descriptor. The last two are padded to four bytes. */
#define NHDR_NAMESZ 0
#define NHDR_DESCSZ 4
#define NHDR_TYPE 8
#define NHDR_SIZE 12

#define GNU_NAME "GNU"
#define GNU_BUILD_ID 3

static u32 read_u32(const u8 *at, bool big_endian)
{
	if (big_endian)
		return (u32)at[0] << 24 | at[1] << 16 | at[2] << 8 | at[3];
	return (u32)at[3] << 24 | at[2] << 16 | at[1] << 8 | at[0];
}

static size_t padded(size_t size)
{
	return (size + 3) / 4 * 4;
}

bool kmapx_build_id_from_notes(struct kmapx_build_id *id, const u8 *notes, size_t size,
			       bool big_endian)
{
	size_t offset = 0;

	while (offset + NHDR_SIZE <= size) {
		const u8 *note = notes + offset;
		size_t name_size = read_u32(note + NHDR_NAMESZ, big_endian);
		size_t desc_size = read_u32(note + NHDR_DESCSZ, big_endian);
		u32 type = read_u32(note + NHDR_TYPE, big_endian);
		size_t desc = offset + NHDR_SIZE + padded(name_size);
		bool is_gnu;

		if (name_size > size || desc_size > size || desc + desc_size > size)
			return false;

		is_gnu = name_size == sizeof(GNU_NAME) &&
			 memcmp(note + NHDR_SIZE, GNU_NAME, sizeof(GNU_NAME)) == 0;
		if (is_gnu && type == GNU_BUILD_ID && desc_size <= sizeof(id->bytes)) {
			id->size = (u8)desc_size;
			memcpy(id->bytes, notes + desc, desc_size);
			return true;
		}
		offset = desc + padded(desc_size);
	}
	return false;
}
