/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * perf's own recording, from before perf starts until an exact one has replaced it. If the process
 * fails or is told to stop in between, the user is told where it is. These exit on failure.
 */
#ifndef KMAPX_RAW_H
#define KMAPX_RAW_H

/* Returns what to give perf for -o. For "-", it sets *@pipe_fd to its standard output. */
const char *raw_prepare(const char *output, int *pipe_fd);
/* Once perf has ended: the recording's path, or NULL if perf has written none there. */
const char *raw_collect(void);
void raw_discard(void);
/* Removes the files that have stayed empty, or names the one that is kept. exit() calls it. */
void raw_clean_up(void);

#endif
