/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One descriptor that wakes when the kernel may have changed. The module's own "events" file would
 * do for modules, but while that is open kmapx can't be unloaded, and it may not be there at all.
 */
#ifndef KMAPX_KERNEL_WATCH_H
#define KMAPX_KERNEL_WATCH_H

#include "kernel/generated.h"
#include "kernel/host.h"

/* How old a snapshot may get where something about it can't be heard of. */
#define KMAPX_WATCH_PERIOD_S 1

/* Generated code that has come or gone, as one of perf's KSYMBOL records tells. */
struct kmapx_code_change {
	uint64_t mono_ns, address, size;
	bool is_gone;
	/* The owner's name, such as "[bpf]". */
	const char *owner;
	char name[KMAPX_CODE_NAME_SIZE];
};

/* Hears of generated code as it comes and goes. All zeros is closed. */
struct kmapx_code_changes {
	/* The kernel tells only of the CPU that makes a change, so each has a ring buffer. */
	KMAPX_ARRAY(struct perf_event_mmap_page *) rings;
	/* The process that has the rings mapped. A child of fork() does not inherit them. */
	pid_t mapper;
	/* The changes that the last read found, oldest first. */
	KMAPX_ARRAY(struct kmapx_code_change) list;
	/* The last read may have missed some changes. */
	bool any_lost;
	/* Records still wait that a lost one may supersede, so the next read has a loss too. */
	bool next_read_follows_loss;
};

/* Replaces the rings, here and in @epoll_fd, with one for each online CPU, or on failure none. */
int kmapx_code_changes_open(struct kmapx_code_changes *changes, int epoll_fd,
			    struct kmapx_error *error);
/* Adds and removes pieces of @all, as the last read of @changes tells. Returns 0 or -ENOMEM. */
int kmapx_generated_change(struct kmapx_generated *all, const struct kmapx_code_changes *changes);

/* A descriptor here is -1 if it is not open. Start with KMAPX_WATCH_CLOSED. */
struct kmapx_watch {
	/* The descriptor to wait on. The other two, and the rings, are in its set. */
	int epoll_fd;
	int uevent_fd, timer_fd;
	struct kmapx_code_changes code;
	/* No less than the time that the machine had spent suspended when the rings were opened. */
	int64_t slept_ns;
};

#define KMAPX_WATCH_CLOSED ((struct kmapx_watch){ .epoll_fd = -1, .uevent_fd = -1, .timer_fd = -1 })

/*
 * Starts to listen. If the kernel refuses uevents or perf events, that is no error: the timer
 * stands in. Call kmapx_watch_close() even after a failure.
 */
int kmapx_watch_open(struct kmapx_watch *watch, struct kmapx_error *error);
void kmapx_watch_close(struct kmapx_watch *watch);
/* Whether a uevent or a perf record waits to be read, or the machine has been suspended. */
bool kmapx_watch_has_news(const struct kmapx_watch *watch);
/* Takes the news in without waiting, and leaves that of generated code in ->code. */
void kmapx_watch_read(struct kmapx_watch *watch);
/* Stops the timer, and starts it again if it has to stand in or if @look_again is set. */
void kmapx_watch_set_timer(const struct kmapx_watch *watch, bool look_again);

/*
 * Returns a non-blocking socket that hears of modules and of CPUs that come online, or -1. A
 * module's "add" comes at the end of its init, and its "remove" before it is freed.
 */
int kmapx_uevents_open(void);

#endif
