/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of "kmapx keep": what wakes it (keep_wait.c), and one write (keep_write.c). */
#ifndef KMAPX_KMAPX_KEEP_H
#define KMAPX_KMAPX_KEEP_H

#include <poll.h>

#include "crash/kept.h"

#define NS_PER_MS 1000000
/* A timeout that never ends. */
#define KEEP_FOREVER (-1)

/* The module's "events" file would be sooner than these, but it blocks kmapx's unloading. */
enum wakeup_source {
	WAKEUP_STOP_SIGNAL,
	WAKEUP_UEVENTS,
	/* A module that fails or crashes in its init sends no uevent, but the kernel complains. */
	WAKEUP_KERNEL_LOG,
	/* The time of day has been set. */
	WAKEUP_CLOCK,
	/* The folder, or a file in it, has gone. */
	WAKEUP_FOLDER,
	NR_WAKEUP_SOURCES,
};

struct wakeups {
	struct pollfd fds[NR_WAKEUP_SOURCES];
};

/* Blocks the stop signals, SIGTERM and SIGINT, and opens the sources. Exits on failure. */
void wakeups_open(struct wakeups *wakeups);
void wakeups_watch_folder(const struct wakeups *wakeups, const char *folder);
/* Sleeps until the file may be out of date, or for @timeout_ms. Returns false on a stop signal. */
bool wakeups_wait(struct wakeups *wakeups, int timeout_ms);
/* Sleeps for @timeout_ms, and leaves any news for later. Returns false on a stop signal. */
bool wakeups_sleep(struct wakeups *wakeups, int timeout_ms);
/* Returns the time on CLOCK_MONOTONIC. */
int64_t keep_now_ms(void);

struct keep_job {
	const char *folder;
	struct kmapx_boot_id boot;
	/* The folder's bounds: how many files, and how many bytes. */
	uint64_t boots_max, size_max;
	/* What has happened since the last write, beside the module's events. */
	struct kmapx_observations observed;
	/* The keeper has been told to stop, so this boot has not crashed. */
	bool is_last;
};

/*
 * Writes this boot's file and returns true, or says why not. Sets *@size to the bytes that were
 * sent to the disk, even if in vain.
 */
bool keep_write(const struct keep_job *job, uint64_t *size);

#endif
