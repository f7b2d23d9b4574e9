// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx-perf record" runs perf, passes signals on to it, and makes its recording exact. */
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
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
#include "raw.h"

static struct perf_arguments perf;

/* With @pipe_fd, perf writes its pipe format there. */
static pid_t start_perf(const char *output, int pipe_fd)
{
	/* Changes can be placed only among samples that have times. */
	const char *ours[] = {
		kmapx_perf_program(), "--buildid-dir", cache_of_perf(), "record", "-T", "-o", output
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
	static const int numbers[] = { SIGCHLD, SIGINT,	 SIGTERM, SIGHUP, SIGQUIT,
				       SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU };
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

/* A terminal's keys go to the whole group, but its hangup to the leader of the session alone. */
static bool has_reached_perf(const struct signalfd_siginfo *info)
{
	return info->ssi_code == SI_KERNEL &&
	       (info->ssi_signo == SIGINT || info->ssi_signo == SIGQUIT ||
		(info->ssi_signo == SIGHUP && getsid(0) != getpid()));
}

/* Returns whether perf still runs. */
static bool pass_signals(int signals, pid_t pid, int *status)
{
	bool running = waitpid(pid, status, WNOHANG) == 0;
	struct signalfd_siginfo info;

	while (read(signals, &info, sizeof(info)) > 0) {
		if (running && info.ssi_signo == SIGCHLD)
			running = waitpid(pid, status, WNOHANG) == 0;
		else if (running && !has_reached_perf(&info))
			kill(pid, (int)info.ssi_signo);
	}
	return running;
}

/* Follows the events until perf ends, and returns its wait status. Sets *@raw as raw_collect()
 * does. */
static int run_perf(struct exact *exact, const char **raw)
{
	struct kmapx_error error;
	sigset_t before;
	struct pollfd waits[] = {
		{ hold_signals(&before), POLLIN, 0 },
		{ exact->follower.log ? exact->follower.lines.stream.fd : -1, POLLIN, 0 },
	};
	int status = 0, err = 0, pipe_fd;
	const char *output = raw_prepare(perf.output, &pipe_fd);
	pid_t pid = start_perf(output, pipe_fd);

	do {
		poll(waits, err ? 1 : 2, -1);
		if (!err && waits[1].revents)
			err = exact_follow(exact, &error);
	} while (pass_signals(waits[0].fd, pid, &status));
	close(waits[0].fd);
	if (pipe_fd >= 0)
		close(pipe_fd);
	*raw = raw_collect();
	/* These two are for perf, and mean nothing to the rewrite. */
	sigaddset(&before, SIGUSR1);
	sigaddset(&before, SIGUSR2);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (err)
		cli_fail(&error);
	return status;
}

static void rewrite(struct exact *exact, const char *raw)
{
	const char *name = strcmp(perf.output, "-") == 0 ? "the recording" : perf.output;
	struct input input;

	input_init(&input, raw, input_open(raw));
	exact_prepare(exact, &input, true);
	exact_write(exact, &input);
	input_deinit(&input);
	raw_discard();
	if (perf.is_quiet)
		return;
	if (!exact->has_vmlinux)
		cli_warn("no vmlinux with source lines was found. " INPUT_VMLINUX_ADVICE,
			 name == perf.output ? name : "RECORDING");
	if (exact->why_inexact)
		cli_warn("%s may have wrong or missing names: %s", name, exact->why_inexact);
	else
		cli_warn("%s is exact", name);
}

/* Ends as perf did. The workload's failure is not worth a core dump of ours. */
static int pass_on(int status)
{
	sigset_t all;

	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	raw_clean_up();
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	signal(WTERMSIG(status), SIG_DFL);
	sigfillset(&all);
	sigprocmask(SIG_UNBLOCK, &all, NULL);
	raise(WTERMSIG(status));
	return 128 + WTERMSIG(status);
}

static int run(int argc, char **argv)
{
	struct stat file;
	struct exact exact;
	const char *raw;
	int status;

	if (cli_source.from)
		cli_die_usage("record works on the running kernel: use --from with inject");
	if (!perf.output)
		perf.output = fstat(STDOUT_FILENO, &file) == 0 && S_ISFIFO(file.st_mode) ?
				      "-" :
				      "perf.data";
	perf.output = output_follow_link(perf.output);
	output_choose(perf.output);
	output_refuse_terminal();
	output_refuse_bad_path();
	exact_init(&exact, perf.output);
	exact_look_before(&exact);
	if (exact_needs_times(&exact))
		perf_arguments_need_times(&perf);

	status = run_perf(&exact, &raw);
	/* If perf could not start, it has said why. */
	if (raw)
		rewrite(&exact, raw);
	else if (!status && !perf.is_dry_run)
		cli_die("perf has written no recording to %s, so whatever it wrote is not exact",
			perf.output);
	exact_deinit(&exact);
	return pass_on(status);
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
	.filter_args = sift,
	.run = run,
};
