// SPDX-License-Identifier: LGPL-2.1-or-later
/* Cuts a stream into numbered lines, and cleans each one. */
#include <stdlib.h>
#include <unistd.h>

#include "util/lines.h"

#define BUFFER_SIZE (2 * KMAPX_LINE_MAX)
/* The zeros after the unread bytes: a NUL, and room for kmapx_field_end() to read a word. */
#define PADDING sizeof(uint64_t)
#define SHORT_READ 1024
#define UTF8_BOM "\xef\xbb\xbf"

int kmapx_lines_init(struct kmapx_lines *lines, struct kmapx_stream *stream,
		     struct kmapx_error *error)
{
	*lines = (struct kmapx_lines){
		.path = stream->path,
		.stream = *stream,
		.buffer = malloc(BUFFER_SIZE + PADDING),
		.read_size = SHORT_READ,
	};
	if (!lines->buffer) {
		kmapx_stream_close(&lines->stream);
		return kmapx_fail_memory(error);
	}
	lines->next = lines->buffer;
	lines->end = lines->buffer;
	*lines->end = '\0';
	return 0;
}

int kmapx_lines_open(struct kmapx_lines *lines, const char *path, struct kmapx_error *error)
{
	struct kmapx_stream stream;
	int err = kmapx_stream_open(&stream, path, KMAPX_PLAIN, error);

	if (err)
		return err;
	return kmapx_lines_init(lines, &stream, error);
}

void kmapx_lines_close(struct kmapx_lines *lines)
{
	kmapx_stream_close(&lines->stream);
	free(lines->buffer);
}

/* Moves the unread bytes to the buffer's start, and reads more after them. */
static int refill(struct kmapx_lines *lines, struct kmapx_error *error)
{
	size_t kept = (size_t)(lines->end - lines->next);
	size_t wanted = kmapx_min(lines->read_size, BUFFER_SIZE - kept);
	char *fresh = lines->buffer + kept;
	ssize_t got;

	lines->read_size = kmapx_min(4 * lines->read_size, BUFFER_SIZE);
	memmove(lines->buffer, lines->next, kept);
	got = kmapx_stream_read(&lines->stream, fresh, wanted, error);
	if (got < 0)
		return (int)got;
	lines->next = lines->buffer;
	lines->end = fresh + got;
	memset(lines->end, 0, PADDING);
	lines->at_end = got == 0;
	/* What the kernel itself serves has been through no terminal. */
	if (lines->stream.packing != KMAPX_PLAIN && memchr(fresh, '\033', (size_t)got))
		lines->has_terminal_codes = true;
	return 0;
}

/* Whether the NUL at @nul can't be judged yet: it is the padding, or the last byte read so far. */
static bool needs_more_input(const struct kmapx_lines *lines, const char *nul)
{
	return nul + 1 >= lines->end && !lines->at_end &&
	       (size_t)(nul - lines->next) <= KMAPX_LINE_MAX;
}

/* Some kernels print a NUL for a module symbol's type letter. */
static bool is_type_letter(const struct kmapx_lines *lines, const char *nul)
{
	return nul > lines->next && nul[-1] == ' ' && nul[1] == ' ';
}

/* Reads on until the buffer has the line's end, a NUL, or more than a line may have. */
static int find_end(struct kmapx_lines *lines, char **result, struct kmapx_error *error)
{
	char *end = strchrnul(lines->next, '\n');

	while (*end != '\n') {
		if (needs_more_input(lines, end)) {
			int err = refill(lines, error);

			if (err)
				return err;
			end = lines->next;
		} else if (is_type_letter(lines, end)) {
			*end = '?';
		} else {
			break;
		}
		end = strchrnul(end, '\n');
	}
	*result = end;
	return 0;
}

/* Makes the bytes from @start to @end the current line, without what saving them has added. */
static int clean_line(struct kmapx_lines *lines, char *start, char *end, struct kmapx_error *error)
{
	*end = '\0';
	if (lines->has_terminal_codes)
		end = start +
		      kmapx_text_clean(start, start, (size_t)(end - start), KMAPX_TEXT_TABLE, NULL);
	else
		end = kmapx_trim_end(start, end);
	if (!lines->had_newline && strchr(kmapx_skip_blanks(start), '\r'))
		return kmapx_lines_fail(lines, error,
					"the lines end in CR alone: convert them to LF");
	/* Any line may have a byte order mark, because saved files get concatenated. */
	if (*start == UTF8_BOM[0] && kmapx_starts_with(start, UTF8_BOM))
		start += strlen(UTF8_BOM);
	lines->text = kmapx_skip_blanks(start);
	lines->text_end = end;
	return 0;
}

/* Takes the next line, blank or not. Returns 1, 0 at the end, or a negative errno. */
static int take_line(struct kmapx_lines *lines, struct kmapx_error *error)
{
	char *start, *end;
	int err;

	lines->number++;
	lines->text = NULL;
	err = find_end(lines, &end, error);
	if (err)
		return err;
	start = lines->next;
	if (start == lines->end) {
		lines->number--;
		return 0;
	}

	lines->had_newline = *end == '\n';
	lines->next = kmapx_min(end + 1, lines->end);
	if (!*end && end < lines->end)
		return kmapx_lines_fail(
			lines, error,
			"a NUL byte: this is a binary or UTF-16 file, not plain text");
	if ((size_t)(end - start) > KMAPX_LINE_MAX)
		return kmapx_lines_fail(lines, error, "the line is longer than %zu bytes",
					KMAPX_LINE_MAX);
	err = clean_line(lines, start, end, error);
	return err ? err : 1;
}

int kmapx_lines_next(struct kmapx_lines *lines, struct kmapx_error *error)
{
	int got;

	if (lines->repeats_line) {
		lines->repeats_line = false;
		return 1;
	}
	do
		got = take_line(lines, error);
	while (got > 0 && !lines->text[0]);
	return got;
}

int kmapx_lines_skip(struct kmapx_lines *lines, uint64_t size, struct kmapx_error *error)
{
	uint64_t buffered = (uint64_t)(lines->end - lines->next);

	lines->next += kmapx_min(size, buffered);
	if (size > buffered && lseek(lines->stream.fd, (off_t)(size - buffered), SEEK_CUR) < 0)
		return kmapx_fail_errno(error, "cannot seek in %s", lines->path);
	lines->read_size = SHORT_READ;
	return 0;
}

void kmapx_lines_blame(const struct kmapx_lines *lines, struct kmapx_error *error)
{
	kmapx_error_prefix(error, "%s:%zu", lines->path, lines->number);
	if (!lines->text)
		return;
	/* Splitting may have put NULs into the line. */
	if (memmem(lines->text, (size_t)(lines->text_end - lines->text), KMAPX_UTF8_NBSP,
		   strlen(KMAPX_UTF8_NBSP)))
		error->cause = KMAPX_CAUSE_NO_BREAK_SPACE;
}

size_t kmapx_split(char *text, char **fields, size_t most)
{
	size_t count = 0;

	while (count < most) {
		text = kmapx_skip_blanks(text);
		if (!*text)
			break;
		fields[count++] = text;
		while (*text && !kmapx_is_blank(*text))
			text++;
		if (*text)
			*text++ = '\0';
	}
	return count;
}
