/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the input of a command that answers line by line. */
#ifndef KMAPX_KMAPX_FILTER_H
#define KMAPX_KMAPX_FILTER_H

#include <stdbool.h>
#include <stddef.h>

/* Gets @size bytes of the input, with a NUL after them. */
typedef void filter_fn(char *part, size_t size);

struct filter {
	/* Gets each line with its end. A line of over 1 MiB comes in parts, cut between words. */
	filter_fn *handle;
	/* Gets the parts of a word that is itself that long. */
	filter_fn *handle_long_word;

	/*
	 * Optional. Sees each line before @handle does: all of a file's first, and of a pipe's
	 * those that have come. A file may then be compressed.
	 */
	filter_fn *preview;
	/* Optional. Called first whenever more input has come, but not for a previewed file. */
	void (*refresh)(void);
	/*
	 * Optional. Called after the lines that have come are previewed, and after they are
	 * handled. Until then they stay where they are, but for the NUL. Standard output is flushed
	 * before each wait for more input.
	 */
	void (*flush)(void);
	/* Optional. Called before a file's first line is previewed, and before it is handled. */
	void (*start_file)(const char *path, bool is_preview);
};

/* Passes all of @path through @filter. "-" is standard input. Exits if it can't be read. */
void filter_lines(const char *path, const struct filter *filter);
/* Like filter_lines() for each file, but previews them all first. Each can be read twice. */
void filter_files(const char *const *paths, size_t count, const struct filter *filter);
/* Copies @path's first bytes, and a NUL. Returns false unless the file can be read again. */
bool filter_peek(const char *path, char *start, size_t size);

#endif
