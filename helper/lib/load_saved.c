// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads what a user has saved. A path is a folder, an archive, a dump, a kernel image or a text. A
 * folder or an archive is a full file or a copy of /proc and /sys. A text is kmapx's tables or a
 * list of symbols.
 */
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <zlib.h>

#include "format/attached.h"
#include "format/table.h"
#include "loader.h"
#include "model/machine.h"
#include "procfs/system.h"

/* How much of a compressed text is passed over, after a bad line, to get to its checksum. */
#define DAMAGE_SEARCH_MAX ((size_t)256 << 20)

/* Damage to compressed data shows as a bad line long before the checksum names the cause. */
static void blame_damage(struct kmapx_stream *stream, struct kmapx_error *error)
{
	struct kmapx_error damage;
	char block[16384];

	if (!stream->is_compressed || stream->has_failed)
		return;
	for (size_t passed = 0; passed < DAMAGE_SEARCH_MAX;) {
		ssize_t got = kmapx_stream_read(stream, block, sizeof(block), &damage);

		if (got < 0)
			*error = damage;
		if (got <= 0)
			return;
		passed += (size_t)got;
	}
}

/* Whether @arch names @kernel's own machine, and so may tell the byte order that it lacks. */
static bool may_tell_byte_order(const struct kmapx_kernel *kernel, const char *arch)
{
	const struct kmapx_machine *named = kmapx_machine_find(kmapx_machine_name(arch));

	if (kernel->byte_order_basis == KMAPX_BYTE_ORDER_KNOWN)
		return false;
	return named && named->elf_machine == kmapx_machine_of(kernel)->elf_machine;
}

/* Applies --arch to tables that don't tell all that it does. */
static int name_machine(struct kmapx_snapshot *draft, const char *arch, struct kmapx_error *error)
{
	const struct kmapx_kernel saved = draft->kernel;
	int err;

	if (saved.arch && !may_tell_byte_order(&saved, arch))
		return 0;
	err = kmapx_system_read_identity(draft, NULL, arch, error);
	if (saved.arch)
		draft->kernel.bits = saved.bits;
	/* The name may tell less than the tables do. */
	if (saved.byte_order_basis == KMAPX_BYTE_ORDER_KNOWN &&
	    draft->kernel.byte_order_basis != KMAPX_BYTE_ORDER_KNOWN)
		kmapx_kernel_set_byte_order(&draft->kernel, saved.big_endian);
	return err;
}

static int read_lines(struct kmapx_loader *loader, struct kmapx_lines *lines,
		      struct kmapx_error *error)
{
	const char *arch = loader->request->options.arch;
	struct kmapx_snapshot *draft = loader->draft;
	int is_list, err;

	draft->origin = kmapx_draft_string(draft, lines->path);
	if (!draft->origin)
		return kmapx_fail_memory(error);
	is_list = kmapx_kallsyms_detect(lines, error);
	if (is_list < 0)
		return is_list;
	if (is_list)
		return kmapx_system_read(&loader->generated, NULL, lines, arch, error);

	err = kmapx_tables_read(draft, lines, NULL, error);
	if (err || !arch)
		return err;
	return name_machine(draft, arch, error);
}

int kmapx_loader_read_text(struct kmapx_loader *loader, struct kmapx_stream *stream,
			   struct kmapx_error *error)
{
	struct kmapx_lines lines;
	int err = kmapx_lines_init(&lines, stream, error);

	if (err)
		return err;
	err = read_lines(loader, &lines, error);
	if (err)
		blame_damage(&lines.stream, error);
	kmapx_lines_close(&lines);
	return err;
}

/* A full file that is being read. */
struct full_file {
	const struct kmapx_folder *folder;
	/* What comes before each member's name in the folder. */
	const char *prefix;
	struct kmapx_lines contents;
};

/* One row of its table of contents. */
struct member {
	const char *name;
	uint64_t size, checksum;
};

/* Returns -ENOENT or -ENOTDIR if the folder is no full file. */
static int open_contents(struct full_file *full, struct kmapx_error *error)
{
	const struct kmapx_folder *folder = full->folder;
	struct kmapx_error ignored;
	int err;

	full->prefix = KMAPX_FULL_FOLDER "/";
	err = kmapx_folder_open_lines(folder, KMAPX_FULL_FOLDER "/" KMAPX_FULL_CONTENTS,
				      &full->contents, error);
	if (!err)
		return 0;

	/* People name either folder of one that is unpacked, and pack it again under any name. */
	if (folder->top && !folder->top_has_contents)
		return err;
	if (kmapx_folder_open_lines(folder, KMAPX_FULL_CONTENTS, &full->contents, &ignored))
		return err;
	full->prefix = "";
	return 0;
}

static int read_contents_row(struct kmapx_lines *contents, struct member *member,
			     struct kmapx_error *error)
{
	char *fields[3];
	int got;

	do
		got = kmapx_lines_next(contents, error);
	while (got > 0 && contents->text[0] == '#');
	if (got < 0)
		return got;
	if (!got)
		return kmapx_lines_fail(contents, error, "the contents are cut short");

	if (kmapx_split(contents->text, fields, ARRAY_SIZE(fields)) < ARRAY_SIZE(fields) ||
	    !kmapx_parse_hex(fields[1], &member->size) ||
	    !kmapx_parse_hex(fields[2], &member->checksum))
		return kmapx_lines_fail(contents, error, "expected a name, a size and a checksum");
	if (strstr(fields[0], "../"))
		return kmapx_lines_fail(contents, error, "'%.80s' is outside the folder",
					fields[0]);
	member->name = fields[0];
	return 0;
}

static int read_member(const struct full_file *full, const struct member *member,
		       struct kmapx_bytes *bytes, struct kmapx_error *error)
{
	struct kmapx_stream stream;
	char path[PATH_MAX];
	int err;

	snprintf(path, sizeof(path), "%s%s", full->prefix, member->name);
	err = kmapx_folder_open(full->folder, path, &stream, error);
	if (err)
		return err;
	err = kmapx_stream_read_rest(&stream, bytes, member->size, error);
	if (err && err != -EFBIG)
		goto close;
	if (bytes->data.count != member->size ||
	    crc32(0, bytes->data.at, (unsigned int)member->size) != member->checksum)
		err = kmapx_fail(error, EINVAL,
				 "%s is damaged: its size or checksum is not that in the contents",
				 stream.path);
close:
	kmapx_stream_close(&stream);
	return err;
}

/* Leaves the tables' text in @tables, and attaches every other known member to the draft. */
static int read_members(struct kmapx_snapshot *draft, struct full_file *full,
			struct kmapx_bytes *tables, struct kmapx_error *error)
{
	size_t room = KMAPX_FULL_SIZE_MAX;
	struct kmapx_title title;
	int err = kmapx_title_read(&full->contents, &title, error);

	if (err)
		return err;
	if (strcmp(title.table, KMAPX_FULL_CONTENTS) != 0 || title.version != KMAPX_FORMAT_VERSION)
		return kmapx_lines_fail(&full->contents, error,
					"it is a %s table of format version %" PRIu64
					", and this kmapx reads contents of version %d",
					title.table, title.version, KMAPX_FORMAT_VERSION);
	for (uint64_t row = 0; row < title.rows; row++) {
		struct kmapx_bytes *bytes = tables;
		struct member member;

		err = read_contents_row(&full->contents, &member, error);
		if (err)
			return err;
		if (!kmapx_full_file_knows(member.name))
			continue;
		if (member.size > room)
			return kmapx_lines_fail(&full->contents, error,
						"%.80s takes it over the limit of %zu MiB",
						member.name, KMAPX_FULL_SIZE_MAX >> 20);
		room -= member.size;

		if (strcmp(member.name, KMAPX_FULL_TABLES) != 0)
			bytes = kmapx_file_set_add(&draft->own_attachments, member.name);
		if (!bytes)
			return kmapx_fail_memory(error);
		err = read_member(full, &member, bytes, error);
		if (err)
			return err;
	}
	kmapx_file_set_sort(&draft->own_attachments);
	if (!tables->data.count)
		return kmapx_lines_fail(&full->contents, error, "the contents list no tables");
	return 0;
}

/* Closes the contents. */
static int read_full_file(struct kmapx_loader *loader, struct full_file *full,
			  struct kmapx_error *error)
{
	struct kmapx_bytes tables KMAPX_CLEANUP(kmapx_bytes_deinit) = { 0 };
	struct kmapx_snapshot *draft = loader->draft;
	struct kmapx_stream stream;
	int err;

	err = read_members(draft, full, &tables, error);
	kmapx_lines_close(&full->contents);
	if (err)
		return err;
	draft->caps.has_target = draft->attachments->list.count > 0;
	err = kmapx_stream_open_memory(&stream, full->folder->root, &tables, KMAPX_PLAIN, error);
	if (err)
		return err;
	return kmapx_loader_read_text(loader, &stream, error);
}

static int read_folder(struct kmapx_loader *loader, const struct kmapx_folder *folder,
		       struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = loader->draft;
	struct full_file full = { .folder = folder };
	int err = open_contents(&full, error);

	if (!err)
		return read_full_file(loader, &full, error);
	if (err != -ENOENT && err != -ENOTDIR)
		return err;

	draft->root = kmapx_draft_string(draft, folder->root);
	if (!draft->root)
		return kmapx_fail_memory(error);
	draft->origin = draft->root;
	draft->caps.may_use_host_files = true;
	return kmapx_system_read_folder(&loader->generated, folder, loader->request->options.arch,
					error);
}

enum archive_pass {
	FIRST_PASS,
	/* The first pass has found that the archive holds one large file, and has not kept it. */
	SECOND_PASS,
	/* The archive was itself the one file of an archive. */
	NESTED,
};

static int read_stream(struct kmapx_loader *loader, struct kmapx_stream *stream,
		       enum archive_pass pass, struct kmapx_error *error);

/* An archive's one file may be a full file, and so an archive itself, but no deeper. */
static int read_only_file(struct kmapx_loader *loader, const struct kmapx_folder *archive,
			  enum archive_pass pass, struct kmapx_error *error)
{
	enum kmapx_packing packing = pass == NESTED ? KMAPX_COMPRESSED : KMAPX_ARCHIVED;
	struct kmapx_stream file;
	char path[2 * PATH_MAX];
	int err;

	snprintf(path, sizeof(path), "%s/%s", archive->root, archive->only_file->name);
	err = kmapx_stream_open_memory(&file, path, &archive->only_file->bytes, packing, error);
	if (err)
		return err;
	return read_stream(loader, &file, NESTED, error);
}

/* A dump is read here and there, so it is opened again by its path. */
static int read_dump(struct kmapx_loader *loader, const struct kmapx_stream *stream,
		     struct kmapx_error *error)
{
	if (stream->is_compressed || stream->fd < 0)
		return kmapx_fail(
			error, EINVAL,
			"%s is a dump that was compressed or archived as a whole: unpack it first",
			stream->path);
	return kmapx_loader_read_dump(loader, loader->request->path, error);
}

static bool has_kernel_memory(const struct kmapx_stream *stream)
{
	return stream->type == KMAPX_FILE_DUMP || stream->type == KMAPX_FILE_ELF ||
	       stream->type == KMAPX_FILE_BOOT_IMAGE;
}

/* Closes @stream. */
static int read_memory(struct kmapx_loader *loader, struct kmapx_stream *stream,
		       struct kmapx_error *error)
{
	int err;

	if (stream->fd >= 0 && kmapx_inputs_add(&loader->draft->inputs, stream->fd))
		err = kmapx_fail_memory(error);
	else if (stream->type == KMAPX_FILE_DUMP)
		err = read_dump(loader, stream, error);
	else
		err = kmapx_loader_read_image(loader, stream, error);
	kmapx_stream_close(stream);
	return err;
}

/* Closes @stream. An archive stands for the folder, or the one file, that was put into it. */
static int read_stream(struct kmapx_loader *loader, struct kmapx_stream *stream,
		       enum archive_pass pass, struct kmapx_error *error)
{
	struct kmapx_folder folder = {
		.draft = loader->draft,
		.root = stream->path,
		.has_one_file = pass == SECOND_PASS,
	};
	int err;

	if (has_kernel_memory(stream))
		return read_memory(loader, stream, error);
	if (!stream->is_archive)
		return kmapx_loader_read_text(loader, stream, error);
	err = kmapx_folder_read_archive(&folder, stream, error);
	if (err)
		goto close;
	if (folder.only_file)
		err = read_only_file(loader, &folder, pass, error);
	else
		err = read_folder(loader, &folder, error);
close:
	kmapx_folder_deinit(&folder);
	kmapx_stream_close(stream);
	return err;
}

static int read_file(struct kmapx_loader *loader, const char *path, enum archive_pass pass,
		     struct kmapx_error *error)
{
	struct kmapx_stream stream;
	int err = kmapx_stream_open(&stream, path, KMAPX_ARCHIVED, error);

	if (err)
		return err;
	return read_stream(loader, &stream, pass, error);
}

static int read_path(struct kmapx_loader *loader, const char *path, struct kmapx_error *error)
{
	const struct kmapx_folder folder = { .draft = loader->draft, .root = path };
	struct stat status = { 0 };
	int err;

	if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return read_folder(loader, &folder, error);
	err = read_file(loader, path, FIRST_PASS, error);
	/* A pipe can't be read twice. */
	if (err == -ERESTART && S_ISREG(status.st_mode))
		err = read_file(loader, path, SECOND_PASS, error);
	return err == -ERESTART ? -EFBIG : err;
}

int kmapx_loader_read_saved(struct kmapx_loader *loader, struct kmapx_error *error)
{
	static const struct kmapx_error no_tables = {
		.cause = KMAPX_CAUSE_SAVED_WITHOUT_MODULE,
		.message = "the input was not saved with the kmapx module",
	};
	int err = kmapx_loader_restart(loader, error);

	if (err)
		return err;
	err = read_path(loader, loader->request->path, error);
	if (err || loader->draft->caps.has_exact_regions)
		return err;
	if (kmapx_error_save(&loader->draft->no_module_tables, &no_tables))
		return kmapx_fail_memory(error);
	return 0;
}
