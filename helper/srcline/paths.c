// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the paths of the machine that built the kernel into those that any copy of its source has.
 */
#include "alloc/alloc.h"
#include "srcline/units.h"

#define KERNEL_HEADERS "include/linux/"

/* Returns the length of @path without its last part, or @length if that can't be taken back. */
static size_t parent_length(const char *path, size_t length)
{
	const char *slash = length ? memrchr(path, '/', length - 1) : NULL;
	const char *last = slash ? slash + 1 : path;

	if (length < 2 || kmapx_starts_with(last, "../"))
		return length;
	return (size_t)(last - path);
}

/* Returns @path without "." and needless "..", and with a slash after each part. */
static char *simplify(const char *path)
{
	char *simple = xcalloc(strlen(path) + sizeof("/"), 1);
	size_t length = 0;

	if (*path == '/')
		simple[length++] = '/';
	for (path += strspn(path, "/"); *path; path += strspn(path, "/")) {
		const size_t size = strcspn(path, "/");
		const bool is_dots = size <= 2 && strspn(path, ".") == size;

		if (is_dots && size == 2 && parent_length(simple, length) < length) {
			length = parent_length(simple, length);
		} else if (!is_dots || size == 2) {
			memcpy(simple + length, path, size);
			length += size;
			simple[length++] = '/';
		}
		simple[length] = '\0';
		path += size;
	}
	return simple;
}

char *kmapx_source_top(Dwarf_Files *files, size_t count)
{
	char *top = NULL;

	for (size_t i = 0; i < count; i++) {
		char *path = simplify(dwarf_filesrc(files, i, NULL, NULL));
		char *headers = strstr(path, KERNEL_HEADERS);

		if (headers && (headers == path || headers[-1] == '/')) {
			*headers = '\0';
			/* A driver may have such a folder of its own, further down. */
			if (!top || strlen(path) < strlen(top)) {
				free(top);
				top = xstrdup(path);
			}
		}
		free(path);
	}
	return top;
}

/* Returns how many bytes of the simplified @path name @folder, or 0 if it lies elsewhere. */
static size_t folder_length(const char *path, const char *folder)
{
	char *simple = simplify(folder ? folder : "");
	size_t length = strlen(simple);

	if (!kmapx_starts_with(path, simple) || !path[length])
		length = 0;
	free(simple);
	return length;
}

char *kmapx_source_path(const char *path, const char *top, const char *build_folder)
{
	char *simple = simplify(path);
	const size_t skipped = kmapx_max(folder_length(simple, top),
					 folder_length(simple, build_folder));
	size_t length = strlen(simple + skipped);

	/* The last part is a file, and needs no slash. */
	if (length)
		length--;
	memmove(simple, simple + skipped, length);
	simple[length] = '\0';
	return simple;
}
