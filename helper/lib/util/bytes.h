/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Binary data in the target's byte order, whatever the host's is. */
#ifndef KMAPX_UTIL_BYTES_H
#define KMAPX_UTIL_BYTES_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "util/array.h"
#include "util/error.h"

/* A buffer that remembers running out of memory, so that it is checked once. */
struct kmapx_bytes {
	KMAPX_ARRAY(uint8_t) data;
	bool big_endian, failed;
};

static inline uint64_t kmapx_load(const void *from, size_t size, bool big_endian)
{
	uint64_t raw = 0;

	memcpy((uint8_t *)&raw + (big_endian ? sizeof(raw) - size : 0), from, size);
	return big_endian ? be64toh(raw) : le64toh(raw);
}

void kmapx_store(void *to, uint64_t value, size_t size, bool big_endian);

/* Returns the new bytes, unset, or NULL without memory. */
static inline uint8_t *kmapx_bytes_extend(struct kmapx_bytes *bytes, size_t size)
{
	if (bytes->failed || kmapx_array_reserve(&bytes->data, size)) {
		bytes->failed = true;
		return NULL;
	}
	bytes->data.count += size;
	return bytes->data.at + bytes->data.count - size;
}

static inline void kmapx_bytes_put(struct kmapx_bytes *bytes, const void *from, size_t size)
{
	uint8_t *to = kmapx_bytes_extend(bytes, size);

	if (to && size)
		memcpy(to, from, size);
}

void kmapx_bytes_zeros(struct kmapx_bytes *bytes, size_t size);
void kmapx_bytes_number(struct kmapx_bytes *bytes, uint64_t value, size_t size);
void kmapx_bytes_uleb(struct kmapx_bytes *bytes, uint64_t value);
void kmapx_bytes_sleb(struct kmapx_bytes *bytes, int64_t value);
void kmapx_bytes_string(struct kmapx_bytes *bytes, const char *text, size_t align);
void kmapx_bytes_patch(struct kmapx_bytes *bytes, size_t offset, uint64_t value, size_t size);
void kmapx_bytes_deinit(struct kmapx_bytes *bytes);
/* A stream that appends to @bytes. It is NULL if that is, or without memory. */
FILE *kmapx_bytes_open(struct kmapx_bytes *bytes);
/* Returns 0 or -ENOMEM. */
int kmapx_bytes_close(FILE *stream);

int kmapx_write_all(int fd, const void *from, size_t size, struct kmapx_error *error);

/* Mixes @size bytes into @hash, a word at a time. The high bits are the best. */
static inline uint64_t kmapx_hash(uint64_t hash, const void *bytes, size_t size)
{
	const uint64_t golden_ratio = 0x9e3779b97f4a7c15ULL;
	const uint8_t *at = bytes;
	uint64_t word;

	for (hash += size; size >= sizeof(word); at += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = (hash ^ word) * golden_ratio;
		hash ^= hash >> 32;
	}
	for (word = 0; size; size--)
		word = word << 8 | *at++;
	return (hash ^ word) * golden_ratio;
}

static inline uint64_t kmapx_align(uint64_t value, uint64_t align)
{
	return (value + align - 1) / align * align;
}

#endif
