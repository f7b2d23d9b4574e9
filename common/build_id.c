// SPDX-License-Identifier: LGPL-2.1-or-later
/* Walks ELF notes: each is a name's size, a payload's size, a type, and then those two, padded. */
#include "build_id.h"

#define HEADER_SIZE 12
#define GNU_BUILD_ID 3

static u32 word_at(const u8 *at, bool big_endian)
{
	u32 word = 0;
	int i;

	for (i = 0; i < 4; i++)
		word = word << 8 | at[big_endian ? i : 3 - i];
	return word;
}

static size_t padded(size_t size)
{
	return (size + 3) / 4 * 4;
}

bool kmapx_build_id_from_notes(struct kmapx_build_id *id, const u8 *notes, size_t size,
			       bool big_endian)
{
	size_t at = 0;

	while (at + HEADER_SIZE <= size) {
		size_t name_size = word_at(notes + at, big_endian);
		size_t payload_size = word_at(notes + at + 4, big_endian);
		size_t payload = at + HEADER_SIZE + padded(name_size);

		if (name_size > size || payload_size > size || payload + payload_size > size)
			break;
		if (word_at(notes + at + 8, big_endian) == GNU_BUILD_ID &&
		    name_size == sizeof("GNU") &&
		    memcmp(notes + at + HEADER_SIZE, "GNU", sizeof("GNU")) == 0 &&
		    payload_size <= sizeof(id->bytes)) {
			id->size = (u8)payload_size;
			memcpy(id->bytes, notes + payload, payload_size);
			return true;
		}
		at = payload + padded(payload_size);
	}
	return false;
}
