// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads the files that a full file's table of contents lists, and holds each to its checksum. */
#include <inttypes.h>
#include <limits.h>
#include <zlib.h>

#include "format/attached.h"
#include "format/title.h"
#include "loader.h"

struct listed {
	const char *name;
	uint64_t size, checksum;
};

static int read_title(struct kmapx_lines *lines, uint64_t *rows, struct kmapx_error *error)
{
	struct kmapx_title title;
	int err = kmapx_title_read(lines, &title, error);

	if (err)
		return err;
	if (strcmp(title.table, KMAPX_FULL_CONTENTS) != 0 || title.version != KMAPX_FORMAT_VERSION)
		return kmapx_lines_fail(lines, error,
					"it is a %s table of format version %" PRIu64
					", and this kmapx reads contents of version %d",
					title.table, title.version, KMAPX_FORMAT_VERSION);
	*rows = title.rows;
	return 0;
}

static int read_row(struct kmapx_lines *lines, struct listed *file, struct kmapx_error *error)
{
	char *fields[3];
	int got;

	while ((got = kmapx_lines_next(lines, error)) > 0 && lines->text[0] == '#')
		;
	if (got <= 0)
		return got ? got : kmapx_lines_fail(lines, error, "the contents are cut short");
	if (kmapx_split(lines->text, fields, ARRAY_SIZE(fields)) < ARRAY_SIZE(fields) ||
	    !kmapx_parse_hex(fields[1], &file->size) ||
	    !kmapx_parse_hex(fields[2], &file->checksum))
		return kmapx_lines_fail(lines, error, "expected a name, a size and a checksum");
	if (strstr(fields[0], "../"))
		return kmapx_lines_fail(lines, error, "'%.80s' is outside the folder", fields[0]);
	file->name = fields[0];
	return 0;
}

static int read_file(const struct kmapx_folder *folder, const char *within,
		     const struct listed *file, struct kmapx_bytes *bytes,
		     struct kmapx_error *error)
{
	struct kmapx_stream stream;
	char path[PATH_MAX];
	int err;

	snprintf(path, sizeof(path), "%s%s", within, file->name);
	err = kmapx_folder_open(folder, path, &stream, error);
	if (err)
		return err;
	err = kmapx_stream_read_rest(&stream, bytes, file->size, error);
	if ((!err || err == -EFBIG) &&
	    (bytes->data.count != file->size ||
	     crc32(0, bytes->data.at, (unsigned int)file->size) != file->checksum))
		err = kmapx_fail(error, EINVAL,
				 "%s is damaged: its size or checksum is not that in the contents",
				 stream.path);
	kmapx_stream_close(&stream);
	return err;
}

int kmapx_load_full(struct kmapx_loader *l, const struct kmapx_folder *folder, const char *within,
		    struct kmapx_lines *contents, struct kmapx_bytes *tables,
		    struct kmapx_error *error)
{
	size_t room = KMAPX_FULL_SIZE_MAX;
	uint64_t rows = 0;
	int err = read_title(contents, &rows, error);

	for (; !err && rows; rows--) {
		struct kmapx_bytes *bytes;
		struct listed file;

		err = read_row(contents, &file, error);
		if (err || !kmapx_full_file_knows(file.name))
			continue;
		if (file.size > room)
			return kmapx_lines_fail(contents, error,
						"%.80s takes it over the limit of %zu MiB",
						file.name, KMAPX_FULL_SIZE_MAX >> 20);
		room -= file.size;
		bytes = strcmp(file.name, KMAPX_FULL_TABLES) == 0 ?
				tables :
				kmapx_file_set_add(&l->draft->attachments, file.name);
		err = bytes ? read_file(folder, within, &file, bytes, error) :
			      kmapx_fail_memory(error);
	}
	kmapx_file_set_sort(&l->draft->attachments);
	if (!err && !tables->data.count)
		return kmapx_lines_fail(contents, error, "the contents list no tables");
	return err;
}
