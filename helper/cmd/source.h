/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the kernel or the file that the common options name, and says what it lacks. */
#ifndef KMAPX_CMD_SOURCE_H
#define KMAPX_CMD_SOURCE_H

#include "crash/join.h"
#include "debuginfo.h"

/* Adds the options to @request. */
struct kmapx_request source_request(struct kmapx_request request);
/* What is lost, for a snapshot that lacks the module's tables. It lasts until the next call. */
const char *source_notice(const struct kmapx_snapshot *snap);

/* The rest exit on failure. This one is for what the public interface doesn't offer. */
struct kmapx_snapshot *source_load(struct kmapx_request request);

/* Loads a snapshot with those @parts of its debug info. */
void source_load_debuginfo(struct kmapx_debuginfo *debug, struct kmapx_request request,
			   const struct kmapx_debug_request *parts);
/* Sets *@snap. A command that asks only once says KMAPX_NO_WATCH in @flags. */
struct kmapx_source *source_open(uint64_t flags, struct kmapx_snapshot **snap);
/* Returns whether it has replaced *@snap. */
bool source_refresh(struct kmapx_source *source, struct kmapx_snapshot **snap);

/*
 * A reference to @snap, or for the running kernel to a new snapshot that has all the history there
 * is. That costs more than most questions do, so it is left until one is about the past.
 */
struct kmapx_snapshot *source_with_history(struct kmapx_snapshot *snap);

/* Returns NULL, and does not exit, if there are no types. */
struct kmapx_types *source_read_types(struct kmapx_snapshot *snap, struct kmapx_error *error);

/* The path of that boot's file, or NULL for the running boot. @folder may be NULL. Exits if none.
 */
const char *boot_choose(const char *boot, const char *folder);
/*
 * Replaces *@snap, if it is the running kernel's and has a history, with one that has the older
 * history in its boot's file too. @folder may be NULL.
 * If that file can't be read, it says so and returns the error.
 */
int boot_continue_history(struct kmapx_snapshot **snap, const char *folder,
			  const struct kmapx_interlude *interlude);

#endif
