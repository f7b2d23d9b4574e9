/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sorts record's command line into what is ours and what is perf's. */
#ifndef KMAPX_PERFARGS_H
#define KMAPX_PERFARGS_H

#include "cli.h"
#include "util/array.h"

struct perf_arguments {
	/* Without -o, which we give perf ourselves. */
	KMAPX_ARRAY(const char *) words;
	const char *output;
	/* A word after a long option: its value, or the command to run. */
	const char *unsure;
	/* What perf has been asked for. @clock is NULL for its own. */
	const char *clock;
	bool lacks_times, has_untimed_event, is_quiet, is_dry_run;
};

/* Leaves only our own options in @argv, and returns how many words that is. */
int perf_arguments_take(struct perf_arguments *perf, const struct cli_command *command, int argc,
			char **argv);
/* Exits if the samples would have no times that the module's history has too. */
void perf_arguments_need_times(const struct perf_arguments *perf);

#endif
