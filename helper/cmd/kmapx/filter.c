// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <unistd.h>

#include "cli.h"
#include "filter.h"
#include "lines.h"

/* A longer line is handled in pieces. */
#define BUFFER_SIZE (2 * KMAPX_LINE_MAX)

static void handle_part(char *start, char *end, void (*handle)(char *line, size_t size))
{
	char after = *end;

	*end = '\0';
	handle(start, (size_t)(end - start));
	*end = after;
}

void filter_lines(const char *path, void (*handle)(char *line, size_t size), void (*catch_up)(void))
{
	static char buffer[BUFFER_SIZE + 1];
	int fd = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	size_t kept = 0;
	ssize_t got = 1;

	if (fd < 0)
		cli_die("cannot open %s: %s", path, strerror(errno));
	while (got && fflush(stdout) == 0) {
		char *line = buffer, *end, *newline;

		got = read(fd, buffer + kept, BUFFER_SIZE - kept);
		if (got < 0)
			cli_die("cannot read %s: %s", path, strerror(errno));
		end = buffer + kept + got;
		for (; (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1)
			handle_part(line, newline + 1, handle);
		kept = (size_t)(end - line);
		if (kept && (!got || kept == BUFFER_SIZE)) {
			handle_part(line, end, handle);
			kept = 0;
		}
		if (catch_up)
			catch_up();
		memmove(buffer, line, kept);
	}
	if (fd != STDIN_FILENO)
		close(fd);
}
