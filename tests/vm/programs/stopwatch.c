// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * stopwatch RUNS read FILE | title FILE | COMMAND...: prints the microseconds
 * that each run takes to read a whole file, to read its start, or to run.
 * stopwatch kib COMMAND...: prints its peak memory, which some busyboxes get wrong.
 */
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void read_file(const char *path, int whole)
{
	static char buffer[128 * 1024];
	int fd = open(path, O_RDONLY);
	ssize_t got;

	if (fd < 0)
		err(1, "%s", path);
	do
		got = read(fd, buffer, whole ? sizeof(buffer) : 512);
	while (whole && got > 0);
	if (got < 0)
		err(1, "%s", path);
	close(fd);
}

static void run(char **argv)
{
	posix_spawn_file_actions_t actions;
	int status;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	if (posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ) ||
	    waitpid(pid, &status, 0) < 0 || status)
		errx(1, "%s failed", argv[0]);
	posix_spawn_file_actions_destroy(&actions);
}

int main(int argc, char **argv)
{
	struct timespec start, end;

	if (argc < 4)
		errx(2, "usage: stopwatch RUNS read FILE | title FILE | COMMAND...");
	if (strcmp(argv[1], "kib") == 0) {
		struct rusage usage;

		run(argv + 2);
		return getrusage(RUSAGE_CHILDREN, &usage) || printf("%ld\n", usage.ru_maxrss) < 0;
	}
	for (long runs = strtol(argv[1], NULL, 10); runs > 0; runs--) {
		clock_gettime(CLOCK_MONOTONIC, &start);
		if (strcmp(argv[2], "read") == 0 || strcmp(argv[2], "title") == 0)
			read_file(argv[3], argv[2][0] == 'r');
		else
			run(argv + 2);
		clock_gettime(CLOCK_MONOTONIC, &end);
		printf("%lld\n", (end.tv_sec - start.tv_sec) * 1000000LL +
					 (end.tv_nsec - start.tv_nsec) / 1000);
	}
	return 0;
}
