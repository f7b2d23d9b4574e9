// SPDX-License-Identifier: GPL-2.0-or-later
/* Packs a snapshot's tables and debug info into a full file. */
#include <zlib.h>

#include "alloc/alloc.h"
#include "crash/full_file.h"
#include "format/attached.h"
#include "format/table.h"
#include "util/file.h"
#include "util/stream.h"

/* Up to this size, zstd's level 6 stays within 8 MB. Level 9 takes half as long again. */
#define LEVEL_6_SIZE_MAX ((size_t)48 << 20)
/* Far above the size of a real table of contents. */
#define CONTENTS_SIZE_MAX ((size_t)4 << 20)

static void list_contents(struct kmapx_bytes *contents, const struct kmapx_snapshot *snap,
			  const struct kmapx_file_set *files)
{
	const struct kmapx_title title = kmapx_title_of(snap, KMAPX_FULL_CONTENTS,
							files->list.count);
	FILE *to = xcheck_pointer(kmapx_bytes_open(contents));
	const struct kmapx_named_bytes *file;

	kmapx_title_print(to, &title);
	fputs("# name size crc32\n", to);
	kmapx_array_for_each(file, &files->list) {
		size_t size = file->bytes.data.count;
		unsigned long checksum = crc32(0, file->bytes.data.at, (unsigned int)size);

		fprintf(to, "%s 0x%zx 0x%08lx\n", file->name, size, checksum);
	}
	xcheck(kmapx_bytes_close(to));
}

static int add_member(struct kmapx_tar *tar, const char *name, const struct kmapx_bytes *bytes,
		      struct kmapx_error *error)
{
	int err = kmapx_tar_add(tar, name, NULL, bytes->data.count, error);

	if (err || !bytes->data.count)
		return err;
	return kmapx_tar_write(tar, bytes->data.at, bytes->data.count, error);
}

static int write_archive(struct kmapx_tar *tar, const struct kmapx_snapshot *snap,
			 const struct kmapx_file_set *files, int fd, struct kmapx_error *error)
{
	KMAPX_CLEANUP(kmapx_bytes_deinit) struct kmapx_bytes contents = { 0 };
	const struct kmapx_named_bytes *file;
	int err;

	err = kmapx_tar_start(tar, fd, error);
	if (err)
		return err;
	list_contents(&contents, snap, files);
	err = add_member(tar, KMAPX_FULL_CONTENTS, &contents, error);
	if (err)
		return err;
	kmapx_array_for_each(file, &files->list) {
		err = add_member(tar, file->name, &file->bytes, error);
		if (err)
			return err;
	}
	return 0;
}

int kmapx_full_file_pack(const struct kmapx_snapshot *snap, const struct kmapx_file_set *files,
			 int fd, struct kmapx_error *error)
{
	struct kmapx_tar tar = {
		.folder = KMAPX_FULL_FOLDER,
		.time = time(NULL),
		.compressor = "zstd",
	};
	const struct kmapx_named_bytes *file;
	size_t size = 0;

	kmapx_array_for_each(file, &files->list)
		size += file->bytes.data.count;
	tar.options = size <= LEVEL_6_SIZE_MAX ? "compression-level=6" : "compression-level=9";
	return kmapx_tar_finish(&tar, write_archive(&tar, snap, files, fd, error), error);
}

int kmapx_full_file_write(const struct kmapx_snapshot *snap, const struct kmapx_debuginfo *debug,
			  bool mark_running, int fd, struct kmapx_error *error)
{
	KMAPX_CLEANUP(kmapx_file_set_deinit) struct kmapx_file_set files = { 0 };
	struct kmapx_bytes *tables = kmapx_attachment_add(&files, NULL, KMAPX_FULL_TABLES);
	FILE *to = xcheck_pointer(kmapx_bytes_open(tables));

	kmapx_snapshot_write(to, snap);
	xcheck(kmapx_bytes_close(to));
	xcheck(kmapx_debuginfo_attach(debug, &files));
	/* The mark is an empty member. */
	if (mark_running)
		xcheck_pointer(kmapx_attachment_add(&files, NULL, KMAPX_FULL_STILL_RUNNING));
	return kmapx_full_file_pack(snap, &files, fd, error);
}

bool kmapx_full_file_is_marked_running(const char *path)
{
	static const char row[] = "\n" KMAPX_FULL_STILL_RUNNING " ";
	KMAPX_CLEANUP(kmapx_bytes_deinit) struct kmapx_bytes contents = { 0 };
	struct kmapx_stream stream;
	struct kmapx_error ignored;

	/* The table of contents is the first member, so the rest need not be unpacked. */
	if (kmapx_stream_open(&stream, path, KMAPX_ARCHIVED, &ignored))
		return false;
	kmapx_stream_read_rest(&stream, &contents, CONTENTS_SIZE_MAX, &ignored);
	kmapx_stream_close(&stream);
	if (!contents.data.count)
		return false;
	return memmem(contents.data.at, contents.data.count, row, strlen(row)) != NULL;
}
