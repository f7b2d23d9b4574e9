/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the input of a command that answers line by line. */
#ifndef KMAPX_KMAPX_FILTER_H
#define KMAPX_KMAPX_FILTER_H

#include <stddef.h>

/*
 * Calls @handle for each line of @path ("-" is standard input), with its
 * newline and then a NUL. Before each wait for more, it calls @catch_up, if
 * that is set, and flushes the output.
 */
void filter_lines(const char *path, void (*handle)(char *line, size_t size),
		  void (*catch_up)(void));

#endif
