/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The steps that record, inject and pack share. They exit on failure. */
#ifndef KMAPX_EXACT_H
#define KMAPX_EXACT_H

#include "cli.h"
#include "input.h"
#include "kernel/follower.h"
#include "perf/capture.h"
#include "perf/rewrite.h"

struct exact {
	/* follower.log is NULL with --from, or without the module. */
	struct kmapx_follower follower;
	struct kmapx_kcore kcore;
	struct kmapx_captures captures;
	/* The events that have been looked at for code to capture. */
	size_t nr_seen;
	struct kmapx_snapshot *snap;
	struct kmapx_timeline timeline;
};

extern const struct cli_option exact_options[];

const char *exact_cache(void);
/* Starts to follow the running kernel, if that is the source. */
void exact_init(struct exact *exact);
void exact_deinit(struct exact *exact);
/* Copies the code of the modules that are loaded now, which may be gone by the end. */
void exact_capture_loaded(struct exact *exact);
/* Reads new events, and copies the code of the modules that they bring. */
int exact_follow(struct exact *exact, struct kmapx_error *error);
/*
 * Makes the timeline, and puts its files into the cache. @followed: the
 * recording ran since exact_init().
 */
void exact_prepare(struct exact *exact, const struct input *input, bool followed);
void exact_write(const struct exact *exact, struct input *input);

#endif
