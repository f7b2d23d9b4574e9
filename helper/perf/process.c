// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts a program, and can read the first line that it prints. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf/process.h"

int kmapx_process_start(const char *const *argv, int out, pid_t *pid, struct kmapx_error *error)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	int code = 0;

	if (posix_spawnattr_init(&attributes) || posix_spawn_file_actions_init(&actions))
		return kmapx_fail_memory(error);
	/* It must get the signals that we hold back. */
	sigemptyset(&none);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	if (out >= 0)
		code = posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
	if (!code)
		code = posix_spawnp(pid, argv[0], &actions, &attributes, (char *const *)argv,
				    environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	errno = code;
	return code ? kmapx_fail_errno(error, "cannot run %s", argv[0]) : 0;
}

/* Fails unless it exits with 0. */
static int process_wait(pid_t pid, const char *name, struct kmapx_error *error)
{
	int status;

	while (waitpid(pid, &status, 0) < 0)
		if (errno != EINTR)
			return kmapx_fail_errno(error, "cannot wait for %s", name);
	return status ? kmapx_fail(error, ECHILD, "%s failed", name) : 0;
}

/* The first line that it prints, without the newline. */
int kmapx_process_read_line(const char *const *argv, char *line, size_t size,
			    struct kmapx_error *error)
{
	size_t used = 0;
	int ends[2], err;
	ssize_t got;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return kmapx_fail_errno(error, "cannot make a pipe");
	err = kmapx_process_start(argv, ends[1], &pid, error);
	close(ends[1]);
	while (!err && (got = read(ends[0], line + used, size - 1 - used)) > 0)
		used += (size_t)got;
	close(ends[0]);
	line[used] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return err ? err : process_wait(pid, argv[0], error);
}
