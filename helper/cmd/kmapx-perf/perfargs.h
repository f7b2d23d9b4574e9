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
};

/* Leaves only our own options in @argv, and returns how many words that is. */
int perf_arguments_take(struct perf_arguments *perf, const struct cli_command *command, int argc,
			char **argv);

#endif
