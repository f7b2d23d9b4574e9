/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs other programs, never through a shell. */
#ifndef KMAPX_PERF_PROCESS_H
#define KMAPX_PERF_PROCESS_H

#include <sys/types.h>

#include "util/error.h"

/*
 * Starts a program, which is killed if the caller ends first. @out becomes its standard output;
 * with -1 it shares the caller's.
 */
int kmapx_process_start(const char *const *argv, int out, pid_t *pid, struct kmapx_error *error);
/* Runs a program for the first line that it prints, less the newline. It must exit with 0. */
int kmapx_process_read_line(const char *const *argv, char *line, size_t size,
			    struct kmapx_error *error);

#endif
