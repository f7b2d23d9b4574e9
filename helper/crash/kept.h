/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The folder that has a full file for each boot, called NUMBER-BOOT_ID.tar.zst. */
#ifndef KMAPX_CRASH_KEPT_H
#define KMAPX_CRASH_KEPT_H

#include "util/array.h"
#include "util/error.h"

#define KMAPX_KEPT_FOLDER "/var/lib/kmapx"
/* A file's number is written with exactly six digits. */
#define KMAPX_KEPT_NUMBER_MAX 999999

/* As journalctl writes it: 32 lower-case hex digits. Empty if unknown. */
struct kmapx_boot_id {
	char text[33];
};

struct kmapx_kept_file {
	/* Each boot's is one more than the last: the time of day may be wrong, or go back. */
	uint64_t number, size;
	struct kmapx_boot_id boot;
	char *path;
	/* A later file has this boot's id too. That is a user's copy, and is not listed. */
	bool has_copy;
};

/* Oldest first. */
struct kmapx_kept {
	KMAPX_ARRAY(struct kmapx_kept_file) files;
};

/* Takes an id, with or without dashes, off the start of @text. Returns its end, or NULL. */
const char *kmapx_boot_id_take(const char *text, struct kmapx_boot_id *id);
struct kmapx_boot_id kmapx_boot_id_running(void);

/* Lists the files that are named as the keeper names them. Needs _deinit() even after a failure. */
int kmapx_kept_init(struct kmapx_kept *kept, const char *folder, struct kmapx_error *error);
/* The same. But in a folder that has no such file, any number and any spelling of an id will do. */
int kmapx_kept_init_copied(struct kmapx_kept *kept, const char *folder, struct kmapx_error *error);
void kmapx_kept_deinit(struct kmapx_kept *kept);
const struct kmapx_kept_file *kmapx_kept_find(const struct kmapx_kept *kept,
					      const struct kmapx_boot_id *boot);
/* That boot's file. If there is none, lists the next, but doesn't create it. NULL without memory.
 */
struct kmapx_kept_file *kmapx_kept_add(struct kmapx_kept *kept, const char *folder,
				       const struct kmapx_boot_id *boot);
/*
 * Removes files until both bounds hold: the oldest first, but those of boots that crashed only
 * after all others. @spared stays, whatever its size.
 */
int kmapx_kept_prune(const struct kmapx_kept *kept, const struct kmapx_boot_id *spared,
		     uint64_t count_max, uint64_t size_max, struct kmapx_error *error);

#endif
