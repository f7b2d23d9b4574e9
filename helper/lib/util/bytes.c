// SPDX-License-Identifier: LGPL-2.1-or-later
/* Appends numbers and strings to a buffer, and writes a buffer out. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/bytes.h"

void kmapx_store(void *to, uint64_t value, size_t size, bool big_endian)
{
	uint8_t *at = to;

	for (size_t i = 0; i < size; i++, value >>= 8)
		at[big_endian ? size - 1 - i : i] = value & 0xff;
}

void kmapx_bytes_zeros(struct kmapx_bytes *bytes, size_t size)
{
	uint8_t *to = kmapx_bytes_extend(bytes, size);

	if (to)
		memset(to, 0, size);
}

void kmapx_bytes_number(struct kmapx_bytes *bytes, uint64_t value, size_t size)
{
	uint8_t *to = kmapx_bytes_extend(bytes, size);

	if (to)
		kmapx_store(to, value, size, bytes->big_endian);
}

/* DWARF's variable-length numbers. */
void kmapx_bytes_uleb(struct kmapx_bytes *bytes, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		kmapx_bytes_number(bytes, value | 0x80, 1);
	kmapx_bytes_number(bytes, value, 1);
}

void kmapx_bytes_sleb(struct kmapx_bytes *bytes, int64_t value)
{
	for (; value > 0x3f || value < -0x40; value >>= 7)
		kmapx_bytes_number(bytes, (uint64_t)value | 0x80, 1);
	kmapx_bytes_number(bytes, (uint64_t)value & 0x7f, 1);
}

/* With its NUL, padded to a multiple of @align. */
void kmapx_bytes_string(struct kmapx_bytes *bytes, const char *text, size_t align)
{
	size_t length = strlen(text);

	kmapx_bytes_put(bytes, text, length);
	kmapx_bytes_zeros(bytes, kmapx_align(length + 1, align) - length);
}

void kmapx_bytes_patch(struct kmapx_bytes *bytes, size_t offset, uint64_t value, size_t size)
{
	if (!bytes->failed)
		kmapx_store(bytes->data.at + offset, value, size, bytes->big_endian);
}

void kmapx_bytes_deinit(struct kmapx_bytes *bytes)
{
	free(bytes->data.at);
	*bytes = (struct kmapx_bytes){ .big_endian = bytes->big_endian };
}

static ssize_t append(void *cookie, const char *from, size_t size)
{
	struct kmapx_bytes *bytes = cookie;

	kmapx_bytes_put(bytes, from, size);
	return bytes->failed ? 0 : (ssize_t)size;
}

FILE *kmapx_bytes_open(struct kmapx_bytes *bytes)
{
	return bytes ? fopencookie(bytes, "w", (cookie_io_functions_t){ .write = append }) : NULL;
}

int kmapx_bytes_close(FILE *stream)
{
	bool has_failed = ferror(stream);

	return fclose(stream) || has_failed ? -ENOMEM : 0;
}

int kmapx_write_all(int fd, const void *from, size_t size, struct kmapx_error *error)
{
	for (const char *at = from; size;) {
		ssize_t done = write(fd, at, size);

		if (done < 0 && errno == EINTR)
			continue;
		if (done < 0)
			return kmapx_fail_errno(error, "cannot write");
		at += done;
		size -= (size_t)done;
	}
	return 0;
}
