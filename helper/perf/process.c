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

enum {
	READ_END,
	WRITE_END
};

/* Runs in the child. Returns only on failure, with errno set. */
static void exec_program(const char *const *argv, int out, pid_t parent)
{
	sigset_t none;

	/* A signal that kills the parent at once kills the program too, as if it ran by itself. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		return;
	/* The program must get the signals that the parent blocks. */
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (out >= 0 && dup2(out, STDOUT_FILENO) < 0)
		return;
	execvp(argv[0], (char *const *)argv);
}

int kmapx_process_start(const char *const *argv, int out, pid_t *pid, struct kmapx_error *error)
{
	const pid_t parent = getpid();
	/* The child sends its errno through this pipe, unless exec has closed it. */
	int report[2];
	int code = 0;

	if (pipe2(report, O_CLOEXEC))
		return kmapx_fail_errno(error, "cannot make a pipe");
	*pid = fork();
	if (*pid == 0) {
		exec_program(argv, out, parent);
		code = errno;
		kmapx_write_all(report[WRITE_END], &code, sizeof(code), error);
		/* The child must end without running the parent's exit handlers. */
		raise(SIGKILL);
	}
	if (*pid < 0)
		code = errno;

	close(report[WRITE_END]);
	if (*pid > 0 && read(report[READ_END], &code, sizeof(code)) > 0)
		waitpid(*pid, NULL, 0);
	close(report[READ_END]);
	if (!code)
		return 0;
	errno = code;
	return kmapx_fail_errno(error, "cannot run %s", argv[0]);
}

int kmapx_process_read_line(const char *const *argv, char *line, size_t size,
			    struct kmapx_error *error)
{
	int output[2], status, err;
	size_t used = 0;
	ssize_t got;
	pid_t pid;

	if (pipe2(output, O_CLOEXEC))
		return kmapx_fail_errno(error, "cannot make a pipe");
	err = kmapx_process_start(argv, output[WRITE_END], &pid, error);
	close(output[WRITE_END]);
	/* If the program did not start, the pipe has no writer and the line comes out empty. */
	while ((got = read(output[READ_END], line + used, size - 1 - used)) > 0)
		used += (size_t)got;
	line[used] = '\0';
	line[strcspn(line, "\n")] = '\0';
	close(output[READ_END]);
	if (err)
		return err;

	while (waitpid(pid, &status, 0) < 0)
		if (errno != EINTR)
			return kmapx_fail_errno(error, "cannot wait for %s", argv[0]);
	if (status)
		return kmapx_fail(error, ECHILD, "%s failed", argv[0]);
	return 0;
}
