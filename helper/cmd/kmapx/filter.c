// SPDX-License-Identifier: GPL-2.0-or-later
/* Cuts a file or a pipe into lines, in constant memory. */
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "filter.h"
#include "util/stream.h"

#define BUFFER_SIZE ((size_t)1 << 20)

struct reader {
	const struct filter *filter;
	/* BUFFER_SIZE bytes, and room for a NUL. The first @size have not been passed on yet. */
	char *buffer;
	size_t size;
	/* The last bytes that were passed on belong to a word that is longer than the buffer. */
	bool is_in_long_word;
	bool is_at_end;
};

/* A NUL counts too. */
static bool is_between_words(char c)
{
	return strchr(" \t\r\n,;\"", c);
}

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

/* A line ends in LF, or in a CR that no other line end follows. Returns the next line, or NULL. */
static char *find_next_line(char *line, const char *end)
{
	char *at = line + strcspn(line, "\r\n");

	while (at < end) {
		bool is_lone_cr = *at == '\r' && at + 1 < end && at[1] != '\r' && at[1] != '\n';

		if (*at == '\n' || is_lone_cr)
			return at + 1;
		at += 1 + strcspn(at + 1, "\r\n");
	}
	return NULL;
}

/* Where to cut a line that fills the buffer, or @line. A frame's " [module]" stays with it. */
static char *find_last_cut(char *line, char *end)
{
	char *cut = end - 1;

	while (cut > line && (!is_between_words(cut[-1]) || *cut == '['))
		cut--;
	return cut;
}

/* Gives @handler all that is complete from @line on. Returns the start of the rest. */
static char *pass_lines(const struct reader *reader, filter_fn *handler, char *line)
{
	char *end = reader->buffer + reader->size;
	char *next;

	while ((next = find_next_line(line, end)))
		line = pass(handler, line, next);
	if (reader->is_at_end)
		return pass(handler, line, end);
	if (fills_buffer(line, end))
		return pass(handler, line, find_last_cut(line, end));
	return line;
}

/* Passes on more of a long word that began earlier. Returns the start of what follows it. */
static char *continue_long_word(struct reader *reader)
{
	char *end = reader->buffer + reader->size;
	char *at = reader->buffer;

	if (!reader->is_in_long_word)
		return at;
	while (at < end && !is_between_words(*at))
		at++;
	reader->is_in_long_word = at == end;
	return pass(reader->filter->handle_long_word, reader->buffer, at);
}

/* Passes on all that it can, and moves the rest to the buffer's start. */
static void pass_buffer(struct reader *reader)
{
	const struct filter *filter = reader->filter;
	char *end = reader->buffer + reader->size;
	char *rest;

	*end = '\0';
	rest = continue_long_word(reader);
	if (filter->preview)
		pass_lines(reader, filter->preview, rest);
	rest = pass_lines(reader, filter->handle, rest);
	if (fills_buffer(rest, end)) {
		rest = pass(filter->handle_long_word, rest, end);
		reader->is_in_long_word = true;
	}
	reader->size = (size_t)(end - rest);
	memmove(reader->buffer, rest, reader->size);
}

static void read_through(const char *path, enum kmapx_packing packing, const struct filter *filter)
{
	static char buffer[BUFFER_SIZE + 1];
	struct reader reader = { .filter = filter, .buffer = buffer };
	struct kmapx_stream stream;
	struct kmapx_error error;

	if (kmapx_stream_open(&stream, path, packing, &error))
		cli_fail(&error);
	/* An endless input must not be read on once the output has failed. */
	while (!reader.is_at_end && fflush(stdout) == 0) {
		ssize_t nr_read = kmapx_stream_read(&stream, buffer + reader.size,
						    BUFFER_SIZE - reader.size, &error);

		if (nr_read < 0)
			cli_fail(&error);
		reader.size += (size_t)nr_read;
		reader.is_at_end = !nr_read;
		if (filter->refresh && reader.size)
			filter->refresh();
		pass_buffer(&reader);
		if (filter->flush)
			filter->flush();
	}
	kmapx_stream_close(&stream);
}

static bool is_stdin(const char *path)
{
	return strcmp(path, "-") == 0;
}

static bool can_read_twice(const char *path)
{
	struct stat file;
	int err;

	if (is_stdin(path))
		err = fstat(STDIN_FILENO, &file);
	else
		err = stat(path, &file);
	/* The kernel's endless files, such as trace_pipe, are regular too, but have no size. */
	return !err && S_ISREG(file.st_mode) && file.st_size;
}

static void read_twice(const char *path, const struct filter *filter)
{
	const struct filter first = { .handle = filter->preview };
	struct filter second = *filter;
	off_t start = 0;

	second.preview = NULL;
	second.refresh = NULL;
	if (is_stdin(path))
		start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	read_through(path, KMAPX_COMPRESSED, &first);
	if (is_stdin(path))
		lseek(STDIN_FILENO, start, SEEK_SET);
	read_through(path, KMAPX_COMPRESSED, &second);
}

void filter_lines(const char *path, const struct filter *filter)
{
	if (filter->preview && can_read_twice(path))
		read_twice(path, filter);
	else
		read_through(path, KMAPX_PLAIN, filter);
}
