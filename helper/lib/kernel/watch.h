/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One descriptor that wakes when the kernel may have changed. The module's own "events" file would
 * do for modules, but while that is open kmapx can't be unloaded, and it may not be there at all.
 */
#ifndef KMAPX_KERNEL_WATCH_H
#define KMAPX_KERNEL_WATCH_H

#include <time.h>

#include "kernel/generated.h"

/* The kernel's limit, with the NUL. */
#define KMAPX_CODE_NAME_SIZE 512

struct kmapx_code_change {
	uint64_t mono_ns, address, size;
	bool is_gone;
	/* Such as "[bpf]". */
	const char *owner;
	char name[KMAPX_CODE_NAME_SIZE];
};

/* All zeros is closed. */
struct kmapx_code_changes {
	/* The kernel tells only of the CPU that makes a change, so each has a ring buffer. */
	KMAPX_ARRAY(struct perf_event_mmap_page *) rings;
	/* The process that has the rings mapped. A child of fork() does not inherit them. */
	pid_t mapper;
	/* What the last read found, oldest first, and whether it may have missed any. */
	KMAPX_ARRAY(struct kmapx_code_change) list;
	bool any_lost;
	/* Records still wait that a lost one may have overruled. */
	bool is_behind;
};

/* Replaces the rings, here and in @epoll_fd, with one for each online CPU, or on failure none. */
int kmapx_code_changes_open(struct kmapx_code_changes *changes, int epoll_fd,
			    struct kmapx_error *error);
void kmapx_code_changes_close(struct kmapx_code_changes *changes);
/* It makes no system call. */
bool kmapx_code_changes_wait_to_be_read(const struct kmapx_code_changes *changes);
/* Never waits. */
void kmapx_code_changes_read(struct kmapx_code_changes *changes);

/* Both return 0 or -ENOMEM. The first adds the generated code of @earlier. */
int kmapx_generated_inherit(struct kmapx_generated *all, const struct kmapx_snapshot *earlier);
int kmapx_generated_change(struct kmapx_generated *all, const struct kmapx_code_changes *changes);

/* How old a snapshot may get where something about it can't be heard of. */
#define KMAPX_WATCH_PERIOD_S 1

/* Each descriptor is -1 if it is not open. */
struct kmapx_watch {
	/* It has the others in it. */
	int epoll_fd;
	int uevent_fd, timer_fd;
	struct kmapx_code_changes code;
	/* No less than the time that the machine had spent suspended when the rings were opened. */
	int64_t slept_ns;
};

#define KMAPX_WATCH_CLOSED ((struct kmapx_watch){ .epoll_fd = -1, .uevent_fd = -1, .timer_fd = -1 })

/* What the kernel won't tell is no error: the timer stands in. Needs _close() either way. */
int kmapx_watch_open(struct kmapx_watch *watch, struct kmapx_error *error);
void kmapx_watch_close(struct kmapx_watch *watch);
bool kmapx_watch_has_news(const struct kmapx_watch *watch);
/* Takes the news in, and leaves that of generated code in ->code. */
void kmapx_watch_read(struct kmapx_watch *watch);
/* Stops the timer, and starts it again if it has to stand in or if @look_again is set. */
void kmapx_watch_set_timer(const struct kmapx_watch *watch, bool look_again);

/*
 * A socket, or -1, that hears of modules and of CPUs that come online, and never waits. A module's
 * "add" comes at the end of its init, and its "remove" before it is freed.
 */
int kmapx_uevents_open(void);

static inline int64_t kmapx_clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

#endif
