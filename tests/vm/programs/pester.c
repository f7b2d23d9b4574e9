// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * pester bytes|seek|stall|killed: reads kmapx's files in that way until
 * /tmp/stop exists, fails if one is torn, and prints how many it read.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FOLDER "/sys/kernel/debug/kmapx/"
#define SIZE_MAX_BYTES (32 << 20)

static char text[SIZE_MAX_BYTES];

static int open_table(const char *path)
{
	int fd = open(path, O_RDONLY);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static void read_forwards(int fd, size_t step, useconds_t pause)
{
	size_t size = 0;
	ssize_t got;

	while ((got = read(fd, text + size, step)) > 0 && size + 2 * step < sizeof(text)) {
		size += (size_t)got;
		if (pause)
			usleep(pause);
	}
	if (got)
		err(1, "read");
	text[size] = '\0';
}

static void read_backwards(int fd)
{
	off_t at = lseek(fd, 0, SEEK_END);

	if (at < 0 || at >= (off_t)sizeof(text))
		err(1, "lseek");
	text[at] = '\0';
	while (at > 0) {
		ssize_t step = at < 30011 ? at : 30011;

		at -= step;
		if (lseek(fd, at, SEEK_SET) != at || read(fd, text + at, (size_t)step) != step)
			err(1, "read");
	}
}

static unsigned long long title_value(const char *title, const char *key)
{
	const char *at = strstr(title, key);

	if (strncmp(title, "# kmapx ", 8) != 0 || !at)
		errx(1, "torn: expected a title: %.80s", title);
	return strtoull(at + strlen(key), NULL, 10);
}

/* Each table has its rows and the first's generation, and a module is in all of them or none. */
static void check(int whole)
{
	unsigned long long generation = title_value(text, "generation=");
	int listed = strstr(text, "\nkxt_fixture 0x") != NULL;

	for (const char *at = text; *at;) {
		unsigned long long lines = title_value(at, " rows=") + 2;

		if (title_value(at, "generation=") != generation)
			errx(1, "torn: mixed generations");
		for (; lines; lines--, at++)
			if (!(at = strchr(at, '\n')))
				errx(1, "torn: rows are missing");
	}
	if (whole && (listed != !!strstr(text, "\nkxt_fixture text ") ||
		      listed != !!strstr(text, " kxt_exported kxt_fixture ")))
		errx(1, "torn: a module is in only some tables");
}

static void get_killed(void)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	while (!pid) {
		int tables = open_table(FOLDER "snapshot"), events = open_table(FOLDER "events");

		if (read(events, text, 5000) < 0 || read(tables, text, 100000) < 0)
			err(1, "read");
		close(tables);
		close(events);
	}
	usleep((useconds_t)(random() % 100000));
	kill(pid, SIGKILL);
	if (waitpid(pid, &pid, 0) < 0 || !WIFSIGNALED(pid))
		errx(1, "a reader failed");
}

int main(int argc, char **argv)
{
	const char *how = argv[argc - 1];
	int bytes = strcmp(how, "bytes") == 0;
	long count = 0;

	/* The pause leaves the loads their share of two emulated CPUs. */
	for (; access("/tmp/stop", F_OK); count++, usleep(300000)) {
		int fd;

		if (strcmp(how, "killed") == 0) {
			get_killed();
			continue;
		}
		fd = open_table(bytes ? FOLDER "regions" : FOLDER "snapshot");
		if (strcmp(how, "seek") == 0)
			read_backwards(fd);
		else
			read_forwards(fd, bytes ? 1 : 1 << 19, bytes ? 0 : 200000);
		close(fd);
		check(!bytes);
	}
	printf("%ld\n", count);
	return 0;
}
