// SPDX-License-Identifier: GPL-2.0-or-later
/* The folder of kept files: lists and names them, and limits their size and rate of writes. */
#include <ctype.h>
#include <dirent.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "alloc/alloc.h"
#include "crash/full_file.h"
#include "crash/kept.h"
#include "kernel/host.h"

#define SUFFIX ".tar.zst"
#define NAME_FORMAT "%06" PRIu64 "-%s" SUFFIX

/* The rate limit is a leaky bucket. A day's 691 MB and the largest burst add up to 893 MB. */
#define BYTES_PER_MS 8
#define MIB ((int64_t)1 << 20)

/* How far the writes may run ahead of the steady rate. */
static const int64_t burst_sizes[] = {
	[KMAPX_CHURNING] = 16 * MIB,
	[KMAPX_SETTLED] = 128 * MIB,
	[KMAPX_URGENT] = 192 * MIB,
};

const char *kmapx_boot_id_parse(const char *text, struct kmapx_boot_id *id)
{
	*id = (struct kmapx_boot_id){ 0 };
	for (size_t i = 0; i < KMAPX_BOOT_ID_DIGITS; i++) {
		if (i > 0 && *text == '-')
			text++;
		if (!isxdigit((unsigned char)*text)) {
			id->text[0] = '\0';
			return NULL;
		}
		id->text[i] = (char)tolower((unsigned char)*text);
		text++;
	}
	return text;
}

struct kmapx_boot_id kmapx_boot_id_running(void)
{
	struct kmapx_boot_id id = { 0 };
	char word[64];

	if (kmapx_read_word("/proc/sys/kernel/random/boot_id", word, sizeof(word)) == 0)
		kmapx_boot_id_parse(word, &id);
	return id;
}

/* Takes the number and the boot from any @name of the form NUMBER-BOOT_ID.tar.zst. */
static bool parse_name(const char *name, struct kmapx_kept_file *file)
{
	const char *suffix;
	char *dash;

	if (!isdigit((unsigned char)*name))
		return false;
	file->number = strtoull(name, &dash, 10);
	if (*dash != '-')
		return false;
	suffix = kmapx_boot_id_parse(dash + 1, &file->boot);
	return suffix && strcmp(suffix, SUFFIX) == 0;
}

/* Whether the keeper would have given @file exactly this @name. */
static bool is_canonical_name(const char *name, const struct kmapx_kept_file *file)
{
	char expected[80];

	if (!file->number || file->number > KMAPX_KEPT_NUMBER_MAX)
		return false;
	snprintf(expected, sizeof(expected), NAME_FORMAT, file->number, file->boot.text);
	return strcmp(name, expected) == 0;
}

/* Lists the folder's entry @name, if it is a kept file. */
static void list_entry(struct kmapx_kept *kept, const char *folder, const char *name,
		       bool only_canonical)
{
	struct kmapx_kept_file file = { 0 };
	struct stat status;

	if (!parse_name(name, &file))
		return;
	if (only_canonical && !is_canonical_name(name, &file))
		return;
	file.path = xasprintf("%s/%s", folder, name);
	if (stat(file.path, &status) || !S_ISREG(status.st_mode)) {
		free(file.path);
		return;
	}
	file.size = (uint64_t)status.st_size;
	xarray_push(&kept->files, file);
}

static int compare_files(const void *left, const void *right)
{
	const struct kmapx_kept_file *a = left;
	const struct kmapx_kept_file *b = right;

	if (a->number != b->number)
		return KMAPX_COMPARE(a->number, b->number);
	return strcmp(a->path, b->path);
}

/* The keeper gives a boot one file, so any later one with the same id is someone's copy. */
static void drop_copies(struct kmapx_kept *kept)
{
	size_t nr_listed = kept->files.count;

	kept->files.count = 0;
	for (size_t i = 0; i < nr_listed; i++) {
		const struct kmapx_kept_file file = kept->files.at[i];
		struct kmapx_kept_file *original = kmapx_kept_find(kept, &file.boot);

		if (original) {
			original->has_copy = true;
			free(file.path);
		} else {
			kept->files.at[kept->files.count++] = file;
		}
	}
}

static int list_folder(struct kmapx_kept *kept, const char *folder, bool only_canonical,
		       struct kmapx_error *error)
{
	DIR *dir = opendir(folder);
	const struct dirent *entry;

	*kept = (struct kmapx_kept){ 0 };
	if (!dir)
		return kmapx_fail_errno(error, "cannot open %s", folder);
	while ((entry = readdir(dir)))
		list_entry(kept, folder, entry->d_name, only_canonical);
	closedir(dir);
	kmapx_array_sort(&kept->files, compare_files);
	drop_copies(kept);
	return 0;
}

int kmapx_kept_init(struct kmapx_kept *kept, const char *folder, struct kmapx_error *error)
{
	return list_folder(kept, folder, true, error);
}

int kmapx_kept_init_copied(struct kmapx_kept *kept, const char *folder, struct kmapx_error *error)
{
	int err = kmapx_kept_init(kept, folder, error);

	if (err || kept->files.count)
		return err;
	kmapx_kept_deinit(kept);
	err = list_folder(kept, folder, false, error);
	if (err)
		return err;
	/* Numbers that a person has chosen, such as dates, only put the files in order. */
	for (size_t i = 0; i < kept->files.count; i++)
		kept->files.at[i].number = i + 1;
	return 0;
}

void kmapx_kept_deinit(struct kmapx_kept *kept)
{
	for (size_t i = 0; i < kept->files.count; i++)
		free(kept->files.at[i].path);
	free(kept->files.at);
}

struct kmapx_kept_file *kmapx_kept_find(const struct kmapx_kept *kept,
					const struct kmapx_boot_id *boot)
{
	struct kmapx_kept_file *file;

	kmapx_array_for_each(file, &kept->files)
		if (strcmp(file->boot.text, boot->text) == 0)
			return file;
	return NULL;
}

struct kmapx_kept_file *kmapx_kept_add(struct kmapx_kept *kept, const char *folder,
				       const struct kmapx_boot_id *boot)
{
	struct kmapx_kept_file *found = kmapx_kept_find(kept, boot);
	struct kmapx_kept_file file = { .number = 1, .boot = *boot };

	if (found)
		return found;
	if (kept->files.count)
		file.number = kept->files.at[kept->files.count - 1].number + 1;
	file.path = xasprintf("%s/" NAME_FORMAT, folder, file.number, boot->text);
	xarray_push(&kept->files, file);
	return &kept->files.at[kept->files.count - 1];
}

int kmapx_kept_prune(const struct kmapx_kept *kept, const struct kmapx_boot_id *spared,
		     uint64_t count_max, uint64_t size_max, struct kmapx_error *error)
{
	const struct kmapx_kept_file *spared_file = kmapx_kept_find(kept, spared);
	const struct kmapx_kept_file *file;
	uint64_t count = kept->files.count;
	uint64_t size = 0;
	int err = 0;

	kmapx_array_for_each(file, &kept->files)
		size += file->size;
	/* The first pass takes the boots that were shut down, and the second those that crashed. */
	for (int pass = 1; pass <= 2; pass++) {
		bool takes_crashed = pass == 2;

		kmapx_array_for_each(file, &kept->files) {
			if (count <= count_max && size <= size_max)
				return err;
			/* Without its original, a user's copy would pass for the keeper's file. */
			if (file == spared_file || file->has_copy)
				continue;
			if (kmapx_full_file_is_marked_running(file->path) != takes_crashed)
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

void kmapx_ratelimit_charge(struct kmapx_ratelimit *limit, int64_t now_ms, uint64_t size)
{
	int64_t cost_ms = (int64_t)(size / BYTES_PER_MS);

	limit->drained_ms = kmapx_max(limit->drained_ms, now_ms) + cost_ms;
	/* At half the steady rate the file never gets very old, and the bucket still drains. */
	limit->overdue_ms = now_ms + 2 * cost_ms;
}

int64_t kmapx_ratelimit_next(const struct kmapx_ratelimit *limit, enum kmapx_urgency urgency)
{
	int64_t burst_ms = burst_sizes[urgency] / BYTES_PER_MS;

	return kmapx_min(limit->drained_ms - burst_ms, limit->overdue_ms);
}
