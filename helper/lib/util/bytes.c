// SPDX-License-Identifier: LGPL-2.1-or-later
/* Containers that grow in memory: arrays, buffers of bytes, and sets of named buffers. */
#include <unistd.h>

#include "util/bytes.h"

int kmapx_array_grow(void *at, size_t *room, size_t wanted, size_t size)
{
	void *elements;

	wanted = kmapx_max(wanted, kmapx_max(*room * 2, (size_t)8));
	/* The pointer at @at has another type, so only memcpy() may touch it. */
	memcpy((void *)&elements, at, sizeof(elements));
	elements = reallocarray(elements, wanted, size);
	if (!elements)
		return -ENOMEM;
	memcpy(at, (void *)&elements, sizeof(elements));
	*room = wanted;
	return 0;
}

int kmapx_write_all(int fd, const void *from, size_t size, struct kmapx_error *error)
{
	const char *at = from;

	while (size) {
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

void kmapx_bytes_deinit(struct kmapx_bytes *bytes)
{
	free(bytes->data.at);
	*bytes = (struct kmapx_bytes){ .big_endian = bytes->big_endian };
}

void kmapx_bytes_string(struct kmapx_bytes *bytes, const char *text, size_t align)
{
	size_t length = strlen(text);

	kmapx_bytes_put(bytes, text, length);
	kmapx_bytes_zeros(bytes, kmapx_align(length + 1, align) - length);
}

/* fopencookie()'s write callback, for which 0 is a failure. */
static ssize_t append(void *cookie, const char *from, size_t size)
{
	struct kmapx_bytes *bytes = cookie;

	kmapx_bytes_put(bytes, from, size);
	return bytes->failed ? 0 : (ssize_t)size;
}

FILE *kmapx_bytes_open(struct kmapx_bytes *bytes)
{
	if (!bytes)
		return NULL;
	return fopencookie(bytes, "w", (cookie_io_functions_t){ .write = append });
}

int kmapx_bytes_close(FILE *stream)
{
	bool has_failed = ferror(stream);

	if (fclose(stream) || has_failed)
		return -ENOMEM;
	return 0;
}

char *kmapx_bytes_close_text(FILE *stream, struct kmapx_bytes *bytes)
{
	char *text = NULL;

	if (!stream || kmapx_bytes_close(stream))
		bytes->failed = true;
	kmapx_bytes_zeros(bytes, 1);
	if (!bytes->failed) {
		text = (char *)bytes->data.at;
		bytes->data.at = NULL;
	}
	kmapx_bytes_deinit(bytes);
	return text;
}

void kmapx_file_set_deinit(struct kmapx_file_set *files)
{
	struct kmapx_named_bytes *file;

	kmapx_array_for_each(file, &files->list) {
		free(file->name);
		kmapx_bytes_deinit(&file->bytes);
	}
	free(files->list.at);
}

struct kmapx_bytes *kmapx_file_set_add(struct kmapx_file_set *files, const char *name)
{
	const struct kmapx_named_bytes file = { .name = strdup(name) };

	if (!file.name || kmapx_array_push(&files->list, file)) {
		free(file.name);
		return NULL;
	}
	return &files->list.at[files->list.count - 1].bytes;
}

static int compare_names(const void *left, const void *right)
{
	const struct kmapx_named_bytes *a = left;
	const struct kmapx_named_bytes *b = right;

	return strcmp(a->name, b->name);
}

void kmapx_file_set_sort(struct kmapx_file_set *files)
{
	kmapx_array_sort(&files->list, compare_names);
}

size_t kmapx_file_set_first_from(const struct kmapx_file_set *files, const char *name)
{
	size_t index;

	kmapx_array_bisect(index, &files->list, strcmp(files->list.at[index].name, name) < 0);
	return index;
}

const struct kmapx_bytes *kmapx_file_set_find(const struct kmapx_file_set *files, const char *name)
{
	size_t index = kmapx_file_set_first_from(files, name);

	if (index == files->list.count || strcmp(files->list.at[index].name, name) != 0)
		return NULL;
	return &files->list.at[index].bytes;
}
