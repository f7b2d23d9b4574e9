/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Buffers in memory: binary data in the target's byte order, text, and sets of named buffers. */
#ifndef KMAPX_UTIL_BYTES_H
#define KMAPX_UTIL_BYTES_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "util/array.h"
#include "util/error.h"

/* Reads a number of @size bytes, at most 8. @from needn't be aligned. */
static inline uint64_t kmapx_load(const void *from, size_t size, bool big_endian)
{
	uint64_t raw = 0;

	if (big_endian) {
		memcpy((uint8_t *)&raw + sizeof(raw) - size, from, size);
		return be64toh(raw);
	}
	memcpy(&raw, from, size);
	return le64toh(raw);
}

/* Writes the low @size bytes of @value, at most 8. */
static inline void kmapx_store(void *to, uint64_t value, size_t size, bool big_endian)
{
	uint64_t raw;

	if (big_endian) {
		raw = htobe64(value);
		memcpy(to, (uint8_t *)&raw + sizeof(raw) - size, size);
		return;
	}
	raw = htole64(value);
	memcpy(to, &raw, size);
}

/* Rounds @value up to a multiple of @align, which needn't be a power of two. */
static inline uint64_t kmapx_align(uint64_t value, uint64_t align)
{
	return (value + align - 1) / align * align;
}

/* Mixes @size bytes into @hash, a word at a time. The high bits are the best. */
static inline uint64_t kmapx_hash(uint64_t hash, const void *bytes, size_t size)
{
	const uint64_t golden_ratio = 0x9e3779b97f4a7c15ULL;
	const uint8_t *at = bytes;
	uint64_t word;

	hash += size;
	while (size >= sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = (hash ^ word) * golden_ratio;
		hash ^= hash >> 32;
		at += sizeof(word);
		size -= sizeof(word);
	}
	word = 0;
	for (size_t i = 0; i < size; i++)
		word = word << 8 | at[i];
	return (hash ^ word) * golden_ratio;
}

/* write(), repeated until all is written. The message doesn't name the file. */
int kmapx_write_all(int fd, const void *from, size_t size, struct kmapx_error *error);

/* A growing buffer. All zeros is an empty one. */
struct kmapx_bytes {
	KMAPX_ARRAY(uint8_t) data;
	/* The byte order of the numbers that are appended. */
	bool big_endian;
	/* Memory has run out. Later calls do nothing, so a writer checks this once, at its end. */
	bool failed;
};

/* Leaves an empty buffer of the same byte order. */
void kmapx_bytes_deinit(struct kmapx_bytes *bytes);

/* Appends @size bytes and returns them, unset; or NULL without memory. */
static __always_inline uint8_t *kmapx_bytes_extend(struct kmapx_bytes *bytes, size_t size)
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

static inline void kmapx_bytes_zeros(struct kmapx_bytes *bytes, size_t size)
{
	uint8_t *to = kmapx_bytes_extend(bytes, size);

	if (to)
		memset(to, 0, size);
}

/* Appends @value as a number of @size bytes. */
static __always_inline void kmapx_bytes_number(struct kmapx_bytes *bytes, uint64_t value,
					       size_t size)
{
	uint8_t *to = kmapx_bytes_extend(bytes, size);

	if (to)
		kmapx_store(to, value, size, bytes->big_endian);
}

/* A byte of LEB128 holds seven bits of the number, and a bit that says that more follow. */
#define KMAPX_LEB_BITS 7
#define KMAPX_LEB_MASK 0x7f
#define KMAPX_LEB_MORE 0x80
#define KMAPX_SLEB_SIGN 0x40

/* Append DWARF's variable-length numbers, ULEB128 and SLEB128. */
static __always_inline void kmapx_bytes_uleb(struct kmapx_bytes *bytes, uint64_t value)
{
	for (; value > KMAPX_LEB_MASK; value >>= KMAPX_LEB_BITS)
		kmapx_bytes_number(bytes, value | KMAPX_LEB_MORE, 1);
	kmapx_bytes_number(bytes, value, 1);
}

static __always_inline void kmapx_bytes_sleb(struct kmapx_bytes *bytes, int64_t value)
{
	for (; value < -KMAPX_SLEB_SIGN || value >= KMAPX_SLEB_SIGN; value >>= KMAPX_LEB_BITS)
		kmapx_bytes_number(bytes, (uint64_t)value | KMAPX_LEB_MORE, 1);
	kmapx_bytes_number(bytes, (uint64_t)value & KMAPX_LEB_MASK, 1);
}

/* Appends @name with its NUL. Names are short, so a loop costs less than strlen() and memcpy(). */
static inline void kmapx_bytes_name(struct kmapx_bytes *bytes, const char *name)
{
	while (!bytes->failed) {
		uint8_t *to = bytes->data.at;
		size_t room = bytes->data.room;

		for (size_t at = bytes->data.count; at < room; at++) {
			char letter = *name++;

			to[at] = (uint8_t)letter;
			if (!letter) {
				bytes->data.count = at + 1;
				return;
			}
		}
		bytes->data.count = room;
		bytes->failed = kmapx_array_reserve(&bytes->data, 1) != 0;
	}
}

/* Appends @text with its NUL, padded to a multiple of @align. */
void kmapx_bytes_string(struct kmapx_bytes *bytes, const char *text, size_t align);

/* Overwrites the number of @size bytes at @offset. */
static inline void kmapx_bytes_patch(struct kmapx_bytes *bytes, size_t offset, uint64_t value,
				     size_t size)
{
	if (!bytes->failed)
		kmapx_store(bytes->data.at + offset, value, size, bytes->big_endian);
}

/* Returns a stream that appends to @bytes; or NULL if @bytes is NULL, or without memory. */
FILE *kmapx_bytes_open(struct kmapx_bytes *bytes);
/* Closes a stream of kmapx_bytes_open(). Returns 0 or -ENOMEM. */
int kmapx_bytes_close(FILE *stream);
/*
 * Closes the @stream of @bytes, which may be NULL, and leaves @bytes empty. Returns what was
 * written as a string to free(), or NULL without memory.
 */
char *kmapx_bytes_close_text(FILE *stream, struct kmapx_bytes *bytes);

struct kmapx_named_bytes {
	char *name;
	struct kmapx_bytes bytes;
};

/* Files that are held in memory, such as an archive's. All zeros is an empty set. */
struct kmapx_file_set {
	KMAPX_ARRAY(struct kmapx_named_bytes) list;
};

void kmapx_file_set_deinit(struct kmapx_file_set *files);
/* Returns a new, empty file, which moves when the next is added; or NULL without memory. */
struct kmapx_bytes *kmapx_file_set_add(struct kmapx_file_set *files, const char *name);
/* Sorts by name. A set must be sorted before it is searched. */
void kmapx_file_set_sort(struct kmapx_file_set *files);
/* Returns the index of the first file whose name is @name, or would be sorted after it. */
size_t kmapx_file_set_first_from(const struct kmapx_file_set *files, const char *name);
/* Returns the file called @name, or NULL. */
const struct kmapx_bytes *kmapx_file_set_find(const struct kmapx_file_set *files, const char *name);

#endif
