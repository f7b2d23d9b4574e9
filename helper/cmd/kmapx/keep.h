/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of "kmapx keep": what wakes it, and one write of the file. */
#ifndef KMAPX_KMAPX_KEEP_H
#define KMAPX_KMAPX_KEEP_H

#include <poll.h>

#include "crash/join.h"
#include "crash/kept.h"

#define MS_NS 1000000

/* The module's "events" would be sooner than these, but it blocks kmapx's unloading. */
enum waker {
	WAKER_STOP_SIGNAL,
	WAKER_UEVENTS,
	/* A module that fails or crashes in its init sends no uevent, but the kernel complains. */
	WAKER_KERNEL_LOG,
	/* The time of day has been set. */
	WAKER_CLOCK,
	/* The folder, or a file in it, has gone. */
	WAKER_FOLDER,
	NR_WAKERS,
};

struct wakers {
	struct pollfd fds[NR_WAKERS];
};

/* In keep_wakers.c. Blocks the stop signals, and exits on failure. */
void wakers_open(struct wakers *wakers);
void wakers_watch_folder(const struct wakers *wakers, const char *folder);
/* Until there is news, or for @timeout_ms unless that is -1. Returns false on a stop signal. */
bool wakers_await(struct wakers *wakers, int timeout_ms);
/* The same, but news waits. */
bool wakers_rest(struct wakers *wakers, int timeout_ms);
int64_t keep_now_ms(void);

struct keep_job {
	const char *folder;
	struct kmapx_boot_id boot;
	uint64_t boots_max, size_max;
	/* What has happened since the last write, beside the module's events. */
	struct kmapx_interlude interlude;
	/* The keeper has been told to stop, so this boot has not crashed. */
	bool is_last;
};

/*
 * In keep_write.c. Returns whether it has written the file, and otherwise has said why not. Sets
 * *@size to the bytes that it has sent to the disk, even if in vain.
 */
bool keep_write(const struct keep_job *job, uint64_t *size);

#endif
