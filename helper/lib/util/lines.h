/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads a text file as people save it: perhaps with a byte order mark, CRLF,
 * colour codes, blank lines, stray spaces or no last newline.
 */
#ifndef KMAPX_UTIL_LINES_H
#define KMAPX_UTIL_LINES_H

#include <stdbool.h>

#include "common/words.h"
#include "util/stream.h"
#include "util/text.h"

/* Far above a real kernel's lines: a name has at most 511 bytes. */
#define KMAPX_LINE_MAX ((size_t)64 * 1024)
/* Far above a real kernel's symbols, of which there are under a million. */
#define KMAPX_ROWS_MAX ((size_t)16 * 1000 * 1000)

/* Room for the shell prompts that get saved with a file. */
#define KMAPX_STRAY_LINES_MAX 5
/* Passing over such a line as a prompt would lose its row. */
#define KMAPX_TEXT_BEFORE_ROW "other text, such as a prompt or a time, comes before the row"

struct kmapx_lines {
	const char *path;
	/* The current line, trimmed and never empty. It may be written to. */
	char *text, *text_end;
	/* The current line's number, from 1. */
	size_t number;
	/* False for a last line that may have been cut short. */
	bool had_newline;
	struct kmapx_stream stream;

	/* The rest is private to lines.c. The buffer has unread bytes from ->next to ->end. */
	char *buffer, *next, *end;
	/* The stream has nothing more. */
	bool at_end;
	/* kmapx_lines_unread() has been called. */
	bool repeats_line;
	/* An escape byte has been seen, so lines need cleaning from here on. */
	bool has_terminal_codes;
	/* The most that the next read asks for. It starts small, in case the rest is skipped. */
	size_t read_size;
};

/* Takes @stream over. On failure there is nothing to close. */
int kmapx_lines_init(struct kmapx_lines *lines, struct kmapx_stream *stream,
		     struct kmapx_error *error);
/* Opens a file of the running system, which is plain. On failure there is nothing to close. */
int kmapx_lines_open(struct kmapx_lines *lines, const char *path, struct kmapx_error *error);
/* Does nothing to @lines that are all zeros, even after a failure to open them. */
void kmapx_lines_close(struct kmapx_lines *lines);

/* Moves to the next line that isn't blank. Returns 1, 0 at the end, or a negative errno. */
int kmapx_lines_next(struct kmapx_lines *lines, struct kmapx_error *error);

/* Makes kmapx_lines_next() return the current line again. */
static inline void kmapx_lines_unread(struct kmapx_lines *lines)
{
	lines->repeats_line = true;
}

/* Goes on after the end, in a file that has grown since. */
static inline void kmapx_lines_resume(struct kmapx_lines *lines)
{
	lines->at_end = false;
}

/* Passes over @size bytes of a plain file. The line numbers after that are too low. */
int kmapx_lines_skip(struct kmapx_lines *lines, uint64_t size, struct kmapx_error *error);

/* Puts the file's name and the current line's number before @error. */
void kmapx_lines_blame(const struct kmapx_lines *lines, struct kmapx_error *error);
/* Sets a message about the current line, and gives -EINVAL. */
#define kmapx_lines_fail(lines, error, ...) \
	(kmapx_error_set(error, __VA_ARGS__), kmapx_lines_blame(lines, error), -EINVAL)

/*
 * Returns the next blank or NUL. @text must lie in the buffer of a struct kmapx_lines, which has
 * room for reading a word at a time.
 */
static inline char *kmapx_field_end(char *text)
{
	for (;;) {
		uint64_t word = kmapx_load(text, sizeof(word), false);
		/* The lowest bit that is set marks the first byte that is ' ' or below. */
		uint64_t controls = kmapx_any_below(word, ' ' + 1);

		if (!controls) {
			text += sizeof(word);
			continue;
		}
		text += __builtin_ctzll(controls) / 8;
		if (!*text || kmapx_is_blank(*text))
			return text;
		text++;
	}
}

/* Splits any text in place at runs of blanks. Returns how many fields, to @most. */
size_t kmapx_split(char *text, char **fields, size_t most);

#endif
