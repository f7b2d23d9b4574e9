// SPDX-License-Identifier: LGPL-2.1-or-later
/* Makes paths, and writes a file under a temporary name until it is whole. */
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/file.h"

/* Addresses defeat KASLR. mkostemp() gives this mode too. */
#define PRIVATE_MODE 0600

struct kmapx_path kmapx_path_of(const char *format, ...)
{
	struct kmapx_path path;
	va_list args;

	va_start(args, format);
	if (vsnprintf(path.text, sizeof(path.text), format, args) >= (int)sizeof(path.text))
		path.text[0] = '\0';
	va_end(args);
	return path;
}

int kmapx_new_file_create(struct kmapx_new_file *file)
{
	file->folder_fd = AT_FDCWD;
	file->fd = mkostemp(file->temporary, O_CLOEXEC);
	if (file->fd < 0)
		return kmapx_negative_errno();
	return 0;
}

int kmapx_new_file_create_at(struct kmapx_new_file *file, int folder_fd)
{
	file->folder_fd = folder_fd;
	/* With O_EXCL, a link that is put there after this is not followed. */
	unlinkat(folder_fd, file->temporary, 0);
	file->fd = openat(folder_fd, file->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
			  PRIVATE_MODE);
	if (file->fd < 0)
		return kmapx_negative_errno();
	return 0;
}

/* Until the folder is on the disk too, a crash brings the old file back. */
static void sync_folder(const struct kmapx_new_file *file)
{
	struct kmapx_path path = kmapx_path_of("%s", file->path);
	int fd = openat(file->folder_fd, dirname(path.text), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return;
	fsync(fd);
	close(fd);
}

int kmapx_new_file_finish(struct kmapx_new_file *file, int err, struct kmapx_error *error)
{
	if (err)
		goto close_file;
	if (file->is_durable && fsync(file->fd)) {
		err = kmapx_fail_errno(error, "cannot write");
		goto close_file;
	}
	if (close(file->fd)) {
		err = kmapx_fail_errno(error, "cannot write");
		goto remove_file;
	}
	if (renameat(file->folder_fd, file->temporary, file->folder_fd, file->path)) {
		err = kmapx_fail_errno(error, "cannot replace it");
		goto remove_file;
	}
	if (file->is_durable)
		sync_folder(file);
	return 0;

close_file:
	close(file->fd);
remove_file:
	unlinkat(file->folder_fd, file->temporary, 0);
	return err;
}
