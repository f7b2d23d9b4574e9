// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * perf writes to the user's file where it can, so that it keeps the old one as ".old" and names the
 * right one as it ends. The recording then moves aside, and the name stays free until it is exact.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "output.h"
#include "raw.h"

static char *aside, *notice;
/* The user's file, if perf writes to that; and its state before perf did. */
static const char *shared;
static struct stat earlier;
static bool is_ours;

static bool has_data(const char *path, struct stat *status)
{
	return lstat(path, status) == 0 && S_ISREG(status->st_mode) && status->st_size;
}

void raw_clean_up(void)
{
	struct stat status;

	if (is_ours && !has_data(shared, &status))
		unlink(shared);
	if (notice)
		fputs(notice, stderr);
	else if (aside)
		unlink(aside);
}

/* Returns false for a pipe or a device, which can't be read back for the rewrite. */
static bool share(const char *output)
{
	int fd = open(output, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd >= 0)
		close(fd);
	if (lstat(output, &earlier))
		cli_die("cannot create %s: %s", output, strerror(errno));
	shared = S_ISREG(earlier.st_mode) ? output : NULL;
	is_ours = fd >= 0;
	return shared;
}

static int create_aside(const char *folder, const char *beside)
{
	int fd;

	if (asprintf(&aside, "%s%s%s.raw-XXXXXX", folder, *folder ? "/" : "", beside) < 0)
		cli_die("out of memory");
	fd = mkostemp(aside, O_CLOEXEC);
	if (fd < 0) {
		free(aside);
		aside = NULL;
	}
	return fd;
}

const char *raw_prepare(const char *output, int *pipe_fd)
{
	const char *temporary = getenv("TMPDIR");
	bool to_pipe = strcmp(output, "-") == 0;
	int fd;

	atexit(raw_clean_up);
	fd = create_aside("", !to_pipe && share(output) ? output : "perf.data");
	if (fd < 0 && !shared)
		fd = create_aside(temporary && *temporary ? temporary : "/var/tmp", "perf.data");
	if (fd < 0)
		cli_die("cannot create a file for perf's own recording: %s", strerror(errno));
	*pipe_fd = to_pipe ? fd : -1;
	if (!to_pipe)
		close(fd);
	return to_pipe || shared ? output : aside;
}

const char *raw_collect(void)
{
	struct stat now;
	char *message;

	if (shared && has_data(shared, &now) &&
	    (!earlier.st_size || now.st_ino != earlier.st_ino) && rename(shared, aside))
		cli_die("%s is perf's own recording, and not exact: cannot move it: %s", shared,
			strerror(errno));
	if (!has_data(aside, &now))
		return NULL;
	is_ours = false;
	if (asprintf(
		    &message,
		    "perf's own recording is kept as %s, and is not exact: see 'kmapx-perf inject'",
		    aside) < 0)
		cli_die("out of memory");
	notice = cli_warning_text(message);
	free(message);
	output_say_if_killed(notice);
	return aside;
}

void raw_discard(void)
{
	output_say_if_killed(NULL);
	free(notice);
	notice = NULL;
	unlink(aside);
}
