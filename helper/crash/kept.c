// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists the kept files, names a new one, and removes old ones. */
#include <ctype.h>
#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "crash/full_file.h"
#include "crash/kept.h"
#include "kernel/host.h"

#define SUFFIX ".tar.zst"
#define NAME_FORMAT "%06" PRIu64 "-%s" SUFFIX

const char *kmapx_boot_id_take(const char *text, struct kmapx_boot_id *id)
{
	*id = (struct kmapx_boot_id){ 0 };
	for (size_t i = 0; i + 1 < sizeof(id->text); i++) {
		text += i && *text == '-';
		if (!isxdigit((unsigned char)*text)) {
			id->text[0] = '\0';
			return NULL;
		}
		id->text[i] = (char)tolower((unsigned char)*text++);
	}
	return text;
}

struct kmapx_boot_id kmapx_boot_id_running(void)
{
	struct kmapx_boot_id id = { 0 };
	char word[64];

	if (kmapx_read_word("/proc/sys/kernel/random/boot_id", word, sizeof(word)) == 0)
		kmapx_boot_id_take(word, &id);
	return id;
}

static bool parse_name(const char *name, struct kmapx_kept_file *file)
{
	const char *rest;
	char *dash;

	file->number = strtoull(name, &dash, 10);
	rest = isdigit((unsigned char)*name) && *dash == '-' ?
		       kmapx_boot_id_take(dash + 1, &file->boot) :
		       NULL;
	return rest && strcmp(rest, SUFFIX) == 0;
}

static bool is_keepers_name(const char *name, const struct kmapx_kept_file *file)
{
	char expected[80];

	snprintf(expected, sizeof(expected), NAME_FORMAT, file->number, file->boot.text);
	return file->number && file->number <= KMAPX_KEPT_NUMBER_MAX && strcmp(name, expected) == 0;
}

static int compare_files(const void *left, const void *right)
{
	const struct kmapx_kept_file *a = left, *b = right;

	return a->number != b->number ? KMAPX_COMPARE(a->number, b->number) :
					strcmp(a->path, b->path);
}

/* The keeper gives a boot one file, so any later one with the same id is someone's copy. */
static void drop_copies(struct kmapx_kept *kept)
{
	size_t nr_listed = kept->files.count;

	kept->files.count = 0;
	for (size_t i = 0; i < nr_listed; i++) {
		const struct kmapx_kept_file file = kept->files.at[i];
		const struct kmapx_kept_file *original = kmapx_kept_find(kept, &file.boot);

		if (!original) {
			kept->files.at[kept->files.count++] = file;
			continue;
		}
		kept->files.at[original - kept->files.at].has_copy = true;
		free(file.path);
	}
}

static int list_files(struct kmapx_kept *kept, const char *folder, bool takes_any_name,
		      struct kmapx_error *error)
{
	DIR *dir = opendir(folder);
	const struct dirent *entry;
	int err = 0;

	*kept = (struct kmapx_kept){ 0 };
	if (!dir)
		return kmapx_fail_errno(error, "cannot open %s", folder);
	while (!err && (entry = readdir(dir))) {
		struct kmapx_kept_file file = { 0 };
		struct stat status;

		if (!parse_name(entry->d_name, &file) ||
		    !(takes_any_name || is_keepers_name(entry->d_name, &file)))
			continue;
		if (kmapx_array_reserve(&kept->files, 1) ||
		    asprintf(&file.path, "%s/%s", folder, entry->d_name) < 0) {
			err = kmapx_fail_memory(error);
		} else if (stat(file.path, &status) == 0 && S_ISREG(status.st_mode)) {
			file.size = (uint64_t)status.st_size;
			kept->files.at[kept->files.count++] = file;
		} else {
			free(file.path);
		}
	}
	closedir(dir);
	kmapx_array_sort(&kept->files, compare_files);
	drop_copies(kept);
	return err;
}

int kmapx_kept_init(struct kmapx_kept *kept, const char *folder, struct kmapx_error *error)
{
	return list_files(kept, folder, false, error);
}

int kmapx_kept_init_copied(struct kmapx_kept *kept, const char *folder, struct kmapx_error *error)
{
	int err = list_files(kept, folder, false, error);

	if (err || kept->files.count)
		return err;
	kmapx_kept_deinit(kept);
	err = list_files(kept, folder, true, error);
	/* Numbers that a person has chosen, such as dates, only put the files in order. */
	for (size_t i = 0; i < kept->files.count; i++)
		kept->files.at[i].number = i + 1;
	return err;
}

void kmapx_kept_deinit(struct kmapx_kept *kept)
{
	for (size_t i = 0; i < kept->files.count; i++)
		free(kept->files.at[i].path);
	free(kept->files.at);
}

const struct kmapx_kept_file *kmapx_kept_find(const struct kmapx_kept *kept,
					      const struct kmapx_boot_id *boot)
{
	const struct kmapx_kept_file *file;

	kmapx_array_for_each(file, &kept->files)
		if (strcmp(file->boot.text, boot->text) == 0)
			return file;
	return NULL;
}

struct kmapx_kept_file *kmapx_kept_add(struct kmapx_kept *kept, const char *folder,
				       const struct kmapx_boot_id *boot)
{
	const struct kmapx_kept_file *found = kmapx_kept_find(kept, boot);
	struct kmapx_kept_file file = {
		.number = kept->files.count ? kept->files.at[kept->files.count - 1].number + 1 : 1,
		.boot = *boot,
	};

	if (found)
		return &kept->files.at[found - kept->files.at];
	if (kmapx_array_reserve(&kept->files, 1) ||
	    asprintf(&file.path, "%s/" NAME_FORMAT, folder, file.number, boot->text) < 0)
		return NULL;
	kept->files.at[kept->files.count] = file;
	return &kept->files.at[kept->files.count++];
}

int kmapx_kept_prune(const struct kmapx_kept *kept, const struct kmapx_boot_id *spared,
		     uint64_t count_max, uint64_t size_max, struct kmapx_error *error)
{
	const struct kmapx_kept_file *file, *stays = kmapx_kept_find(kept, spared);
	uint64_t count = kept->files.count, size = 0;
	int err = 0;

	kmapx_array_for_each(file, &kept->files)
		size += file->size;
	for (int takes_crashed = 0; takes_crashed <= 1; takes_crashed++) {
		kmapx_array_for_each(file, &kept->files) {
			if (count <= count_max && size <= size_max)
				return err;
			/* Without its original, a user's copy would pass for the keeper's file. */
			if (file == stays || file->has_copy ||
			    kmapx_kept_file_is_running(file->path) != takes_crashed)
				continue;
			if (unlink(file->path) && errno != ENOENT) {
				err = kmapx_fail_errno(error, "cannot remove %s", file->path);
				continue;
			}
			count--;
			size -= file->size;
		}
	}
	return err;
}
