/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An output that appears whole or not at all. Its writer gets an empty file
 * that can seek, wherever the bytes are going.
 */
#ifndef KMAPX_OUTPUT_H
#define KMAPX_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

#include "model/snapshot.h"
#include "util/file.h"

struct output {
	int fd;
	/* For messages. */
	const char *name;

	/* Private to output.c. */
	char *final_path;
	struct kmapx_new_file file;
	int stream_fd;
};

/*
 * All of these exit on failure. A command has one output: standard output,
 * unless it chooses a @path other than NULL or "-" before it reads anything.
 */
void output_choose(const char *path);
/* The file that @path is a link to, unless that is standard output or no plain file; or else @path.
 */
const char *output_follow_link(const char *path);
void output_refuse_terminal(void);
/* Refuses an output that is the file @input_path, which may be "-" or NULL for none. */
void output_refuse_input(const char *input_path);
/* The same for --from and --vmlinux, and for every file of @snap unless that is NULL. */
void output_refuse_sources(const struct kmapx_snapshot *snap);

void output_refuse_inputs(const struct kmapx_inputs *inputs);
/* Refuses a folder, and a link that leads nowhere, as opening them would. */
void output_refuse_bad_path(void);
/* Has @line written to standard error if a signal ends the process. NULL takes that back. */
void output_say_if_killed(const char *line);

void output_open(struct output *output);
/* The same, but what is bound for a stream waits on disk, not in memory. */
void output_open_large(struct output *output);
/*
 * The same, but the file is on the disk before it replaces the old one. Until then it lies beside
 * that as @temporary_name, in place of whatever a killed run has left under that name.
 */
void output_open_durable(struct output *output, const char *temporary_name);
/* A temporary file that has no name. */
int output_scratch(void);
void output_finish(struct output *output, int err, struct kmapx_error *error);
FILE *output_stream(const struct output *output);
void output_finish_stream(struct output *output, FILE *stream);

#endif
