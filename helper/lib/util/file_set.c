// SPDX-License-Identifier: LGPL-2.1-or-later
/* Adds to a set of files in memory, and searches it by name. */
#include "util/file_set.h"

struct kmapx_bytes *kmapx_file_set_add(struct kmapx_file_set *files, const char *name)
{
	const struct kmapx_named_bytes file = { .name = strdup(name) };

	if (file.name && kmapx_array_push(&files->list, file) == 0)
		return &files->list.at[files->list.count - 1].bytes;
	free(file.name);
	return NULL;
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

static int compare_names(const void *left, const void *right)
{
	const struct kmapx_named_bytes *a = left, *b = right;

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

	return index < files->list.count && strcmp(files->list.at[index].name, name) == 0 ?
		       &files->list.at[index].bytes :
		       NULL;
}
