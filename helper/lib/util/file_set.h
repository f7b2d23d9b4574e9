/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Files that are held in memory, such as an archive's. All zeros is an empty set. */
#ifndef KMAPX_UTIL_FILE_SET_H
#define KMAPX_UTIL_FILE_SET_H

#include "util/bytes.h"

struct kmapx_named_bytes {
	char *name;
	struct kmapx_bytes bytes;
};

struct kmapx_file_set {
	KMAPX_ARRAY(struct kmapx_named_bytes) list;
};

/* A new, empty file, which stays where it is until the next is added. NULL without memory. */
struct kmapx_bytes *kmapx_file_set_add(struct kmapx_file_set *files, const char *name);
void kmapx_file_set_deinit(struct kmapx_file_set *files);

/* The two searches need a set that has been sorted. */
void kmapx_file_set_sort(struct kmapx_file_set *files);
/* The index of the first file whose name is @name, or would be sorted after it. */
size_t kmapx_file_set_first_from(const struct kmapx_file_set *files, const char *name);
const struct kmapx_bytes *kmapx_file_set_find(const struct kmapx_file_set *files, const char *name);

#endif
