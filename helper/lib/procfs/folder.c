// SPDX-License-Identifier: LGPL-2.1-or-later
/* Opens and lists files alike in a folder and in an archive. */
#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>

#include "format/attached.h"
#include "procfs/folder.h"

/* An archive is read in its own order, so what is wanted of it is kept in memory. */
#define KEPT_MAX KMAPX_FULL_SIZE_MAX
/* How much of an archive's first file is held on the chance that no other follows. */
#define LONE_FILE_MAX ((size_t)64 << 20)
/* A title comes within this many bytes of a file's start. */
#define TITLE_OFFSET_MAX ((size_t)4096)

/* Every file that a report is asked for. Either of the first two shows where its top is. */
static const char *const report_files[] = {
	"proc/kallsyms",
	"proc/modules",
	"proc/version",
	"proc/sys/kernel/*",
	"sys/kernel/notes",
	"sys/module/*/coresize",
	"sys/module/*/notes/*",
	"sys/module/*/sections/*",
	"uname",
	KMAPX_SOS_UNAME,
};
#define NR_LANDMARKS 2

/* What follows the first slash in @path, or NULL. */
static const char *next_component(const char *path)
{
	const char *slash = strchr(path, '/');

	return slash ? slash + 1 : NULL;
}

/* The end of @name that is one of the first @count files of a report, or NULL. */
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
	for (const char *at = name; at; at = next_component(at))
		if (kmapx_full_file_knows(at))
			return true;
	return find_report_file(name, ARRAY_SIZE(report_files));
}

static bool has_title(const struct kmapx_bytes *bytes)
{
	static const char start[] = "# kmapx ";
	size_t size = bytes->data.count < TITLE_OFFSET_MAX ? bytes->data.count : TITLE_OFFSET_MAX;

	return size && memmem(bytes->data.at, size, start, strlen(start));
}

/* If @member lies at a known place in a report or a full file: that place, as its name's end. */
static const char *find_landmark(const struct kmapx_named_bytes *member)
{
	const char *slash = strrchr(member->name, '/'), *base = slash ? slash + 1 : member->name;

	/* A full file's folder may have any name, and other programs have files of this one. */
	if (strcmp(base, KMAPX_FULL_CONTENTS) == 0 && has_title(&member->bytes))
		return base;
	return find_report_file(member->name, NR_LANDMARKS);
}

static int keep_member(struct kmapx_folder *folder, struct kmapx_stream *archive, size_t *kept,
		       struct kmapx_error *error)
{
	struct kmapx_bytes *bytes = kmapx_file_set_add(&folder->members, archive->member);
	int err;

	if (!bytes)
		return kmapx_fail_memory(error);
	*kept += sizeof(struct kmapx_named_bytes) + strlen(archive->member);
	err = *kept > KEPT_MAX ? -EFBIG :
				 kmapx_stream_read_rest(archive, bytes, KEPT_MAX - *kept, error);
	*kept += bytes->data.count;
	if (err == -EFBIG)
		kmapx_error_set(error, "%s: %s takes it over the limit of %zu MiB: unpack it first",
				archive->path, archive->member, KEPT_MAX >> 20);
	return err;
}

/*
 * The first file may be the only one, and then is the source whatever it is called. But a large
 * one is more likely a stranger, such as a dump, and is dropped.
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
static int find_top(struct kmapx_folder *folder, struct kmapx_error *error)
{
	const struct kmapx_named_bytes *member, *highest = NULL;
	size_t length = 0;

	kmapx_array_for_each(member, &folder->members.list) {
		const char *rest = find_landmark(member);

		if (rest && (!highest || (size_t)(rest - member->name) < length)) {
			highest = member;
			length = (size_t)(rest - member->name);
		}
	}
	kmapx_array_for_each(member, &folder->members.list)
		if (highest && find_landmark(member) &&
		    (strncmp(member->name, highest->name, length) != 0 ||
		     (member != folder->members.list.at &&
		      strcmp(member->name, member[-1].name) == 0)))
			return kmapx_fail(
				error, EINVAL,
				"%s has more than one report, with %s and %s: unpack the one to read",
				folder->root, highest->name, member->name);
	folder->top = strndup(highest ? highest->name : "", length);
	if (highest) {
		folder->only_file = NULL;
		folder->top_has_contents = strcmp(highest->name + length, KMAPX_FULL_CONTENTS) == 0;
	}
	return folder->top ? 0 : kmapx_fail_memory(error);
}

int kmapx_folder_read_archive(struct kmapx_folder *folder, struct kmapx_stream *archive,
			      struct kmapx_error *error)
{
	size_t nr_files = 0, kept = 0;

	while (archive->member) {
		/* macOS adds a "._" file beside each real one. */
		bool is_real = !kmapx_starts_with(archive->member, "._") &&
			       !strstr(archive->member, "/._");
		int err;

		nr_files += is_real;
		if (is_real && (folder->has_one_file || is_wanted(archive->member)))
			err = keep_member(folder, archive, &kept, error);
		else if (is_real && nr_files == 1)
			err = keep_first_member(folder, archive, error);
		else
			err = kmapx_stream_read_rest(archive, NULL, 0, error);
		if (!err)
			err = kmapx_stream_next_member(archive, error);
		if (err)
			return err;
	}
	kmapx_file_set_sort(&folder->members);
	if (nr_files == 1 && !folder->members.list.count)
		return kmapx_fail(error, ERESTART,
				  "%s has one file, of over %zu MiB: unpack it first",
				  archive->path, LONE_FILE_MAX >> 20);
	if (nr_files == 1)
		folder->only_file = folder->members.list.at;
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
	char path[2 * PATH_MAX];
	const char *inside = path + strlen(folder->root) + 1;
	const struct kmapx_bytes *bytes;
	int err;

	snprintf(path, sizeof(path), "%s/%s%s", folder->root, folder->top ? folder->top : "", name);
	if (!*folder->root)
		return kmapx_stream_open(stream, path, KMAPX_PLAIN, error);
	if (folder->top) {
		bytes = kmapx_file_set_find(&folder->members, inside);
		if (!bytes)
			return kmapx_fail(error, ENOENT, "%s has no %s", folder->root, inside);
		return kmapx_stream_open_memory(stream, path, bytes, KMAPX_COMPRESSED, error);
	}
	err = kmapx_stream_open(stream, path, KMAPX_COMPRESSED, error);
	if (!err && kmapx_inputs_add(&folder->draft->inputs, stream->fd)) {
		kmapx_stream_close(stream);
		return kmapx_fail_memory(error);
	}
	return err;
}

int kmapx_folder_open_lines(const struct kmapx_folder *folder, const char *name,
			    struct kmapx_lines *lines, struct kmapx_error *error)
{
	struct kmapx_stream stream;
	int err = kmapx_folder_open(folder, name, &stream, error);

	return err ? err : kmapx_lines_init(lines, &stream, error);
}

int kmapx_folder_for_each(const struct kmapx_folder *folder, const char *subfolder,
			  int (*visit)(const char *name, void *context), void *context)
{
	struct dirent **entries = NULL;
	char path[2 * PATH_MAX];
	int count, err = 0;

	if (folder->top) {
		snprintf(path, sizeof(path), "%s%s/", folder->top, subfolder);
		for (size_t i = kmapx_file_set_first_from(&folder->members, path);
		     !err && i < folder->members.list.count &&
		     kmapx_starts_with(folder->members.list.at[i].name, path);
		     i++)
			err = visit(folder->members.list.at[i].name + strlen(path), context);
		return err;
	}
	snprintf(path, sizeof(path), "%s/%s", folder->root, subfolder);
	count = scandir(path, &entries, NULL, alphasort);
	for (int i = 0; i < count; i++) {
		if (!err && entries[i]->d_type != DT_DIR)
			err = visit(entries[i]->d_name, context);
		free(entries[i]);
	}
	free((void *)entries);
	return err;
}
