/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs other programs, never through a shell. */
#ifndef KMAPX_PERF_PROCESS_H
#define KMAPX_PERF_PROCESS_H

#include <sys/types.h>

#include "util/error.h"

/* @out is its standard output, or -1 for ours. It is killed if the caller ends first. */
int kmapx_process_start(const char *const *argv, int out, pid_t *pid, struct kmapx_error *error);
int kmapx_process_read_line(const char *const *argv, char *line, size_t size,
			    struct kmapx_error *error);

#endif
