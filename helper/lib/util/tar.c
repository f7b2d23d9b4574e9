// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writes a tar archive through libarchive. */
#include <stdio.h>
#include <stdlib.h>

#include "util/dlopen.h"
#include "util/file.h"

#ifdef KMAPX_LACKS_LIBARCHIVE
int kmapx_tar_start(struct kmapx_tar *tar, int fd, struct kmapx_error *error)
{
	return kmapx_dlopen(KMAPX_LIBARCHIVE, error);
}

int kmapx_tar_add(struct kmapx_tar *tar, const char *path, const char *target, uint64_t size,
		  struct kmapx_error *error)
{
	return -ENOTSUP;
}

int kmapx_tar_write(struct kmapx_tar *tar, const void *bytes, size_t size,
		    struct kmapx_error *error)
{
	return -ENOTSUP;
}

int kmapx_tar_finish(struct kmapx_tar *tar, int err, struct kmapx_error *error)
{
	return err;
}
#else
static int fail_archive(const struct kmapx_tar *tar, struct kmapx_error *error)
{
	errno = archive_errno(tar->archive);
	if (errno > 0)
		return kmapx_fail_errno(error, "cannot write");
	return kmapx_fail(error, EIO, "cannot write: %s", archive_error_string(tar->archive));
}

int kmapx_tar_start(struct kmapx_tar *tar, int fd, struct kmapx_error *error)
{
	int err = kmapx_dlopen(KMAPX_LIBARCHIVE, error);

	tar->archive = NULL;
	if (err)
		return err;
	tar->archive = archive_write_new();
	if (!tar->archive)
		return kmapx_fail_memory(error);
	if (tar->compressor &&
	    archive_write_add_filter_by_name(tar->archive, tar->compressor) < ARCHIVE_WARN)
		return fail_archive(tar, error);
	if (archive_write_set_options(tar->archive, tar->options) ||
	    archive_write_set_format_pax_restricted(tar->archive) ||
	    archive_write_open_fd(tar->archive, fd))
		return fail_archive(tar, error);
	return 0;
}

int kmapx_tar_add(struct kmapx_tar *tar, const char *path, const char *target, uint64_t size,
		  struct kmapx_error *error)
{
	struct archive_entry *entry = archive_entry_new();
	char *name = NULL;
	int err = 0;

	if (!entry || asprintf(&name, "%s/%s", tar->folder, path) < 0) {
		archive_entry_free(entry);
		return kmapx_fail_memory(error);
	}
	archive_entry_set_pathname(entry, name);
	archive_entry_set_mode(entry, target ? AE_IFLNK | 0777 : AE_IFREG | 0600);
	if (target)
		archive_entry_set_symlink(entry, target);
	archive_entry_set_size(entry, (int64_t)size);
	archive_entry_set_mtime(entry, tar->time, 0);
	if (archive_write_header(tar->archive, entry) < ARCHIVE_WARN)
		err = fail_archive(tar, error);
	archive_entry_free(entry);
	free(name);
	return err;
}

int kmapx_tar_write(struct kmapx_tar *tar, const void *bytes, size_t size,
		    struct kmapx_error *error)
{
	if (archive_write_data(tar->archive, bytes, size) < 0)
		return fail_archive(tar, error);
	return 0;
}

int kmapx_tar_finish(struct kmapx_tar *tar, int err, struct kmapx_error *error)
{
	if (!err && archive_write_close(tar->archive))
		err = fail_archive(tar, error);
	archive_write_free(tar->archive);
	return err;
}
#endif
