// SPDX-License-Identifier: LGPL-2.1-or-later
/* Cuts a stream into numbered lines, and cleans each one. */
#include <stdlib.h>
#include <unistd.h>

#include "util/lines.h"

#define BUFFER_SIZE (2 * KMAPX_LINE_MAX)
#define SHORT_READ 1024
#define UTF8_NBSP "\xc2\xa0"
#define UTF8_BOM "\xef\xbb\xbf"

int kmapx_lines_init(struct kmapx_lines *lines, struct kmapx_stream *stream,
		     struct kmapx_error *error)
{
	*lines = (struct kmapx_lines){ .path = stream->path,
				       .stream = *stream,
				       .buffer = malloc(BUFFER_SIZE + sizeof(uint64_t)) };
	if (!lines->buffer) {
		kmapx_stream_close(stream);
		return kmapx_fail_memory(error);
	}
	lines->next = lines->end = lines->buffer;
	*lines->end = '\0';
	return 0;
}

int kmapx_lines_open(struct kmapx_lines *lines, const char *path, struct kmapx_error *error)
{
	struct kmapx_stream stream;
	int err = kmapx_stream_open(&stream, path, KMAPX_PLAIN, error);

	return err ? err : kmapx_lines_init(lines, &stream, error);
}

void kmapx_lines_close(struct kmapx_lines *lines)
{
	kmapx_stream_close(&lines->stream);
	free(lines->buffer);
}

static int refill(struct kmapx_lines *lines, struct kmapx_error *error)
{
	size_t kept = (size_t)(lines->end - lines->next);
	ssize_t got;

	memmove(lines->buffer, lines->next, kept);
	/* After a skip, one line may be all that is wanted before the next. */
	got = kmapx_stream_read(&lines->stream, lines->buffer + kept,
				lines->has_skipped ? SHORT_READ : BUFFER_SIZE - kept, error);
	lines->has_skipped = false;
	if (got < 0)
		return (int)got;
	lines->next = lines->buffer;
	lines->end = lines->buffer + kept + got;
	memset(lines->end, 0, sizeof(uint64_t));
	lines->at_end = got == 0;
	/* What the kernel itself serves has been through no terminal. */
	if (lines->stream.packing != KMAPX_PLAIN &&
	    memchr(lines->buffer + kept, '\033', (size_t)got))
		lines->has_terminal_codes = true;
	return 0;
}

size_t kmapx_terminal_code_length(const char *text)
{
	size_t length;

	/* A window's title ends with a bell, or with a code of its own. */
	if (text[0] == ']') {
		length = strcspn(text, "\a\033\n");
		return length + (text[length] == '\a');
	}
	length = text[0] == '[' ? 1 + strspn(text + 1, "0123456789:;<=>?") : strspn(text, "()");
	return text[length] >= '0' && text[length] <= '~' ? length + 1 : 0;
}

/*
 * Takes out colours wherever they are, and other codes at the start, where a shell leaves them.
 * Returns the line's new end.
 */
static char *strip_terminal_codes(char *line)
{
	bool at_start = true;
	char *to = line;

	for (const char *from = line; *from; from++) {
		size_t length = *from == '\033' ? kmapx_terminal_code_length(from + 1) : 0;

		if (length && (at_start || from[1] == '(' || strchr("mK", from[length]))) {
			from += length;
			continue;
		}
		at_start &= kmapx_is_blank(*from);
		*to++ = *from;
	}
	return to;
}

/* Reads on until the buffer has the line's end, a NUL, or more than a line may have. */
static int find_end(struct kmapx_lines *lines, char **result, struct kmapx_error *error)
{
	char *end = lines->next;

	while (*(end = strchrnul(end, '\n')) != '\n') {
		if (end + 1 >= lines->end && !lines->at_end &&
		    (size_t)(end - lines->next) <= KMAPX_LINE_MAX) {
			int err = refill(lines, error);

			if (err)
				return err;
			end = lines->next;
		} else if (end > lines->next && end[-1] == ' ' && end[1] == ' ') {
			/* Some kernels print a NUL for a module symbol's type letter. */
			*end = '?';
		} else {
			break;
		}
	}
	*result = end;
	return 0;
}

/* Takes the next line, blank or not. Returns 1, 0 at the end, or an error. */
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
	lines->next = end + (end < lines->end);
	if (!*end && end < lines->end)
		return kmapx_lines_fail(
			lines, error,
			"a NUL byte: this is a binary or UTF-16 file, not plain text");
	if ((size_t)(end - start) > KMAPX_LINE_MAX)
		return kmapx_lines_fail(lines, error, "the line is longer than %zu bytes",
					KMAPX_LINE_MAX);

	*end = '\0';
	if (lines->has_terminal_codes)
		end = strip_terminal_codes(start);
	end = kmapx_trim_end(start, end);
	if (!lines->had_newline && strchr(kmapx_skip_blanks(start), '\r'))
		return kmapx_lines_fail(lines, error,
					"the lines end in CR alone: convert them to LF");
	/* On any line, because saved files get concatenated. */
	if (*start == UTF8_BOM[0] && strncmp(start, UTF8_BOM, strlen(UTF8_BOM)) == 0)
		start += strlen(UTF8_BOM);
	lines->text = kmapx_skip_blanks(start);
	lines->text_end = end;
	return 1;
}

/* Returns 1 with a line, 0 at the end, or an error. */
int kmapx_lines_next(struct kmapx_lines *lines, struct kmapx_error *error)
{
	int got;

	if (lines->again) {
		lines->again = false;
		return 1;
	}
	do
		got = take_line(lines, error);
	while (got > 0 && !lines->text[0]);
	return got;
}

void kmapx_lines_blame(const struct kmapx_lines *lines, struct kmapx_error *error)
{
	kmapx_error_prefix(error, "%s:%zu", lines->path, lines->number);
	if (lines->text && memmem(lines->text, (size_t)(lines->text_end - lines->text), UTF8_NBSP,
				  strlen(UTF8_NBSP)))
		error->cause = KMAPX_CAUSE_NO_BREAK_SPACE;
}

int kmapx_lines_skip(struct kmapx_lines *lines, uint64_t size, struct kmapx_error *error)
{
	size_t buffered = (size_t)(lines->end - lines->next);

	lines->next += size < buffered ? size : buffered;
	if (size > buffered && lseek(lines->stream.fd, (off_t)(size - buffered), SEEK_CUR) < 0)
		return kmapx_fail_errno(error, "cannot seek in %s", lines->path);
	lines->has_skipped = true;
	return 0;
}

/* Goes on after the end, in a file that has grown since. */
void kmapx_lines_resume(struct kmapx_lines *lines)
{
	lines->at_end = false;
}

/* Splits part of a line in place at runs of blanks. Fields past @most are ignored. */
size_t kmapx_split(char *text, char **fields, size_t most)
{
	size_t count = 0;

	while (count < most && *(text = kmapx_skip_blanks(text))) {
		fields[count++] = text;
		text = kmapx_field_end(text);
		if (*text)
			*text++ = '\0';
	}
	return count;
}
