// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx-perf record" runs perf, passes signals on to it, and makes its recording exact. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands.h"
#include "exact.h"
#include "output.h"
#include "perf/cache.h"
#include "perf/process.h"
#include "perfargs.h"

static struct perf_arguments perf;
/* perf's own recording, for as long as it is the only one. */
static char *raw_path;

static void say_where_raw_is(void)
{
	struct stat status;

	if (raw_path && stat(raw_path, &status) == 0 && status.st_size)
		cli_warn("perf's own recording is kept as %s", raw_path);
	else if (raw_path)
		unlink(raw_path);
}

static int create_raw(bool to_pipe)
{
	const char *beside = to_pipe ? "perf.data" : perf.output;
	int fd;

	if (asprintf(&raw_path, "%s.raw-XXXXXX", beside) < 0)
		cli_die("out of memory");
	fd = mkostemp(raw_path, O_CLOEXEC);
	if (fd < 0)
		cli_die("cannot create a file beside %s: %s", beside, strerror(errno));
	atexit(say_where_raw_is);
	return fd;
}

/* With @pipe_fd, perf writes its pipe format there. */
static pid_t start_perf(int pipe_fd)
{
	/* Changes can be placed only among samples that have times. */
	const char *ours[] = {
		kmapx_perf_program(),	     "--buildid-dir", exact_cache(), "record", "-T", "-o",
		pipe_fd < 0 ? raw_path : "-"
	};
	const char **argv = (const char **)cli_need(
		calloc(ARRAY_SIZE(ours) + perf.words.count + 1, sizeof(*argv)));
	struct kmapx_error error;
	pid_t pid;

	for (size_t i = 0; i < ARRAY_SIZE(ours) + perf.words.count; i++)
		argv[i] = i < ARRAY_SIZE(ours) ? ours[i] : perf.words.at[i - ARRAY_SIZE(ours)];
	if (kmapx_process_start(argv, pipe_fd, &pid, &error))
		cli_fail(&error);
	free((void *)argv);
	return pid;
}

static int hold_signals(sigset_t *before)
{
	static const int numbers[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2 };
	sigset_t held;
	int fd;

	sigemptyset(&held);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(&held, numbers[i]);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &held, before);
	fd = signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0)
		cli_die("cannot watch for signals: %s", strerror(errno));
	return fd;
}

/* Follows the events until perf ends, and returns its wait status. */
static int run_perf(struct exact *exact, int pipe_fd)
{
	struct signalfd_siginfo info;
	struct kmapx_error error;
	sigset_t before;
	struct pollfd waits[] = {
		{ hold_signals(&before), POLLIN, 0 },
		{ exact->follower.log ? exact->follower.lines.stream.fd : -1, POLLIN, 0 },
	};
	pid_t pid = start_perf(pipe_fd);
	int status = 0, err = 0;
	bool running = true;

	while (running) {
		poll(waits, err ? 1 : 2, -1);
		if (!err && waits[1].revents)
			err = exact_follow(exact, &error);
		running = waitpid(pid, &status, WNOHANG) == 0;
		/* What the terminal sends has reached perf too. */
		while (read(waits[0].fd, &info, sizeof(info)) > 0) {
			if (running && info.ssi_signo == SIGCHLD)
				running = waitpid(pid, &status, WNOHANG) == 0;
			else if (running && info.ssi_code != SI_KERNEL)
				kill(pid, (int)info.ssi_signo);
		}
	}
	close(waits[0].fd);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (err)
		cli_fail(&error);
	return status;
}

/* As perf does. */
static void keep_old_output(void)
{
	struct stat status;
	char *old;

	if (lstat(perf.output, &status) == 0 && S_ISREG(status.st_mode) && status.st_size &&
	    asprintf(&old, "%s.old", perf.output) >= 0) {
		rename(perf.output, old);
		free(old);
	}
}

static void rewrite(struct exact *exact, bool to_pipe)
{
	struct input input;

	input_init(&input, raw_path, input_open(raw_path));
	exact_prepare(exact, &input, true);
	if (!to_pipe)
		keep_old_output();
	exact_write(exact, &input);
	input_deinit(&input);
	unlink(raw_path);
}

static int run(int argc, char **argv)
{
	struct stat file;
	struct exact exact;
	int fd, status;
	bool to_pipe;

	if (cli_source.from)
		cli_die_usage("record works on the running kernel: use --from with inject");
	if (!perf.output)
		perf.output = fstat(STDOUT_FILENO, &file) == 0 && S_ISFIFO(file.st_mode) ?
				      "-" :
				      "perf.data";
	to_pipe = strcmp(perf.output, "-") == 0;
	output_choose(perf.output);
	output_refuse_terminal();
	exact_init(&exact);
	exact_capture_loaded(&exact);

	fd = create_raw(to_pipe);
	status = run_perf(&exact, to_pipe ? fd : -1);
	close(fd);
	/* If perf could not start, it has said why. */
	if (stat(raw_path, &file) == 0 && file.st_size)
		rewrite(&exact, to_pipe);
	exact_deinit(&exact);
	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	say_where_raw_is();
	signal(WTERMSIG(status), SIG_DFL);
	raise(WTERMSIG(status));
	return 128 + WTERMSIG(status);
}

static int sift(int argc, char **argv)
{
	return perf_arguments_take(&perf, &command_record, argc, argv);
}

static const struct cli_option options[] = {
	{ "output", 'o', "FILE", "write to FILE ('-' is stdout), not to perf.data", NULL,
	  &perf.output },
	{ 0 },
};

const struct cli_command command_record = {
	.name = "record",
	.operands = "[perf record's options] -- COMMAND...",
	.purpose = "Run perf record, follow loads and unloads, and leave an exact recording.",
	.options = options,
	.shared_options = exact_options,
	.sift = sift,
	.run = run,
};
