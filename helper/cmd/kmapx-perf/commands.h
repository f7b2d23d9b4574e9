/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The subcommands of kmapx-perf, and what they share. These functions exit on failure. */
#ifndef KMAPX_PERF_COMMANDS_H
#define KMAPX_PERF_COMMANDS_H

#include "cli.h"
#include "input.h"
#include "kernel/files.h"
#include "perf/exact.h"

extern const struct cli_command command_mmap, command_record, command_inject, command_pack;

/* Making a recording exact, for record, inject and pack: exact.c */

struct exact {
	/* Reads the module's log. follower.log is NULL with --from, or without the module. */
	struct kmapx_follower follower;
	/* Opened with the first snapshot, if the running kernel's code is wanted and readable. */
	struct kmapx_target *target;
	struct kmapx_captures captures;
	/* How many of the log's events have been looked at for code to capture. */
	size_t nr_events_seen;
	/* The kernel after the recording; and before it, if we made the recording. */
	struct kmapx_snapshot *snap, *before;
	struct kmapx_timeline timeline;
	/* The folder that stands in for perf's build-id cache if that is read-only, or NULL. */
	const char *own_cache;
	/* Why a sample may have a wrong name, or NULL if the history accounts for all. */
	const char *why_inexact;
	/* Nothing shows that the recording is of the snapshot's boot. */
	bool has_unchecked_boot;
};

extern const struct cli_option exact_options[];

/* Returns perf's build-id cache: that of --buildid-dir, or else the one that perf would use. */
const char *exact_perf_cache(void);
/* Returns the folder that has the files of the exact recording that @summary is of. */
const char *exact_cache_of(const struct kmapx_summary *summary);

/*
 * Chooses the cache, and starts to follow the running kernel if that is the source. @output may be
 * NULL or "-" for standard output.
 */
void exact_init(struct exact *exact, const char *output);
void exact_deinit(struct exact *exact);
/* Returns a snapshot of the kernel, and copies the code of its modules, which may go. */
struct kmapx_snapshot *exact_read_kernel(struct exact *exact);
/* By @before: whether a recording would be refused if its times were not on the log's clocks. */
bool exact_needs_times(const struct exact *exact);
/* Reads new events, and copies the code of the modules that they bring. Doesn't exit. */
int exact_follow(struct exact *exact, struct kmapx_error *error);
/* Makes the timeline, and puts its files into the cache. The recording must have ended. */
void exact_prepare(struct exact *exact, struct input *input);
/* Writes the exact recording to the chosen output. */
void exact_write(const struct exact *exact, struct input *input);

/* The part of record's command line that is meant for perf: perf_args.c */

struct perf_args {
	/* Without -o, which we give perf ourselves. */
	KMAPX_ARRAY(const char *) words;
	const char *output;
	/* The last word after a long option, which may be its value or the command to run. */
	const char *ambiguous_word;
	/* What perf has been asked for. @clock is NULL for its own. */
	const char *clock;
	bool lacks_times, has_untimed_event, is_quiet, is_dry_run;
	/* perf must keep its own clock: the user has said so, or an event can't take another. */
	bool needs_own_clock;
};

/* Moves perf's words from @argv to @perf, and leaves @command's own. Returns the new argc. */
int perf_args_take(struct perf_args *perf, const struct cli_command *command, int argc,
		   char **argv);
/* Exits unless the samples would have times on a clock that the module's log has too. */
void perf_args_need_times(const struct perf_args *perf);

#endif
