/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The steps that record, inject and pack share. They exit on failure. */
#ifndef KMAPX_EXACT_H
#define KMAPX_EXACT_H

#include "cache_choice.h"
#include "cli.h"
#include "input.h"
#include "kernel/files.h"
#include "perf/capture.h"
#include "perf/rewrite.h"

struct exact {
	/* follower.log is NULL with --from, or without the module. */
	struct kmapx_follower follower;
	/* Opened with the first snapshot, if the running kernel's code is wanted and can be read.
	 */
	struct kmapx_target *kernel;
	struct kmapx_captures captures;
	/* The events that have been looked at for code to capture. */
	size_t nr_seen;
	/* The kernel after the recording; and before it, if we made it. */
	struct kmapx_snapshot *snap, *before;
	struct kmapx_timeline timeline;
	/* See cache_choose_own(). */
	const char *own_cache;
	/* The core's record names the real vmlinux. */
	bool has_vmlinux;
	/* Why a sample may have a wrong name, or NULL if the history vouches for all. */
	const char *why_inexact;
};

extern const struct cli_option exact_options[];

/* Starts to follow the running kernel, if that is the source. */
void exact_init(struct exact *exact, const char *output);
void exact_deinit(struct exact *exact);
/* Before a recording: reads the kernel, and copies the code of its modules, which may go. */
void exact_look_before(struct exact *exact);
/* Whether a recording whose times can't be laid beside the history would be refused. */
bool exact_needs_times(const struct exact *exact);
/* Reads new events, and copies the code of the modules that they bring. */
int exact_follow(struct exact *exact, struct kmapx_error *error);
/*
 * Makes the timeline, and puts its files into the cache. @followed: the
 * recording ran since exact_init().
 */
void exact_prepare(struct exact *exact, struct input *input, bool followed);
void exact_write(const struct exact *exact, struct input *input);

#endif
