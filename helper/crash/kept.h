/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The files that "kmapx keep" writes: a full file for each boot, called NUMBER-BOOT_ID.tar.zst.
 * kept.c has their folder and the limits on their use of the disk, and join.c their history.
 */
#ifndef KMAPX_CRASH_KEPT_H
#define KMAPX_CRASH_KEPT_H

#include "model/history.h"

#define KMAPX_KEPT_FOLDER "/var/lib/kmapx"
/* A file's number is written with exactly six digits. */
#define KMAPX_KEPT_NUMBER_MAX 999999
#define KMAPX_BOOT_ID_DIGITS 32

/* A boot's id as journalctl writes it, in lower-case hex. Empty if unknown. */
struct kmapx_boot_id {
	char text[KMAPX_BOOT_ID_DIGITS + 1];
};

static inline bool kmapx_boot_id_is_known(const struct kmapx_boot_id *id)
{
	return id->text[0] != '\0';
}

/* Parses the id, with or without dashes, that starts @text. Returns its end, or NULL if none. */
const char *kmapx_boot_id_parse(const char *text, struct kmapx_boot_id *id);
struct kmapx_boot_id kmapx_boot_id_running(void);

struct kmapx_kept_file {
	/* One more than the last boot's. The time of day won't do: it may be wrong, or go back. */
	uint64_t number;
	uint64_t size;
	struct kmapx_boot_id boot;
	char *path;
	/* A later file has this boot's id too. That is a user's copy, and is not listed. */
	bool has_copy;
};

/* The files of a folder, oldest first. */
struct kmapx_kept {
	KMAPX_ARRAY(struct kmapx_kept_file) files;
};

/* Lists the files that are named as the keeper names them. On failure the list is empty. */
int kmapx_kept_init(struct kmapx_kept *kept, const char *folder, struct kmapx_error *error);
/* Like kmapx_kept_init(), but if that finds none, takes any number and any spelling of an id. */
int kmapx_kept_init_copied(struct kmapx_kept *kept, const char *folder, struct kmapx_error *error);
void kmapx_kept_deinit(struct kmapx_kept *kept);

/* Returns the file of @boot, or NULL. */
struct kmapx_kept_file *kmapx_kept_find(const struct kmapx_kept *kept,
					const struct kmapx_boot_id *boot);
/* Returns the file of @boot. If there is none, lists one with the next number, but creates none. */
struct kmapx_kept_file *kmapx_kept_add(struct kmapx_kept *kept, const char *folder,
				       const struct kmapx_boot_id *boot);
/*
 * Removes files until both bounds hold: the oldest first, but those of boots that crashed only
 * after all others. @spared stays, whatever its size. A failure doesn't stop the pruning.
 */
int kmapx_kept_prune(const struct kmapx_kept *kept, const struct kmapx_boot_id *spared,
		     uint64_t count_max, uint64_t size_max, struct kmapx_error *error);

/* How much a write matters. Each level has a burst that the levels before it can't use up. */
enum kmapx_urgency {
	/* Modules that have been seen before are still coming and going. */
	KMAPX_CHURNING,
	/* The modules have stopped changing, so the next file is likely to stay current. */
	KMAPX_SETTLED,
	/* A build of a module is there for the first time, or the file is missing. */
	KMAPX_URGENT,
};

/*
 * Keeps a day's writes of the file under 1 GB. All zeros before the first write. Times are
 * milliseconds on any clock that doesn't step.
 */
struct kmapx_ratelimit {
	/* When the bytes written so far will have drained away, at the steady rate. */
	int64_t drained_ms;
	/* From this time on a write is allowed, however many bytes have yet to drain. */
	int64_t overdue_ms;
};

/* Accounts for a write of @size bytes. */
void kmapx_ratelimit_charge(struct kmapx_ratelimit *limit, int64_t now_ms, uint64_t size);
/* Returns the earliest time for the next write, which may be in the past. */
int64_t kmapx_ratelimit_next(const struct kmapx_ratelimit *limit, enum kmapx_urgency urgency);

/* The most rows that a joined history keeps. Older events count as lost. */
#define KMAPX_HISTORY_ROWS_MAX 150000

/* What the keeper has observed after a history's end, and the module's events don't tell. */
struct kmapx_observations {
	/* A time on CLOCK_MONOTONIC until which no module came or went, or 0. */
	uint64_t quiet_ns;
	/* The steps of the time of day, oldest first. */
	struct kmapx_wall_step steps[KMAPX_WALL_STEPS_MAX];
	size_t nr_steps;
};

/*
 * Makes one history for a whole boot, though the module keeps only so much and may be reloaded.
 * Stores in *@joined a snapshot like @later, whose history has that of @earlier before it. If the
 * two are not of one boot, that is a reference to @later itself.
 */
int kmapx_history_join(const struct kmapx_snapshot *earlier, struct kmapx_snapshot *later,
		       const struct kmapx_observations *observed, struct kmapx_snapshot **joined,
		       struct kmapx_error *error);

#endif
