/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The files that the kmapx module serves on this machine. An open one keeps the module from being
 * unloaded.
 *
 * A loaded module is used only if the title of its "modules" file has all that this release needs.
 * Otherwise every function here fails with -EOPNOTSUPP, and no other file of it is opened.
 */
#ifndef KMAPX_KERNEL_FILES_H
#define KMAPX_KERNEL_FILES_H

#include "model/history.h"
#include "util/lines.h"

/* Succeeds if the module is loaded, open to the caller, and of use. */
int kmapx_module_check(struct kmapx_error *error);
/* Opens the module's file called @name. On failure there is nothing to close. */
int kmapx_module_file_open(const char *name, struct kmapx_lines *lines, struct kmapx_error *error);

/* Reads the table "modules" into an empty draft. */
int kmapx_module_read_modules(struct kmapx_snapshot *draft, struct kmapx_error *error);
/*
 * Reads every table into an empty draft, but for the rows of the @known symtabs. Call it only after
 * kmapx_module_read_modules() has succeeded, which shows that the module may be used.
 */
int kmapx_module_read_snapshot(struct kmapx_snapshot *draft, struct kmapx_symtabs *known,
			       struct kmapx_error *error);
/* Whether the module's tables are still of the instance and generation that @kernel has. */
bool kmapx_module_is_unchanged(const struct kmapx_kernel *kernel);

/* The present instant on the clocks of the module's events, and on the time of day. */
struct kmapx_clocks {
	struct kmapx_time time;
	uint64_t wall_ns;
	/* What a history that was read now would know of ftrace's clocks. */
	struct kmapx_trace_clocks trace;
};

/* Asks the module for the present time. */
int kmapx_module_read_clocks(struct kmapx_clocks *now, struct kmapx_error *error);

/* Whether @err, from a function here, means that the module is not there, going, or too old. */
static inline bool kmapx_module_is_unusable(int err)
{
	return err == -ENODEV || err == -ENOENT || err == -ENXIO || err == -EIO ||
	       err == -EOPNOTSUPP;
}

/* Keeps the module's "events" file open, and reads on from where it stopped. */
struct kmapx_follower {
	/* A draft with no tables, only the history so far. */
	struct kmapx_snapshot *log;
	/* The descriptor of these lines polls as readable when there is more. */
	struct kmapx_lines lines;
};

/* Reads what the log holds now. On failure there is nothing to close. */
int kmapx_follower_open(struct kmapx_follower *follower, struct kmapx_error *error);
void kmapx_follower_close(struct kmapx_follower *follower);
/* Appends the events that have come since. Never waits. */
int kmapx_follower_read(struct kmapx_follower *follower, struct kmapx_error *error);
/* Hands the history over, with the clocks that ftrace is on. Then only close the follower. */
struct kmapx_history *kmapx_follower_take_history(struct kmapx_follower *follower);

#endif
