// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx-perf record" runs perf, passes signals on to it, and makes its recording exact. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands.h"
#include "output.h"
#include "perf/cache.h"
#include "perf/clock.h"
#include "perf/process.h"

static struct perf_args perf;

/*
 * perf's own recording, from before perf starts until an exact one has replaced it. If this process
 * fails or is told to stop in between, the user is told where that recording is.
 *
 * perf writes to the user's file where it can, so that it keeps the old one as ".old" and names the
 * right one as it ends. The recording then moves aside, and the name stays free until it is exact.
 */
static struct {
	/* The temporary name that the recording has or moves to. */
	char *aside;
	/* What to print if the process ends while the recording is kept there; or NULL. */
	char *notice;
	/* The user's file, if perf writes to that; and its state before perf did. */
	const char *output;
	struct stat output_before;
	/* We created the user's file, and must remove it if it stays empty. */
	bool created_output;
} raw;

static bool is_stdout(const char *path)
{
	return strcmp(path, "-") == 0;
}

static bool has_data(const char *path, struct stat *status)
{
	return lstat(path, status) == 0 && S_ISREG(status->st_mode) && status->st_size;
}

/* Removes the files that have stayed empty, or names the one that is kept. exit() calls this. */
static void raw_clean_up(void)
{
	struct stat status;

	if (raw.created_output && !has_data(raw.output, &status))
		unlink(raw.output);
	if (raw.notice)
		fputs(raw.notice, stderr);
	else if (raw.aside)
		unlink(raw.aside);
}

/* Lets perf write to @output, unless that is a pipe or a device, which can't be read back. */
static void raw_try_output(const char *output)
{
	const int fd = open(output, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd >= 0)
		close(fd);
	if (lstat(output, &raw.output_before))
		cli_die("cannot create %s: %s", output, strerror(errno));
	if (!S_ISREG(raw.output_before.st_mode))
		return;
	raw.output = output;
	raw.created_output = fd >= 0;
}

/* Takes over @pattern, and returns what mkostemp() does. */
static int raw_try_aside(char *pattern)
{
	const int fd = mkostemp(pattern, O_CLOEXEC);

	if (fd >= 0)
		raw.aside = pattern;
	else
		free(pattern);
	return fd;
}

/* Returns the temporary file, or -1. The user's file can be renamed only to a name beside it. */
static int raw_create_aside(void)
{
	const char *folder = getenv("TMPDIR");
	int fd;

	if (raw.output)
		return raw_try_aside(xasprintf("%s.raw-XXXXXX", raw.output));
	fd = raw_try_aside(xstrdup("perf.data.raw-XXXXXX"));
	if (fd >= 0)
		return fd;
	if (!folder || !*folder)
		folder = "/var/tmp";
	return raw_try_aside(xasprintf("%s/perf.data.raw-XXXXXX", folder));
}

/* Returns what to give perf for -o. Sets *@stdout_fd to perf's standard output, or to -1. */
static const char *raw_prepare(const char *output, int *stdout_fd)
{
	int fd;

	atexit(raw_clean_up);
	if (!is_stdout(output))
		raw_try_output(output);
	fd = raw_create_aside();
	if (fd < 0)
		cli_die("cannot create a file for perf's own recording: %s", strerror(errno));

	if (is_stdout(output)) {
		*stdout_fd = fd;
		return output;
	}
	close(fd);
	*stdout_fd = -1;
	return raw.output ? raw.output : raw.aside;
}

/* perf renames a file that has data, and makes a new one. So the same inode is the old data. */
static bool perf_has_written_output(void)
{
	struct stat now;

	if (!raw.output || !has_data(raw.output, &now))
		return false;
	return !raw.output_before.st_size || now.st_ino != raw.output_before.st_ino;
}

/* Once perf has ended, moves its recording aside. Returns whether there is one. */
static bool raw_collect(void)
{
	struct stat status;
	char *message;

	if (perf_has_written_output() && rename(raw.output, raw.aside))
		cli_die("%s is perf's own recording, and not exact: cannot move it: %s", raw.output,
			strerror(errno));
	if (!has_data(raw.aside, &status))
		return false;

	raw.created_output = false;
	message = xasprintf(
		"perf's own recording is kept as %s, and is not exact: see 'kmapx-perf inject'",
		raw.aside);
	raw.notice = cli_warning_text(message);
	free(message);
	output_say_if_killed(raw.notice);
	return true;
}

/* On a clock that differs between CPUs, a sample could fall on the wrong side of a load. */
static bool should_use_monotonic_clock(const struct exact *exact)
{
	if (perf.clock || perf.needs_own_clock || !exact->follower.log)
		return false;
	return kmapx_perf_clock_may_be_unstable(&exact->before->kernel);
}

/* @stdout_fd is -1, or gets the pipe format. */
static pid_t start_perf(const struct exact *exact, const char *output, int stdout_fd)
{
	/* -T is there because loads can be placed only among samples that have times. */
	const char *const ours[] = {
		kmapx_perf_program(),
		"--buildid-dir",
		exact_perf_cache(),
		"record",
		"-T",
		"-o",
		output,
	};
	KMAPX_ARRAY(const char *) argv = { 0 };
	struct kmapx_error error;
	pid_t pid;

	for (size_t i = 0; i < ARRAY_SIZE(ours); i++)
		xarray_push(&argv, ours[i]);
	if (should_use_monotonic_clock(exact))
		xarray_push(&argv, "--clockid=mono");
	for (size_t i = 0; i < perf.words.count; i++)
		xarray_push(&argv, perf.words.at[i]);
	xarray_push(&argv, NULL);
	if (kmapx_process_start(argv.at, stdout_fd, &pid, &error))
		cli_fail(&error);
	free((void *)argv.at);
	return pid;
}

/* Blocks the signals that are to be passed on, and returns a signalfd for them. */
static int block_signals(sigset_t *old_mask)
{
	static const int numbers[] = {
		SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU,
	};
	sigset_t blocked;
	int fd;

	sigemptyset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(&blocked, numbers[i]);
	/* If SIGCHLD was inherited as ignored, perf would leave no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &blocked, old_mask);
	fd = signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0)
		cli_die("cannot watch for signals: %s", strerror(errno));
	return fd;
}

/* A terminal's keys go to the whole group, but its hangup to the leader of the session alone. */
static bool has_reached_perf(const struct signalfd_siginfo *info)
{
	if (info->ssi_code != SI_KERNEL)
		return false;
	if (info->ssi_signo == SIGHUP)
		return getsid(0) != getpid();
	return info->ssi_signo == SIGINT || info->ssi_signo == SIGQUIT;
}

/* Reads all pending signals. Returns whether perf still runs, and else sets its wait *@status. */
static bool pass_signals(int signal_fd, pid_t pid, int *status)
{
	bool is_running = waitpid(pid, status, WNOHANG) == 0;
	struct signalfd_siginfo info;

	while (read(signal_fd, &info, sizeof(info)) > 0) {
		if (!is_running)
			continue;
		if (info.ssi_signo == SIGCHLD)
			is_running = waitpid(pid, status, WNOHANG) == 0;
		else if (!has_reached_perf(&info))
			kill(pid, (int)info.ssi_signo);
	}
	return is_running;
}

/*
 * Follows the log until perf ends, and sets perf's wait *@status. If the log fails, perf still runs
 * to its end, and the error is returned then.
 */
static int wait_for_perf(struct exact *exact, pid_t pid, int signal_fd, int *status,
			 struct kmapx_error *error)
{
	enum {
		SIGNALS,
		LOG
	};
	struct pollfd waits[] = {
		[SIGNALS] = { .fd = signal_fd, .events = POLLIN },
		[LOG] = { .fd = -1, .events = POLLIN },
	};
	int err = 0;

	if (exact->follower.log)
		waits[LOG].fd = exact->follower.lines.stream.fd;
	do {
		waits[LOG].revents = 0;
		poll(waits, ARRAY_SIZE(waits), -1);
		if (waits[LOG].revents)
			err = exact_follow(exact, error);
		if (err)
			waits[LOG].fd = -1;
	} while (pass_signals(signal_fd, pid, status));
	return err;
}

/* Sets perf's wait *@status. Returns whether perf has left a recording. */
static bool run_perf(struct exact *exact, int *status)
{
	struct kmapx_error error;
	int signal_fd, stdout_fd, err;
	bool has_recording;
	const char *output;
	sigset_t old_mask;
	pid_t pid;

	signal_fd = block_signals(&old_mask);
	output = raw_prepare(perf.output, &stdout_fd);
	pid = start_perf(exact, output, stdout_fd);
	err = wait_for_perf(exact, pid, signal_fd, status, &error);
	close(signal_fd);
	if (stdout_fd >= 0)
		close(stdout_fd);

	/* No signal may end this process until it can say where the recording is. */
	has_recording = raw_collect();
	/* SIGUSR1 and SIGUSR2 stay blocked: they are for perf, and mean nothing to the rewrite. */
	sigaddset(&old_mask, SIGUSR1);
	sigaddset(&old_mask, SIGUSR2);
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
	if (err)
		cli_fail(&error);
	return has_recording;
}

static void rewrite_recording(struct exact *exact)
{
	struct input input;

	input_init(&input, raw.aside, input_open(raw.aside));
	exact_prepare(exact, &input);
	exact_write(exact, &input);
	input_deinit(&input);

	output_say_if_killed(NULL);
	free(raw.notice);
	raw.notice = NULL;
	unlink(raw.aside);
}

static void report_result(const struct exact *exact)
{
	const char *name = is_stdout(perf.output) ? "the recording" : perf.output;

	if (exact->why_inexact)
		cli_warn("%s may have wrong or missing names: %s", name, exact->why_inexact);
	else
		cli_warn("%s is exact", name);
}

/* Returns perf's exit status, or dies of the signal that perf died of. */
static int end_as_perf_did(int status)
{
	/* The workload's failure is not worth a core dump of ours. */
	const struct rlimit no_core = { 0 };
	sigset_t all;

	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	raw_clean_up();
	setrlimit(RLIMIT_CORE, &no_core);
	signal(WTERMSIG(status), SIG_DFL);
	sigfillset(&all);
	sigprocmask(SIG_UNBLOCK, &all, NULL);
	raise(WTERMSIG(status));
	return 128 + WTERMSIG(status); /* as a shell reports it */
}

/* As perf does, this writes to standard output if that is a pipe. */
static const char *default_output(void)
{
	struct stat status;

	return fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) ? "-" : "perf.data";
}

static int run(int argc, char **argv)
{
	struct exact exact;
	int status = 0;

	if (cli_source.from)
		cli_die_usage("record works on the running kernel: use --from with inject");
	if (!perf.output)
		perf.output = default_output();
	perf.output = output_follow_link(perf.output);
	output_choose(perf.output);
	output_refuse_terminal();
	output_refuse_bad_path();

	exact_init(&exact, perf.output);
	/* The rewrite reads the kernel in the same way, so a bad --vmlinux, say, shows early. */
	exact.before = exact_read_kernel(&exact);
	if (exact_needs_times(&exact))
		perf_args_need_times(&perf);

	if (run_perf(&exact, &status)) {
		rewrite_recording(&exact);
		if (!perf.is_quiet)
			report_result(&exact);
	} else if (status == 0 && !perf.is_dry_run) {
		/* A perf that failed has said why, and this one has not. */
		cli_die("perf has written no recording to %s, so whatever it wrote is not exact",
			perf.output);
	}
	exact_deinit(&exact);
	return end_as_perf_did(status);
}

static int filter_args(int argc, char **argv)
{
	return perf_args_take(&perf, &command_record, argc, argv);
}

static const struct cli_option options[] = {
	CLI_VALUE("output", 'o', "FILE", &perf.output,
		  "write to FILE ('-' is stdout), not to perf.data"),
	{ 0 },
};

const struct cli_command command_record = {
	.name = "record",
	.operands = "[perf record's options] -- COMMAND...",
	.purpose = "Run perf record, follow loads and unloads, and leave an exact recording.",
	.options = options,
	.shared_options = exact_options,
	.filter_args = filter_args,
	.run = run,
};
