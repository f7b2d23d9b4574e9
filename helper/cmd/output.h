/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An output that appears whole or not at all. Its writer gets an empty file
 * that can seek, wherever the bytes are going.
 */
#ifndef KMAPX_OUTPUT_H
#define KMAPX_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

#include "error.h"

struct output {
	int fd;
	/* For messages. */
	const char *name;

	/* Private to output.c. */
	char *final_path, *temporary_path;
	int stream_fd;
};

/* @path is NULL or "-" for standard output. These exit on failure. */
void output_refuse_terminal(const char *path);
void output_open(struct output *output, const char *path);
void output_finish(struct output *output, int err, struct kmapx_error *error);
FILE *output_stream(const struct output *output);
void output_finish_stream(struct output *output, FILE *stream);

#endif
