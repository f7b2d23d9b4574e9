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
void output_refuse_input(const char *path, const char *input_path);
void output_open(struct output *output, const char *path);
/* The same, but what is bound for a stream waits on disk, not in memory. */
void output_open_large(struct output *output, const char *path);
/* A temporary file that has no name. */
int output_scratch(void);
void output_finish(struct output *output, int err, struct kmapx_error *error);
FILE *output_stream(const struct output *output);
void output_finish_stream(struct output *output, FILE *stream);

#endif
