/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the input of a command that answers line by line. */
#ifndef KMAPX_KMAPX_FILTER_H
#define KMAPX_KMAPX_FILTER_H

#include <stddef.h>

/* A line comes with its end, and then a NUL. One of over 1 MiB comes in parts, cut between words.
 */
struct filter {
	void (*handle)(char *line, size_t size);
	/* Gets the parts of a word that is itself that long. */
	void (*handle_giant)(char *part, size_t size);
	/*
	 * If set, it sees each line before @handle does: all of a file's first, and of a pipe's
	 * those that have come. A file may then be compressed.
	 */
	void (*preview)(char *line, size_t size);
	/* If set, it is called when more has come, before anything else. Not for a previewed file.
	 */
	void (*refresh)(void);
	/* If set, it is called before each wait for more. The output is flushed after it. */
	void (*catch_up)(void);
};

/* "-" is standard input. */
void filter_lines(const char *path, const struct filter *filter);

#endif
