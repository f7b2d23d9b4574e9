// SPDX-License-Identifier: GPL-2.0-or-later
/* Cuts a file or a pipe into lines, in constant memory. */
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "filter.h"
#include "util/stream.h"

#define BUFFER_SIZE ((size_t)1 << 20)

typedef void part_fn(char *part, size_t size);

static bool is_between_words(char c)
{
	return strchr(" \t\r\n,;\"", c);
}

/* Returns @end. */
static char *pass(part_fn *to, char *start, char *end)
{
	char after = *end;

	*end = '\0';
	if (to && end > start)
		to(start, (size_t)(end - start));
	*end = after;
	return end;
}

/* A line ends in LF, or in a CR that no other line end follows. */
static char *line_end(char *line, char *end)
{
	for (char *at = line; (at += strcspn(at, "\r\n")) < end; at++)
		if (*at == '\n' || (*at == '\r' && at + 1 < end && at[1] != '\r' && at[1] != '\n'))
			return at + 1;
	return NULL;
}

/* Where to cut a line that fills the buffer. A frame's " [module]" stays with it. */
static char *last_cut(char *line, char *end)
{
	char *cut = end - 1;

	while (cut > line && (!is_between_words(cut[-1]) || *cut == '['))
		cut--;
	return cut > line ? cut : NULL;
}

/* Passes on all that is complete, and returns the start of the rest. */
static char *pass_lines(part_fn *to, char *line, char *end, bool at_end)
{
	char *next;

	while ((next = line_end(line, end)))
		line = pass(to, line, next);
	if (at_end)
		return pass(to, line, end);
	next = (size_t)(end - line) == BUFFER_SIZE ? last_cut(line, end) : NULL;
	return next ? pass(to, line, next) : line;
}

static void read_through(const char *path, enum kmapx_packing packing, const struct filter *filter)
{
	static char buffer[BUFFER_SIZE + 1];
	struct kmapx_stream stream;
	struct kmapx_error error;
	bool in_giant = false;
	size_t kept = 0;
	ssize_t got = 1;

	if (kmapx_stream_open(&stream, path, packing, &error))
		cli_fail(&error);
	while (got && fflush(stdout) == 0) {
		char *line = buffer, *end;

		got = kmapx_stream_read(&stream, buffer + kept, BUFFER_SIZE - kept, &error);
		if (got < 0)
			cli_fail(&error);
		if (filter->refresh && (got || kept))
			filter->refresh();
		end = buffer + kept + got;
		*end = '\0';
		while (in_giant && line < end && !is_between_words(*line))
			line++;
		in_giant &= line == end;
		pass(filter->handle_giant, buffer, line);
		if (filter->preview)
			pass_lines(filter->preview, line, end, !got);
		line = pass_lines(filter->handle, line, end, !got);
		if ((size_t)(end - line) == BUFFER_SIZE) {
			line = pass(filter->handle_giant, line, end);
			in_giant = true;
		}
		if (filter->catch_up)
			filter->catch_up();
		kept = (size_t)(end - line);
		memmove(buffer, line, kept);
	}
	kmapx_stream_close(&stream);
}

void filter_lines(const char *path, const struct filter *filter)
{
	bool is_stdin = strcmp(path, "-") == 0;
	off_t start = is_stdin ? lseek(STDIN_FILENO, 0, SEEK_CUR) : 0;
	struct filter second = *filter;
	struct stat file;

	/* The kernel's endless files, such as trace_pipe, are regular too, but have no size. */
	if (!filter->preview || (is_stdin ? fstat(STDIN_FILENO, &file) : stat(path, &file)) ||
	    !S_ISREG(file.st_mode) || !file.st_size) {
		read_through(path, KMAPX_PLAIN, filter);
		return;
	}
	read_through(path, KMAPX_COMPRESSED, &(struct filter){ .handle = filter->preview });
	if (is_stdin)
		lseek(STDIN_FILENO, start, SEEK_SET);
	second.preview = NULL;
	second.refresh = NULL;
	read_through(path, KMAPX_COMPRESSED, &second);
}
