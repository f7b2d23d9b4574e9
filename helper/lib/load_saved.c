// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds out what a path is: tables, a list of symbols, a full file, a folder or an archive. */
#include <limits.h>
#include <sys/stat.h>

#include "format/attached.h"
#include "format/table.h"
#include "loader.h"
#include "procfs/system.h"

/* How much of a compressed text is passed over, after a bad line, to get to its checksum. */
#define DAMAGE_SEARCH_MAX ((size_t)256 << 20)

/* Damage to compressed data shows as a bad line long before the checksum names the cause. */
static void blame_damage(struct kmapx_stream *stream, struct kmapx_error *error)
{
	struct kmapx_error damage;
	char block[16384];
	ssize_t got = stream->is_compressed && !stream->has_failed;

	for (size_t passed = 0; got > 0 && passed < DAMAGE_SEARCH_MAX; passed += (size_t)got)
		got = kmapx_stream_read(stream, block, sizeof(block), &damage);
	if (got < 0)
		*error = damage;
}

/* Closes @stream. */
static int read_text(struct kmapx_loader *l, struct kmapx_stream *stream, struct kmapx_error *error)
{
	const char *arch = l->request->options.arch;
	struct kmapx_snapshot *draft = l->draft;
	struct kmapx_lines lines;
	int got = kmapx_lines_init(&lines, stream, error);

	if (got)
		return got;
	draft->origin = kmapx_draft_string(draft, lines.path);
	got = draft->origin ? kmapx_kallsyms_detect(&lines, error) : kmapx_fail_memory(error);
	if (got > 0)
		got = kmapx_system_read(&l->generated, NULL, &lines, arch, error);
	else if (!got && !(got = kmapx_tables_read(draft, &lines, NULL, error)) && arch &&
		 !draft->kernel.arch)
		got = kmapx_system_read_identity(draft, NULL, arch, error);
	if (got)
		blame_damage(&lines.stream, error);
	kmapx_lines_close(&lines);
	return got;
}

static int read_full(struct kmapx_loader *l, const struct kmapx_folder *folder, bool *is_full,
		     struct kmapx_error *error)
{
	struct kmapx_bytes tables = { 0 };
	struct kmapx_lines contents;
	struct kmapx_stream stream;
	const char *within = KMAPX_FULL_FOLDER "/";
	int err = kmapx_folder_open_lines(folder, KMAPX_FULL_FOLDER "/" KMAPX_FULL_CONTENTS,
					  &contents, error);

	/* People name either folder of one that is unpacked, and pack it again under any name. */
	if (err && (!folder->top || folder->top_has_contents) &&
	    kmapx_folder_open_lines(folder, KMAPX_FULL_CONTENTS, &contents,
				    &(struct kmapx_error){ 0 }) == 0) {
		within = "";
		err = 0;
	}
	*is_full = err != -ENOENT && err != -ENOTDIR;
	if (err)
		return err;
	err = kmapx_load_full(l, folder, within, &contents, &tables, error);
	kmapx_lines_close(&contents);
	if (!err)
		err = kmapx_stream_open_memory(&stream, folder->root, &tables, KMAPX_PLAIN, error);
	if (!err)
		err = read_text(l, &stream, error);
	kmapx_bytes_deinit(&tables);
	return err;
}

static int read_folder(struct kmapx_loader *l, const struct kmapx_folder *folder,
		       struct kmapx_error *error)
{
	bool is_full;
	int err = read_full(l, folder, &is_full, error);

	if (is_full)
		return err;
	l->draft->origin = l->draft->root = kmapx_draft_string(l->draft, folder->root);
	if (!l->draft->root)
		return kmapx_fail_memory(error);
	return kmapx_system_read_folder(&l->generated, folder, l->request->options.arch, error);
}

enum reading {
	FIRST_PASS,
	/* The first pass has found one large file. */
	SECOND_PASS,
	WITHIN_ARCHIVE,
};

/*
 * An archive stands for the folder, or the one file, that was put into it. That file may be a full
 * file, and so an archive itself, but no deeper. Closes @archive.
 */
static int read_archive(struct kmapx_loader *l, struct kmapx_stream *archive, enum reading reading,
			struct kmapx_error *error)
{
	struct kmapx_folder folder = { .draft = l->draft,
				       .root = archive->path,
				       .has_one_file = reading == SECOND_PASS };
	int err = kmapx_folder_read_archive(&folder, archive, error);
	struct kmapx_stream file;
	char path[2 * PATH_MAX];

	if (!err && !folder.only_file) {
		err = read_folder(l, &folder, error);
	} else if (!err) {
		snprintf(path, sizeof(path), "%s/%s", archive->path, folder.only_file->name);
		err = kmapx_stream_open_memory(
			&file, path, &folder.only_file->bytes,
			reading == WITHIN_ARCHIVE ? KMAPX_COMPRESSED : KMAPX_ARCHIVED, error);
		if (!err)
			err = file.is_archive ? read_archive(l, &file, WITHIN_ARCHIVE, error) :
						read_text(l, &file, error);
	}
	kmapx_folder_deinit(&folder);
	kmapx_stream_close(archive);
	return err;
}

static int read_file(struct kmapx_loader *l, const char *path, enum reading reading,
		     struct kmapx_error *error)
{
	const struct kmapx_bytes *bytes = l->request->bytes;
	struct kmapx_stream stream;
	int err = bytes ? kmapx_stream_open_memory(&stream, path, bytes, KMAPX_COMPRESSED, error) :
			  kmapx_stream_open(&stream, path, KMAPX_ARCHIVED, error);

	if (err)
		return err;
	return stream.is_archive ? read_archive(l, &stream, reading, error) :
				   read_text(l, &stream, error);
}

static int read_path(struct kmapx_loader *l, const char *path, struct kmapx_error *error)
{
	struct stat status = { 0 };
	int err;

	if (!l->request->bytes && strcmp(path, "-") != 0 && stat(path, &status) == 0 &&
	    S_ISDIR(status.st_mode))
		return read_folder(l, &(struct kmapx_folder){ .draft = l->draft, .root = path },
				   error);
	err = read_file(l, path, FIRST_PASS, error);
	/* A pipe can't be read twice. */
	if (err == -ERESTART && S_ISREG(status.st_mode))
		err = read_file(l, path, SECOND_PASS, error);
	return err == -ERESTART ? -EFBIG : err;
}

int kmapx_load_saved(struct kmapx_loader *l, struct kmapx_error *error)
{
	int err = read_path(l, l->request->path, error);

	if (err || !l->draft->kernel.bounds_only)
		return err;
	err = kmapx_fail_because(error, ENODATA, KMAPX_CAUSE_SAVED_WITHOUT_MODULE,
				 "this was not saved with the kmapx module");
	return kmapx_draft_lack(l->draft, KMAPX_MODULE_TABLES, err, error);
}
