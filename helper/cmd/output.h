/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A command's one output, which appears whole or not at all, and never replaces an input. Its
 * writer gets an empty file that can seek, wherever the bytes are going. Every function here exits
 * on failure.
 */
#ifndef KMAPX_OUTPUT_H
#define KMAPX_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

#include "model/snapshot.h"
#include "util/file.h"

struct output {
	/* The file for the writer to fill. */
	int fd;
	/* For messages. */
	const char *name;

	/* Private to output.c. The bytes go to @stream_fd, or if that is -1 to @final_path. */
	char *final_path;
	struct kmapx_new_file file;
	int stream_fd;
};

/*
 * Sends the output to @path. NULL and "-" are standard output, which is also the default. A command
 * chooses before it reads anything.
 */
void output_choose(const char *path);
/*
 * Returns the regular file that @path is a link to, unless that is standard output; or else @path.
 * The result lasts until the next call.
 */
const char *output_follow_link(const char *path);

/* Refuses standard output if it is a terminal. For binary data. */
void output_refuse_terminal(void);
/* Refuses a folder, and a link that leads nowhere, as opening them would. */
void output_refuse_bad_path(void);
/* Refuses an output that is the file @input_path, which may be "-", or NULL for none. */
void output_refuse_input(const char *input_path);
/* Refuses an output that is one of @inputs. */
void output_refuse_inputs(const struct kmapx_inputs *inputs);
/* Refuses the files of --from and --vmlinux, and every input of @snap unless that is NULL. */
void output_refuse_sources(const struct kmapx_snapshot *snap);

/* Has @line written to standard error if a signal ends the process. NULL takes that back. */
void output_say_if_killed(const char *line);

/* Opens the chosen output. What is bound for a stream waits in memory until output_finish(). */
void output_open(struct output *output);
/* Like output_open(), but what is bound for a stream waits on disk. */
void output_open_large(struct output *output);
/*
 * Like output_open(), but the file is on the disk before it replaces the old one. Until then it
 * lies beside that as @temporary_name, in place of whatever a killed run has left under that name.
 */
void output_open_durable(struct output *output, const char *temporary_name);
/* Puts the output in place. If the writer's result @err is a failure, reports @error instead. */
void output_finish(struct output *output, int err, struct kmapx_error *error);

/* Whether the chosen output is a folder, or has a name that ends in a slash. */
bool output_is_folder(void);
/* Refuses a folder that has anything in it. So no file is replaced, and no two runs are mixed. */
void output_refuse_used_folder(void);
/* Creates the chosen folder, for its owner alone, unless it exists. */
void output_folder_open(void);
/* Returns the descriptor of a new file in that folder, for the caller to fill and close. */
int output_folder_create(const char *name);
/* Keeps the folder's files. If the writer's result @err is a failure, reports @error instead. */
void output_folder_finish(int err, struct kmapx_error *error);

/* Returns a stdio stream for an open output, to end with output_finish_stream(). */
FILE *output_stream(const struct output *output);
/* Closes @stream, and calls output_finish(). */
void output_finish_stream(struct output *output, FILE *stream);

/* Returns the descriptor of a temporary file that has no name. */
int output_scratch(void);

#endif
