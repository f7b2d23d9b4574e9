// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lines.h"

#define BUFFER_SIZE (2 * KMAPX_LINE_MAX)
#define UTF8_BOM "\xef\xbb\xbf"

/* "-" is standard input. On failure there is nothing to close. */
int kmapx_lines_open(struct kmapx_lines *lines, const char *path, struct kmapx_error *error)
{
	bool is_stdin = strcmp(path, "-") == 0;
	int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			    open(path, O_RDONLY | O_CLOEXEC);

	*lines = (struct kmapx_lines){ .path = is_stdin ? "standard input" : path, .fd = fd };
	if (fd < 0)
		return kmapx_fail_errno(error, "cannot open %s", lines->path);
	lines->buffer = calloc(BUFFER_SIZE + sizeof(uint64_t), 1);
	lines->file = lines->buffer ? gzdopen(fd, "r") : NULL;
	if (!lines->file) {
		free(lines->buffer);
		close(fd);
		return kmapx_fail_memory(error);
	}
	lines->next = lines->end = lines->buffer;
	return 0;
}

void kmapx_lines_close(struct kmapx_lines *lines)
{
	gzclose(lines->file);
	free(lines->buffer);
}

static int refill(struct kmapx_lines *lines, struct kmapx_error *error)
{
	size_t kept = (size_t)(lines->end - lines->next);
	int got, code;

	memmove(lines->buffer, lines->next, kept);
	got = gzread(lines->file, lines->buffer + kept, (unsigned int)(BUFFER_SIZE - kept));
	gzerror(lines->file, &code);
	if (code == Z_ERRNO)
		return kmapx_fail_errno(error, "cannot read %s", lines->path);
	if (got < 0 || (got == 0 && code != Z_OK))
		return kmapx_lines_fail(lines, error, "the gzip data is %s",
					code == Z_BUF_ERROR ? "cut short" : "corrupt");
	lines->next = lines->buffer;
	lines->end = lines->buffer + kept + got;
	*lines->end = '\0';
	lines->at_end = got == 0;
	return 0;
}

/* Takes the next line, blank or not. Returns 1, 0 at the end, or an error. */
static int take_line(struct kmapx_lines *lines, struct kmapx_error *error)
{
	char *start, *end;
	int err;

	lines->number++;
	while ((end = strchrnul(lines->next, '\n')) == lines->end && !lines->at_end &&
	       (size_t)(lines->end - lines->next) <= KMAPX_LINE_MAX) {
		err = refill(lines, error);
		if (err)
			return err;
	}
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

	while (end > start && kmapx_is_blank(end[-1]))
		end--;
	*end = '\0';
	if (!lines->had_newline && strchr(start, '\r'))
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

/* Goes on after the end, in a file that has grown since. */
void kmapx_lines_resume(struct kmapx_lines *lines)
{
	gzclearerr(lines->file);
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
