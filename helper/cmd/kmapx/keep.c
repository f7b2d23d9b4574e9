// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * "kmapx keep" writes this boot's full file again whenever a module comes or goes. A child does
 * each write, so that in between there is only a small process that sleeps.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>

#include "boot.h"
#include "commands.h"
#include "crash/full_file.h"
#include "crash/kept.h"
#include "kernel/files.h"
#include "kernel/watch.h"
#include "output.h"
#include "source.h"

#define MS_NS 1000000
/* After this much writing with hardly a break, it rests between writes, to spare CPU and disk. */
#define BURST_MS 60000
#define REST_MS 5000
/* News is taken to be no older than this when it wakes the keeper. */
#define WAKING_MS 1000
/* After a failed write, the wait doubles from the first of these up to the second. */
#define RETRY_MIN_MS 1000
#define RETRY_MAX_MS 300000

static const char *boots_text, *size_text, *folder = KMAPX_KEPT_FOLDER;
static uint64_t boots_max = 10, mib_max = 100;
/* Until this time on CLOCK_MONOTONIC, no module came or went after the last write. */
static uint64_t quiet_ns;

/* What wakes the keeper. The module's "events" would be sooner, but it blocks kmapx's unloading. */
enum waker {
	STOP_SIGNAL,
	UEVENTS,
	/* A module that fails or crashes in its init sends no uevent, but the kernel complains. */
	KERNEL_LOG,
	NR_WAKERS,
};

/* Which state of the modules the running kernel has; all zeros while kmapx is not loaded. */
struct version {
	uint64_t instance, generation;
};

static struct version read_version(void)
{
	struct kmapx_error ignored;
	struct kmapx_kernel kernel;

	if (kmapx_module_title_read(&kernel, &ignored))
		return (struct version){ 0 };
	return (struct version){ kernel.instance, kernel.generation };
}

static void prune(const struct kmapx_boot_id *boot)
{
	struct kmapx_error error;
	struct kmapx_kept kept;

	if (kmapx_kept_init(&kept, folder, &error) ||
	    kmapx_kept_prune(&kept, boot, boots_max, mib_max << 20, &error))
		cli_fail(&error);
	kmapx_kept_deinit(&kept);
}

/* Runs in the child, and exits on failure. */
static void write_file(void)
{
	const struct kmapx_request request =
		source_request((struct kmapx_request){ .needs = KMAPX_ALL_TABLES,
						       .features = KMAPX_FULL_FEATURES,
						       .spares_departed = true });
	struct kmapx_boot_id boot = kmapx_boot_id_running();
	const struct kmapx_kept_file *file;
	struct kmapx_snapshot *snap;
	struct kmapx_error error;
	struct kmapx_kept kept;
	struct output output;
	int err;

	if (!boot.text[0])
		cli_die("/proc/sys/kernel/random/boot_id doesn't say which boot this is");
	if (kmapx_snapshot_load(&request, &snap, &error) || kmapx_kept_init(&kept, folder, &error))
		cli_fail(&error);
	/* kmapx may have gone just now. The file is better as it is than with guesses. */
	cli_report_lack(snap->lacks[KMAPX_MODULE_TABLES], "tables", true);
	cli_report_lack(snap->lacks[KMAPX_HISTORY], "history", true);
	/* Only a damaged file is given up. Any other may yet be read, and has history to lose. */
	err = boot_continue_history(snap, folder, quiet_ns);
	if (err && err != -EINVAL)
		exit(EXIT_FAILURE);
	file = cli_need((void *)kmapx_kept_add(&kept, folder, &boot));
	output_choose(file->path);
	output_open(&output);
	output.is_durable = true;
	output_finish(&output, kmapx_full_file_write(snap, output.fd, &error), &error);
	prune(&boot);
	kmapx_kept_deinit(&kept);
	kmapx_snapshot_unref(snap);
}

/* Returns whether it has. The child keeps the stop signals blocked, and so finishes. */
static bool write_in_child(void)
{
	pid_t child;
	int status;

	output_remove_unfinished(folder);
	child = fork();
	if (!child) {
		write_file();
		exit(EXIT_SUCCESS);
	}
	if (child < 0)
		cli_warn("cannot start a process: %s", strerror(errno));
	return child > 0 && waitpid(child, &status, 0) == child && !status;
}

/* Reads all that has come. Returns whether any of it may mean that modules have changed. */
static bool take_news(int fd, bool is_log)
{
	char record[8192];
	bool matters = false;
	ssize_t got;

	/* These two errors say that some were lost. A log record starts with its priority. */
	while ((got = read(fd, record, sizeof(record) - 1)) > 0 ||
	       (got < 0 && (errno == ENOBUFS || errno == EPIPE))) {
		record[got > 0 ? got : 0] = '\0';
		matters |= !is_log || strtol(record, NULL, 10) <= LOG_WARNING;
	}
	return matters;
}

static int64_t now_ms(void)
{
	return kmapx_clock_ns(CLOCK_MONOTONIC) / MS_NS;
}

/* Until there is news, or for @timeout_ms unless that is -1. Returns false if it is time to stop.
 */
static bool await_news(struct pollfd *wakers, size_t count, int timeout_ms)
{
	int64_t end_ms = now_ms() + timeout_ms;
	bool matters = false;

	while (!matters && poll(wakers, count, timeout_ms) && !wakers[STOP_SIGNAL].revents) {
		if (timeout_ms > 0)
			timeout_ms = end_ms > now_ms() ? (int)(end_ms - now_ms()) : 0;
		for (size_t i = UEVENTS; i < count; i++)
			matters |= wakers[i].revents && take_news(wakers[i].fd, i == KERNEL_LOG);
	}
	return !wakers[STOP_SIGNAL].revents;
}

static void open_wakers(struct pollfd *wakers)
{
	sigset_t stops;

	sigemptyset(&stops);
	sigaddset(&stops, SIGTERM);
	sigaddset(&stops, SIGINT);
	sigprocmask(SIG_BLOCK, &stops, NULL);
	wakers[STOP_SIGNAL].fd = signalfd(-1, &stops, SFD_CLOEXEC);
	wakers[UEVENTS].fd = kmapx_uevents_open();
	if (wakers[STOP_SIGNAL].fd < 0 || wakers[UEVENTS].fd < 0)
		cli_die("cannot listen for loads and unloads: %s", strerror(errno));
	wakers[KERNEL_LOG].fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (wakers[KERNEL_LOG].fd >= 0)
		lseek(wakers[KERNEL_LOG].fd, 0, SEEK_END);
	for (int i = 0; i < NR_WAKERS; i++)
		wakers[i].events = POLLIN;
}

/* How long to rest after a write that began at @start_ms. A break twice as long ends the burst. */
static int rest_after(int64_t start_ms)
{
	static int64_t burst_start_ms, last_end_ms;

	if (!last_end_ms || start_ms - last_end_ms > 2L * REST_MS)
		burst_start_ms = start_ms;
	last_end_ms = now_ms();
	return last_end_ms - burst_start_ms > BURST_MS ? REST_MS : 0;
}

/* Returns whether the last write, which is made even after a stop signal, succeeded. */
static bool keep(struct pollfd *wakers)
{
	struct version written = { 0 };
	int retry_ms = -1;

	for (bool goes_on = true;;) {
		struct version now = read_version();
		int64_t start_ms = now_ms();
		bool is_due = now.generation &&
			      (!goes_on || memcmp(&now, &written, sizeof(now)) != 0);

		if (!is_due) {
			retry_ms = -1;
		} else if (write_in_child()) {
			written = now;
			/* A failed init's end is not announced, so look once more. */
			retry_ms = 0;
		} else {
			retry_ms = retry_ms < RETRY_MIN_MS     ? RETRY_MIN_MS :
				   retry_ms < RETRY_MAX_MS / 2 ? 2 * retry_ms :
								 RETRY_MAX_MS;
		}
		if (!goes_on)
			return retry_ms <= 0;
		if (is_due)
			await_news(wakers, STOP_SIGNAL + 1, rest_after(start_ms));
		goes_on = await_news(wakers, NR_WAKERS, retry_ms);
		if (!is_due && now.generation && now_ms() > WAKING_MS)
			quiet_ns = (uint64_t)(now_ms() - WAKING_MS) * MS_NS;
	}
}

static void parse_bound(const char *option, const char *text, uint64_t *bound)
{
	if (text && (!kmapx_parse_decimal(text, bound) || !*bound || *bound > UINT32_MAX))
		cli_die_usage("%s needs a number above 0, not '%s'", option, text);
}

/* The lock lasts as long as the process. */
static void claim_folder(void)
{
	int fd;

	if (mkdir(folder, 0700) && errno != EEXIST)
		cli_die("cannot create %s: %s", folder, strerror(errno));
	fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		cli_die("cannot open %s: %s", folder, strerror(errno));
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		cli_die("another 'kmapx keep' is writing to %s", folder);
}

static int run(int argc, char **argv)
{
	struct pollfd wakers[NR_WAKERS] = { 0 };
	struct kmapx_kernel kernel;
	struct kmapx_error error;
	int err;

	if (argc > 1 || (argc && !*argv[0]))
		cli_die_usage("one folder is needed, or none");
	if (cli_source.from)
		cli_die_usage("only the running kernel can be kept");
	parse_bound("--boots", boots_text, &boots_max);
	parse_bound("--max-size", size_text, &mib_max);
	folder = argc ? argv[0] : folder;
	open_wakers(wakers);
	err = kmapx_module_title_read(&kernel, &error);
	if (err && error.cause != KMAPX_CAUSE_NO_MODULE)
		cli_fail(&error);
	if (err)
		cli_warn("%s: nothing is kept until it is", error.message);
	claim_folder();
	return keep(wakers) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct cli_option options[] = {
	{ "boots", 0, "N", "keep the files of this many boots, not of 10", NULL, &boots_text },
	{ "max-size", 0, "MIB", "remove the oldest above this total, not above 100", NULL,
	  &size_text },
	{ 0 },
};

const struct cli_command command_keep = {
	.name = "keep",
	.operands = "[FOLDER]",
	.purpose = "Keep this boot's full file current, for after a crash.",
	.options = options,
	.run = run,
};
