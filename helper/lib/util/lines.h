/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads a text file as people save it: perhaps with a byte order mark, CRLF,
 * colour codes, blank lines, stray spaces or no last newline.
 */
#ifndef KMAPX_UTIL_LINES_H
#define KMAPX_UTIL_LINES_H

#include <stdbool.h>

#include "util/stream.h"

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
	size_t number;
	bool had_newline;
	struct kmapx_stream stream;

	/* Private to lines.c. */
	char *buffer, *next, *end;
	bool at_end, again, has_terminal_codes, has_skipped;
};

/* Takes @stream over. After a failure of either there is nothing to close. */
int kmapx_lines_init(struct kmapx_lines *lines, struct kmapx_stream *stream,
		     struct kmapx_error *error);
/* For a file of the running system, which is plain. */
int kmapx_lines_open(struct kmapx_lines *lines, const char *path, struct kmapx_error *error);
void kmapx_lines_close(struct kmapx_lines *lines);
int kmapx_lines_next(struct kmapx_lines *lines, struct kmapx_error *error);
void kmapx_lines_resume(struct kmapx_lines *lines);
/* Passes over @size bytes of a plain file. The line numbers after that are too low. */
int kmapx_lines_skip(struct kmapx_lines *lines, uint64_t size, struct kmapx_error *error);
/* Puts the file and the current line before @error. */
void kmapx_lines_blame(const struct kmapx_lines *lines, struct kmapx_error *error);
size_t kmapx_split(char *text, char **fields, size_t most);
/* How much of @text, which follows an escape byte, is the rest of a terminal's control code. */
size_t kmapx_terminal_code_length(const char *text);

static inline bool kmapx_is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static inline char *kmapx_skip_blanks(char *text)
{
	while (kmapx_is_blank(*text))
		text++;
	return text;
}

/* Cuts the blanks off the text from @start to @end, and returns its new end. */
static inline char *kmapx_trim_end(char *start, char *end)
{
	while (end > start && kmapx_is_blank(end[-1]))
		end--;
	*end = '\0';
	return end;
}

/* The next blank or NUL of a line. It reads a word at a time: the buffer has room for that. */
static inline char *kmapx_field_end(char *text)
{
	const uint64_t ones = UINT64_MAX / 0xff;

	for (;;) {
		uint64_t word = kmapx_load(text, sizeof(word), false);
		uint64_t controls = (word - ones * (' ' + 1)) & ~word & ones * 0x80;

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

/* Makes the next call return the current line again. */
static inline void kmapx_lines_unread(struct kmapx_lines *lines)
{
	lines->again = true;
}

#define kmapx_lines_fail(lines, error, ...) \
	(kmapx_error_set(error, __VA_ARGS__), kmapx_lines_blame(lines, error), -EINVAL)

#endif
