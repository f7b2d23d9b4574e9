// SPDX-License-Identifier: GPL-2.0-or-later
/* Gathers the tables and attachments of a snapshot, and packs them. */
#include <zlib.h>

#include "crash/full_file.h"
#include "format/attached.h"
#include "format/table.h"
#include "types/types.h"
#include "util/file.h"
#include "util/stream.h"

/* What needs no harder compression to stay within 8 MB. That takes half as long again. */
#define EASY_SIZE_MAX ((size_t)48 << 20)
/* Far above a real table of contents. */
#define CONTENTS_SIZE_MAX ((size_t)4 << 20)

static const char *choose_level(const struct kmapx_file_set *files)
{
	size_t size = 0;

	for (size_t i = 0; i < files->list.count; i++)
		size += files->list.at[i].bytes.data.count;
	return size <= EASY_SIZE_MAX ? "compression-level=6" : "compression-level=9";
}

static int list_contents(struct kmapx_bytes *contents, const struct kmapx_snapshot *snap,
			 const struct kmapx_file_set *files)
{
	const struct kmapx_title title = kmapx_title_of(snap, KMAPX_FULL_CONTENTS,
							files->list.count);
	const struct kmapx_named_bytes *file;
	FILE *to = kmapx_bytes_open(contents);

	if (!to)
		return -ENOMEM;
	kmapx_title_print(to, &title);
	fputs("# name size crc32\n", to);
	kmapx_array_for_each(file, &files->list)
		fprintf(to, "%s 0x%zx 0x%08lx\n", file->name, file->bytes.data.count,
			crc32(0, file->bytes.data.at, (unsigned int)file->bytes.data.count));
	return kmapx_bytes_close(to);
}

static int add_file(struct kmapx_tar *tar, const char *name, const struct kmapx_bytes *bytes,
		    struct kmapx_error *error)
{
	int err = kmapx_tar_add(tar, name, NULL, bytes->data.count, error);

	return err || !bytes->data.count ?
		       err :
		       kmapx_tar_write(tar, bytes->data.at, bytes->data.count, error);
}

int kmapx_full_file_pack(const struct kmapx_snapshot *snap, const struct kmapx_file_set *files,
			 int fd, struct kmapx_error *error)
{
	struct kmapx_tar tar = { KMAPX_FULL_FOLDER, time(NULL), "zstd", choose_level(files), NULL };
	struct kmapx_bytes contents = { 0 };
	int err = kmapx_tar_start(&tar, fd, error);

	if (!err)
		err = list_contents(&contents, snap, files) ?
			      kmapx_fail_memory(error) :
			      add_file(&tar, KMAPX_FULL_CONTENTS, &contents, error);
	for (size_t i = 0; !err && i < files->list.count; i++)
		err = add_file(&tar, files->list.at[i].name, &files->list.at[i].bytes, error);
	kmapx_bytes_deinit(&contents);
	return kmapx_tar_finish(&tar, err, error);
}

int kmapx_kept_file_write(const struct kmapx_snapshot *snap, const struct kmapx_debuginfo *debug,
			  bool is_running, int fd, struct kmapx_error *error)
{
	struct kmapx_file_set files = { 0 };
	FILE *tables = kmapx_bytes_open(kmapx_attachment_add(&files, NULL, KMAPX_FULL_TABLES));
	int err;

	if (tables)
		kmapx_snapshot_write(tables, snap);
	if (!tables || kmapx_bytes_close(tables) || kmapx_debuginfo_attach(debug, &files) ||
	    (is_running && !kmapx_attachment_add(&files, NULL, KMAPX_FULL_STILL_RUNNING)))
		err = kmapx_fail_memory(error);
	else
		err = kmapx_full_file_pack(snap, &files, fd, error);
	kmapx_file_set_deinit(&files);
	return err;
}

int kmapx_full_file_write(const struct kmapx_snapshot *snap, const struct kmapx_debuginfo *debug,
			  int fd, struct kmapx_error *error)
{
	return kmapx_kept_file_write(snap, debug, false, fd, error);
}

/* The table of contents comes first in the archive, so the rest need not be unpacked. */
bool kmapx_kept_file_is_running(const char *path)
{
	static const char row[] = "\n" KMAPX_FULL_STILL_RUNNING " ";
	struct kmapx_bytes contents = { 0 };
	struct kmapx_stream stream;
	struct kmapx_error ignored;
	bool is_running;

	if (kmapx_stream_open(&stream, path, KMAPX_ARCHIVED, &ignored))
		return false;
	kmapx_stream_read_rest(&stream, &contents, CONTENTS_SIZE_MAX, &ignored);
	kmapx_stream_close(&stream);
	is_running = contents.data.count &&
		     memmem(contents.data.at, contents.data.count, row, strlen(row));
	kmapx_bytes_deinit(&contents);
	return is_running;
}
