// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts a program, and can read the first line that it prints. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf/process.h"
#include "util/bytes.h"

/* Returns only if it fails. */
static void become(const char *const *argv, int out, pid_t parent)
{
	sigset_t none;

	/* A signal that kills us at once does the same to it, as if it had been run by itself. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		return;
	/* It must get the signals that we hold back. */
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (out < 0 || dup2(out, STDOUT_FILENO) >= 0)
		execvp(argv[0], (char *const *)argv);
}

int kmapx_process_start(const char *const *argv, int out, pid_t *pid, struct kmapx_error *error)
{
	pid_t parent = getpid();
	/* The child sends its errno through this, unless exec has closed it. */
	int ends[2], code = 0;

	if (pipe2(ends, O_CLOEXEC))
		return kmapx_fail_errno(error, "cannot make a pipe");
	*pid = fork();
	if (*pid == 0) {
		become(argv, out, parent);
		code = errno;
		kmapx_write_all(ends[1], &code, sizeof(code), error);
		raise(SIGKILL);
	}
	code = *pid < 0 ? errno : 0;
	close(ends[1]);
	if (!code && read(ends[0], &code, sizeof(code)) > 0)
		waitpid(*pid, NULL, 0);
	close(ends[0]);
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
