// SPDX-License-Identifier: GPL-2.0-or-later
/* Cuts a file or a pipe into lines, in constant memory. */
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "filter.h"
#include "util/stream.h"

#define BUFFER_SIZE ((size_t)1 << 20)
/* Reading more at once would push the symbols out of the CPU's cache. */
#define READ_SIZE ((size_t)64 << 10)
/* A NUL counts too. */
#define BETWEEN_WORDS " \t\r\n,;\""

static bool fills_buffer(const char *start, const char *end)
{
	return (size_t)(end - start) == BUFFER_SIZE;
}

/* Gives @handler, if there is one, the bytes from @start to @end. Returns @end. */
static char *pass(filter_fn *handler, char *start, char *end)
{
	char after = *end;

	if (!handler || end == start)
		return end;
	*end = '\0';
	handler(start, (size_t)(end - start));
	*end = after;
	return end;
}

/*
 * A line ends in LF, or in a CR that no other line end follows. @lf is the first LF from @line on,
 * or @end. Returns the next line, or NULL.
 */
static char *find_next_line(char *line, char *lf, const char *end)
{
	char *cr = memchr(line, '\r', (size_t)(lf - line));

	while (cr && cr + 1 < lf && cr[1] == '\r')
		cr++;
	if (cr && cr + 1 < lf)
		return cr + 1;
	return lf < end ? lf + 1 : NULL;
}

static char *find_lf(char *line, char *end)
{
	char *lf = memchr(line, '\n', (size_t)(end - line));

	return lf ? lf : end;
}

/* Where to cut a line that fills the buffer, or @line. A frame's " [module]" stays with it. */
static char *find_last_cut(char *line, char *end)
{
	char *cut = end - 1;

	while (cut > line && (!strchr(BETWEEN_WORDS, cut[-1]) || *cut == '['))
		cut--;
	return cut;
}

/* Gives @handler all that is complete from @line on. Returns the start of the rest. */
static char *pass_lines(const struct filter *filter, filter_fn *handler, char *line, char *end,
			bool is_at_end)
{
	char *lf = find_lf(line, end);
	char *next;

	while ((next = find_next_line(line, lf, end))) {
		line = pass(handler, line, next);
		if (lf < line)
			lf = find_lf(line, end);
	}
	if (is_at_end)
		line = pass(handler, line, end);
	else if (fills_buffer(line, end))
		line = pass(handler, line, find_last_cut(line, end));
	if (filter->flush)
		filter->flush();
	return line;
}

/*
 * Passes on all that it can, and returns the start of the rest. *@is_in_long_word tells whether
 * the last bytes that were passed on belong to a word that is longer than the buffer.
 */
static char *pass_buffer(const struct filter *filter, char *rest, char *end, bool is_at_end,
			 bool *is_in_long_word)
{
	*end = '\0';
	if (*is_in_long_word) {
		rest = pass(filter->handle_long_word, rest, rest + strcspn(rest, BETWEEN_WORDS));
		*is_in_long_word = rest == end;
	}
	if (filter->preview)
		pass_lines(filter, filter->preview, rest, end, is_at_end);
	rest = pass_lines(filter, filter->handle, rest, end, is_at_end);
	if (!fills_buffer(rest, end))
		return rest;
	*is_in_long_word = true;
	return pass(filter->handle_long_word, rest, end);
}

static void read_through(const char *path, enum kmapx_packing packing, const struct filter *filter)
{
	static char buffer[BUFFER_SIZE + 1];
	bool is_in_long_word = false;
	bool is_at_end = false;
	size_t size = 0;
	struct kmapx_stream stream;
	struct kmapx_error error;

	if (kmapx_stream_open(&stream, path, packing, &error))
		cli_fail(&error);
	/* An endless input must not be read on once the output has failed. */
	while (!is_at_end && fflush(stdout) == 0) {
		size_t wanted = BUFFER_SIZE - size;
		ssize_t nr_read;
		char *rest;

		/* With a ->preview, this is a pipe, and all that it has is previewed at once. */
		if (!filter->preview)
			wanted = kmapx_min(wanted, READ_SIZE);
		nr_read = kmapx_stream_read(&stream, buffer + size, wanted, &error);
		if (nr_read < 0)
			cli_fail(&error);
		size += (size_t)nr_read;
		is_at_end = !nr_read;
		if (filter->refresh && size)
			filter->refresh();
		rest = pass_buffer(filter, buffer, buffer + size, is_at_end, &is_in_long_word);
		size -= (size_t)(rest - buffer);
		memmove(buffer, rest, size);
	}
	kmapx_stream_close(&stream);
}

static bool can_read_twice(const char *path)
{
	struct stat file;
	int err;

	if (strcmp(path, "-") == 0)
		err = fstat(STDIN_FILENO, &file);
	else
		err = stat(path, &file);
	/* The kernel's endless files, such as trace_pipe, are regular too, but have no size. */
	return !err && S_ISREG(file.st_mode) && file.st_size;
}

bool filter_peek(const char *path, char *start, size_t size)
{
	struct kmapx_stream stream;
	struct kmapx_error ignored;
	ssize_t nr_read;

	if (strcmp(path, "-") == 0 || !can_read_twice(path) ||
	    kmapx_stream_open(&stream, path, KMAPX_COMPRESSED, &ignored))
		return false;
	nr_read = kmapx_stream_read(&stream, start, size - 1, &ignored);
	kmapx_stream_close(&stream);
	if (nr_read < 0)
		return false;
	start[nr_read] = '\0';
	return true;
}

static void start_file(const struct filter *filter, const char *path, bool is_preview)
{
	if (filter->start_file)
		filter->start_file(path, is_preview);
}

static void preview(const char *path, const struct filter *filter)
{
	const struct filter first = { .handle = filter->preview, .flush = filter->flush };
	bool is_stdin = strcmp(path, "-") == 0;
	off_t start = is_stdin ? lseek(STDIN_FILENO, 0, SEEK_CUR) : 0;

	start_file(filter, path, true);
	read_through(path, KMAPX_COMPRESSED, &first);
	if (is_stdin)
		lseek(STDIN_FILENO, start, SEEK_SET);
}

void filter_files(const char *const *paths, size_t count, const struct filter *filter)
{
	struct filter second = *filter;

	second.preview = NULL;
	second.refresh = NULL;
	for (size_t i = 0; i < count; i++)
		preview(paths[i], filter);
	for (size_t i = 0; i < count; i++) {
		start_file(filter, paths[i], false);
		read_through(paths[i], KMAPX_COMPRESSED, &second);
	}
}

void filter_lines(const char *path, const struct filter *filter)
{
	if (filter->preview && can_read_twice(path)) {
		filter_files(&path, 1, filter);
		return;
	}
	start_file(filter, path, true);
	start_file(filter, path, false);
	read_through(path, KMAPX_PLAIN, filter);
}
