// SPDX-License-Identifier: LGPL-2.1-or-later
/* Opens and lists files in the same way in a folder, an archive and the running system. */
#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>

#include "format/attached.h"
#include "model/machine.h"
#include "procfs/folder.h"

/* An archive is read in its own order, so what is wanted of it is kept in memory. */
#define KEPT_MAX KMAPX_FULL_SIZE_MAX
/* How much of an archive's first file is held on the chance that no other follows. */
#define LONE_FILE_MAX ((size_t)64 << 20)
/* A title comes within this many bytes of a file's start. */
#define TITLE_OFFSET_MAX ((size_t)4096)

/* Every file that is read from a report. The first NR_TOP_FILES show where its top folder is. */
static const char *const report_files[] = {
	"proc/kallsyms",
	"proc/modules",
	"proc/version",
	"proc/stat",
	"proc/sys/kernel/*",
	"sys/kernel/cpu_byteorder",
	"sys/kernel/notes",
	"sys/module/*/coresize",
	"sys/module/*/notes/*",
	"sys/module/*/sections/*",
	"uname",
	KMAPX_SOS_UNAME,
};
#define NR_TOP_FILES 2

/* Returns what follows the first slash in @path, or NULL. */
static const char *next_component(const char *path)
{
	const char *slash = strchr(path, '/');

	return slash ? slash + 1 : NULL;
}

/* Returns the end of @name that is one of the first @count report_files, or NULL. */
static const char *find_report_file(const char *name, size_t count)
{
	for (const char *at = name; at; at = next_component(at))
		for (size_t i = 0; i < count; i++)
			if (fnmatch(report_files[i], at, 0) == 0)
				return at;
	return NULL;
}

static bool is_wanted(const char *name)
{
	/* A report has many more files than a full file, so its patterns are tried first. */
	if (find_report_file(name, ARRAY_SIZE(report_files)))
		return true;
	for (const char *at = name; at; at = next_component(at))
		if (kmapx_full_file_knows(at))
			return true;
	return false;
}

static bool has_title(const struct kmapx_bytes *bytes)
{
	static const char start[] = "# kmapx ";
	size_t size = kmapx_min(bytes->data.count, TITLE_OFFSET_MAX);

	return size && memmem(bytes->data.at, size, start, strlen(start));
}

/* If @member shows where a report or a full file starts, returns its name from there. Else NULL. */
static const char *name_below_top(const struct kmapx_named_bytes *member)
{
	const char *slash = strrchr(member->name, '/');
	const char *base = slash ? slash + 1 : member->name;

	/* A full file's folder may have any name, and other programs have files of this one. */
	if (strcmp(base, KMAPX_FULL_CONTENTS) == 0 && has_title(&member->bytes))
		return base;
	return find_report_file(member->name, NR_TOP_FILES);
}

/* Reads the current member into memory, and adds what that takes to @kept. */
static int keep_member(struct kmapx_folder *folder, struct kmapx_stream *archive, size_t *kept,
		       struct kmapx_error *error)
{
	struct kmapx_bytes *bytes = kmapx_file_set_add(&folder->members, archive->member);
	int err = -EFBIG;

	if (!bytes)
		return kmapx_fail_memory(error);
	*kept += sizeof(struct kmapx_named_bytes) + strlen(archive->member);
	if (*kept <= KEPT_MAX)
		err = kmapx_stream_read_rest(archive, bytes, KEPT_MAX - *kept, error);
	*kept += bytes->data.count;
	if (err != -EFBIG)
		return err;
	return kmapx_fail(error, EFBIG,
			  "%s: %s takes it over the limit of %zu MiB: unpack it first",
			  archive->path, archive->member, KEPT_MAX >> 20);
}

/*
 * The first file may be the only one, and then is the source whatever it is called. But a large
 * one is more likely something else, such as a dump, and is dropped.
 */
static int keep_first_member(struct kmapx_folder *folder, struct kmapx_stream *archive,
			     struct kmapx_error *error)
{
	struct kmapx_bytes *bytes = kmapx_file_set_add(&folder->members, archive->member);
	int err;

	if (!bytes)
		return kmapx_fail_memory(error);
	err = kmapx_stream_read_rest(archive, bytes, LONE_FILE_MAX, error);
	if (err != -EFBIG)
		return err;

	kmapx_file_set_deinit(&folder->members);
	folder->members = (struct kmapx_file_set){ 0 };
	return kmapx_stream_read_rest(archive, NULL, 0, error);
}

/* A report may hold a container's /proc too, deeper down. One beside it is another report. */
static int check_one_report(const struct kmapx_folder *folder,
			    const struct kmapx_named_bytes *highest, struct kmapx_error *error)
{
	const struct kmapx_named_bytes *members = folder->members.list.at;

	for (size_t i = 0; i < folder->members.list.count; i++) {
		const char *name = members[i].name;
		bool is_repeated = i > 0 && strcmp(name, members[i - 1].name) == 0;
		bool is_outside = !kmapx_starts_with(name, folder->top);

		if ((is_repeated || is_outside) && name_below_top(&members[i]))
			return kmapx_fail(
				error, EINVAL,
				"%s has more than one report, with %s and %s: unpack the one to read",
				folder->root, highest->name, name);
	}
	return 0;
}

/* Of the folders that the members show, the top is the one with the shortest name. */
static int find_top(struct kmapx_folder *folder, struct kmapx_error *error)
{
	const struct kmapx_named_bytes *highest = NULL;
	const struct kmapx_named_bytes *member;
	size_t length = 0;

	kmapx_array_for_each(member, &folder->members.list) {
		const char *rest = name_below_top(member);

		if (rest && (!highest || (size_t)(rest - member->name) < length)) {
			highest = member;
			length = (size_t)(rest - member->name);
		}
	}
	folder->top = strndup(highest ? highest->name : "", length);
	if (!folder->top)
		return kmapx_fail_memory(error);
	if (!highest)
		return 0;

	folder->only_file = NULL;
	folder->top_has_contents = strcmp(highest->name + length, KMAPX_FULL_CONTENTS) == 0;
	return check_one_report(folder, highest, error);
}

int kmapx_folder_read_archive(struct kmapx_folder *folder, struct kmapx_stream *archive,
			      struct kmapx_error *error)
{
	size_t nr_files = 0;
	size_t kept = 0;

	while (archive->member) {
		const char *name = archive->member;
		/* macOS adds a "._" file beside each real one. */
		bool is_real = !kmapx_starts_with(name, "._") && !strstr(name, "/._");
		int err;

		if (is_real)
			nr_files++;
		if (is_real && (folder->has_one_file || is_wanted(name)))
			err = keep_member(folder, archive, &kept, error);
		else if (is_real && nr_files == 1)
			err = keep_first_member(folder, archive, error);
		else
			err = kmapx_stream_read_rest(archive, NULL, 0, error);
		if (err)
			return err;
		err = kmapx_stream_next_member(archive, error);
		if (err)
			return err;
	}
	kmapx_file_set_sort(&folder->members);

	if (nr_files == 1) {
		if (!folder->members.list.count)
			return kmapx_fail(error, ERESTART,
					  "%s has one file, of over %zu MiB: unpack it first",
					  archive->path, LONE_FILE_MAX >> 20);
		folder->only_file = folder->members.list.at;
	}
	return find_top(folder, error);
}

void kmapx_folder_deinit(struct kmapx_folder *folder)
{
	kmapx_file_set_deinit(&folder->members);
	free(folder->top);
}

int kmapx_folder_open(const struct kmapx_folder *folder, const char *name,
		      struct kmapx_stream *stream, struct kmapx_error *error)
{
	bool is_running_system = !*folder->root;
	char path[2 * PATH_MAX];
	int err;

	snprintf(path, sizeof(path), "%s/%s%s", folder->root, folder->top ? folder->top : "", name);
	if (is_running_system)
		return kmapx_stream_open(stream, path, KMAPX_PLAIN, error);
	if (folder->top) {
		const char *member = path + strlen(folder->root) + 1;
		const struct kmapx_bytes *bytes = kmapx_file_set_find(&folder->members, member);

		if (!bytes)
			return kmapx_fail(error, ENOENT, "%s has no %s", folder->root, member);
		return kmapx_stream_open_memory(stream, path, bytes, KMAPX_COMPRESSED, error);
	}

	err = kmapx_stream_open(stream, path, KMAPX_COMPRESSED, error);
	if (err || kmapx_inputs_add(&folder->draft->inputs, stream->fd) == 0)
		return err;
	kmapx_stream_close(stream);
	return kmapx_fail_memory(error);
}

int kmapx_folder_open_lines(const struct kmapx_folder *folder, const char *name,
			    struct kmapx_lines *lines, struct kmapx_error *error)
{
	struct kmapx_stream stream;
	int err = kmapx_folder_open(folder, name, &stream, error);

	if (err)
		return err;
	return kmapx_lines_init(lines, &stream, error);
}

/* Reads the start of a file. Returns how many bytes it has read, which is 0 on any failure. */
static size_t read_start(const struct kmapx_folder *folder, const char *name, void *to, size_t size)
{
	struct kmapx_stream stream;
	struct kmapx_error ignored;
	ssize_t got;

	if (kmapx_folder_open(folder, name, &stream, &ignored))
		return 0;
	got = kmapx_stream_read(&stream, to, size, &ignored);
	kmapx_stream_close(&stream);
	return (size_t)kmapx_max(got, (ssize_t)0);
}

void kmapx_folder_read_build_id(const struct kmapx_folder *folder, const char *name,
				struct kmapx_build_id *id)
{
	uint8_t notes[4096];
	const size_t size = read_start(folder, name, notes, sizeof(notes));

	/* The byte order may be unknown, so try little-endian and then big-endian. */
	if (!kmapx_build_id_from_notes(id, notes, size, false))
		kmapx_build_id_from_notes(id, notes, size, true);
}

/* A note starts with the size of its owner's name, which is small in only one byte order. */
void kmapx_folder_read_byte_order(const struct kmapx_folder *folder, const char *name)
{
	uint8_t name_size[sizeof(uint32_t)];
	bool fits_little, fits_big;

	if (read_start(folder, name, name_size, sizeof(name_size)) != sizeof(name_size))
		return;
	fits_little = kmapx_load(name_size, sizeof(name_size), false) <= UINT8_MAX;
	fits_big = kmapx_load(name_size, sizeof(name_size), true) <= UINT8_MAX;
	if (fits_little != fits_big)
		kmapx_kernel_set_byte_order(&folder->draft->kernel, fits_big);
}

static int visit_members(const struct kmapx_folder *folder, const char *subfolder,
			 int (*visit)(const char *name, void *context), void *context)
{
	const struct kmapx_file_set *members = &folder->members;
	char prefix[2 * PATH_MAX];

	snprintf(prefix, sizeof(prefix), "%s%s/", folder->top, subfolder);
	for (size_t i = kmapx_file_set_first_from(members, prefix); i < members->list.count; i++) {
		const char *name = members->list.at[i].name;
		int err;

		if (!kmapx_starts_with(name, prefix))
			break;
		err = visit(name + strlen(prefix), context);
		if (err)
			return err;
	}
	return 0;
}

int kmapx_folder_for_each(const struct kmapx_folder *folder, const char *subfolder,
			  int (*visit)(const char *name, void *context), void *context)
{
	struct dirent **entries = NULL;
	char path[2 * PATH_MAX];
	int err = 0;
	int count;

	if (folder->top)
		return visit_members(folder, subfolder, visit, context);
	snprintf(path, sizeof(path), "%s/%s", folder->root, subfolder);
	count = scandir(path, &entries, NULL, alphasort);
	for (int i = 0; i < count; i++) {
		if (entries[i]->d_type == DT_DIR)
			continue;
		err = visit(entries[i]->d_name, context);
		if (err)
			break;
	}

	for (int i = 0; i < count; i++)
		free(entries[i]);
	free((void *)entries);
	return err;
}
