// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx keep" sleeps until this boot's full file may be out of date, and writes it again. */
#include <poll.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>

#include "commands.h"
#include "crash/full_file.h"
#include "kernel/files.h"
#include "kernel/watch.h"
#include "model/builder.h"
#include "output.h"
#include "source.h"

/* Only the holder of the folder's lock uses this name, so what it finds there is its own. */
#define TEMPORARY_NAME ".kmapx-keep-unfinished"

#define DEFAULT_BOOTS 10
#define DEFAULT_SIZE_MIB 100

#define NS_PER_MS 1000000
/* A timeout that never ends. */
#define FOREVER (-1)
/* The least time between two checks of the kernel. */
#define CHECK_INTERVAL_MS 100
/* News is taken to be no older than this when it wakes the keeper. */
#define WAKEUP_LATENCY_MS 1000
/* Modules that have not changed for this long have settled. */
#define SETTLE_MS 1000
/* Nothing announces that kptr_restrict has fallen or that debugfs is back, so the keeper polls. */
#define BLOCKED_POLL_MS 2000
/* After each failed write, the wait doubles from the minimum up to the maximum. */
#define BACKOFF_MIN_MS 1000
#define BACKOFF_MAX_MS 60000
/* A write that is put off for longer than this is reported. */
#define DELAY_WARNING_MS 10000

static const char *boots_text, *size_text;

/* The module's "events" file would be sooner than these, but it blocks kmapx's unloading. */
enum wakeup_source {
	WAKEUP_STOP_SIGNAL,
	WAKEUP_UEVENTS,
	/* A module that fails or crashes in its init sends no uevent, but the kernel complains. */
	WAKEUP_KERNEL_LOG,
	/* The time of day has been set. */
	WAKEUP_CLOCK,
	/* The folder, or a file in it, has gone. */
	WAKEUP_FOLDER,
	NR_WAKEUP_SOURCES,
};

/* Identifies one state of the running kernel's modules. */
struct modules_version {
	uint64_t instance, generation;
};

struct keeper {
	const char *folder;
	struct kmapx_boot_id boot;
	/* The folder's bounds: how many files, and how many bytes. */
	uint64_t boots_max, size_max;
	/* What has happened since the last write, beside the module's events. */
	struct kmapx_observations observed;
	/* The keeper has been told to stop, so this boot has not crashed. */
	bool is_last;
	struct pollfd wakeups[NR_WAKEUP_SOURCES];
	/* The folder, open for its lock; or -1. */
	int folder_fd;

	/* The modules at the last check, and when they were last seen to change. */
	struct modules_version seen;
	int64_t changed_ms;
	/* How far the time of day was ahead of CLOCK_MONOTONIC at the last check. */
	uint64_t ahead_ns;
	/* A hash of the name and build-id of each module that has been seen. */
	KMAPX_ARRAY(uint64_t) builds;

	/* The modules that the file has. */
	struct modules_version written;
	/* One of @builds is not in the file yet. */
	bool has_new_build;
	/* The file was up to date at the last check. */
	bool is_current;

	struct kmapx_ratelimit ratelimit;
	/* When a write was first put off since the file was last current, or 0. */
	int64_t delayed_since_ms;
	bool has_reported_delay;
	/* If the last write failed, how long to wait and until when. Otherwise 0. */
	int64_t backoff_ms, retry_at_ms;
	/* Why nothing could be kept at the last check, so that each reason is reported once. */
	struct kmapx_error blocked;
};

static int64_t monotonic_ms(void)
{
	return kmapx_clock_ns(CLOCK_MONOTONIC) / NS_PER_MS;
}

/* With these flags even a stopped timer wakes when the clock is set. */
static int open_clock(void)
{
	int fd = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);

	timerfd_settime(fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &(struct itimerspec){ 0 },
			NULL);
	return fd;
}

static int require_fd(int fd, const char *what)
{
	if (fd < 0)
		cli_die("cannot listen for %s: %s", what, strerror(errno));
	return fd;
}

/* Blocks the stop signals, SIGTERM and SIGINT, and opens the sources. */
static void open_wakeups(struct pollfd *fds)
{
	sigset_t stops;

	sigemptyset(&stops);
	sigaddset(&stops, SIGTERM);
	sigaddset(&stops, SIGINT);
	sigprocmask(SIG_BLOCK, &stops, NULL);
	fds[WAKEUP_STOP_SIGNAL].fd = require_fd(signalfd(-1, &stops, SFD_CLOEXEC), "signals");
	fds[WAKEUP_UEVENTS].fd = require_fd(kmapx_uevents_open(), "loads and unloads");
	fds[WAKEUP_CLOCK].fd = require_fd(open_clock(), "steps of the clock");
	/* If these fail to open, a lost file or a failed init is seen at the next uevent. */
	fds[WAKEUP_FOLDER].fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	fds[WAKEUP_KERNEL_LOG].fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fds[WAKEUP_KERNEL_LOG].fd >= 0)
		lseek(fds[WAKEUP_KERNEL_LOG].fd, 0, SEEK_END);
	for (int i = 0; i < NR_WAKEUP_SOURCES; i++)
		fds[i].events = POLLIN;
}

/* Reads all that has come from @fd. Returns whether any of it may have outdated the file. */
static bool drain(int fd, bool is_kernel_log)
{
	char record[8192]; /* Holds any record of the kernel's log, and any uevent. */
	bool has_news = false;

	for (;;) {
		ssize_t got = read(fd, record, sizeof(record) - 1);

		/* Uevents or log records were lost, or the clock was set. */
		if (got < 0 && (errno == ENOBUFS || errno == EPIPE || errno == ECANCELED)) {
			has_news = true;
			continue;
		}
		if (got <= 0)
			return has_news;
		record[got] = '\0';
		/* A record of the kernel's log starts with its priority. */
		if (!is_kernel_log || strtol(record, NULL, 10) <= LOG_WARNING)
			has_news = true;
	}
}

/* Sleeps until one of the first @count sources has news. Returns false on a stop signal. */
static bool wait_on(struct pollfd *fds, size_t count, int timeout_ms)
{
	int64_t deadline_ms = monotonic_ms() + timeout_ms;

	while (poll(fds, count, timeout_ms) != 0) {
		bool has_news = false;

		if (fds[WAKEUP_STOP_SIGNAL].revents)
			return false;
		if (timeout_ms > 0)
			timeout_ms = (int)kmapx_max(deadline_ms - monotonic_ms(), 0);
		for (size_t i = WAKEUP_STOP_SIGNAL + 1; i < count; i++)
			if (fds[i].revents && drain(fds[i].fd, i == WAKEUP_KERNEL_LOG))
				has_news = true;
		if (has_news)
			break;
	}
	return true;
}

static bool is_same_version(const struct modules_version *a, const struct modules_version *b)
{
	return a->instance == b->instance && a->generation == b->generation;
}

/* Whether the folder that is locked is still the one that its path leads to. */
static bool holds_folder(const struct keeper *keeper)
{
	struct stat held, named;

	if (keeper->folder_fd < 0 || fstat(keeper->folder_fd, &held) ||
	    stat(keeper->folder, &named))
		return false;
	return held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

/* Makes and locks the folder, again if it has been removed or mounted over. */
static int lock_folder(struct keeper *keeper, struct kmapx_error *error)
{
	const char *folder = keeper->folder;

	if (holds_folder(keeper))
		return 0;
	if (keeper->folder_fd >= 0)
		close(keeper->folder_fd);
	keeper->folder_fd = -1;
	if (mkdir(folder, 0700) && errno != EEXIST)
		return kmapx_fail_errno(error, "cannot create %s", folder);
	keeper->folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (keeper->folder_fd < 0)
		return kmapx_fail_errno(error, "cannot open %s", folder);
	if (flock(keeper->folder_fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		cli_die("another 'kmapx keep' is writing to %s", folder);
	inotify_add_watch(keeper->wakeups[WAKEUP_FOLDER].fd, folder,
			  IN_DELETE | IN_MOVED_FROM | IN_DELETE_SELF | IN_MOVE_SELF);
	return 0;
}

static bool file_exists(const struct keeper *keeper)
{
	KMAPX_CLEANUP(kmapx_kept_deinit) struct kmapx_kept kept = { 0 };
	struct kmapx_error ignored;

	if (kmapx_kept_init(&kept, keeper->folder, &ignored))
		return false;
	return kmapx_kept_find(&kept, &keeper->boot) != NULL;
}

static void note_build(struct keeper *keeper, const struct kmapx_owner *module)
{
	uint64_t build = kmapx_hash(0, module->name, strlen(module->name));

	build = kmapx_hash(build, module->build_id.bytes, module->build_id.size);
	for (size_t i = 0; i < keeper->builds.count; i++)
		if (keeper->builds.at[i] == build)
			return;
	xarray_push(&keeper->builds, build);
	keeper->has_new_build = true;
}

static void note_modules(struct keeper *keeper, const struct kmapx_snapshot *draft)
{
	const struct modules_version version = {
		.instance = draft->kernel.instance,
		.generation = draft->kernel.generation,
	};

	if (is_same_version(&version, &keeper->seen))
		return;
	keeper->seen = version;
	keeper->changed_ms = monotonic_ms();
	for (size_t i = 0; i < draft->modules.count; i++)
		note_build(keeper, draft->modules.at[i]);
}

static int observe_modules(struct keeper *keeper, struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = xcheck_pointer(kmapx_draft_create());
	int err = kmapx_module_read_modules(draft, error);

	if (!err)
		note_modules(keeper, draft);
	kmapx_snapshot_unref(draft);
	return err;
}

static void observe_clock(struct keeper *keeper)
{
	struct kmapx_observations *observed = &keeper->observed;
	struct kmapx_wall_step step = { .from_ns = (uint64_t)kmapx_clock_ns(CLOCK_MONOTONIC) };

	step.ahead_ns = (uint64_t)kmapx_clock_ns(CLOCK_REALTIME) - step.from_ns;
	if (!kmapx_wall_has_stepped(keeper->ahead_ns, step.ahead_ns))
		return;
	/* The first check has nothing to compare with. */
	if (keeper->ahead_ns && observed->nr_steps < ARRAY_SIZE(observed->steps))
		observed->steps[observed->nr_steps++] = step;
	keeper->ahead_ns = step.ahead_ns;
}

/* Checks the modules, the clock and the folder. Returns whether a file could be written now. */
static bool check_state(struct keeper *keeper)
{
	struct kmapx_error error;
	bool has_modules = observe_modules(keeper, &error) == 0;

	observe_clock(keeper);
	if (has_modules && lock_folder(keeper, &error) == 0) {
		keeper->blocked = (struct kmapx_error){ 0 };
		return true;
	}
	kmapx_error_prefix(&error, "nothing is being kept");
	if (strcmp(error.message, keeper->blocked.message) != 0)
		cli_report(&error);
	keeper->blocked = error;
	return false;
}

/* That the kmapx module is not loaded is no failure, and a uevent tells when it comes. */
static bool is_waiting_for_module(const struct keeper *keeper)
{
	return keeper->blocked.cause == KMAPX_CAUSE_NO_MODULE;
}

/* Returns the running kernel with this whole boot's history, and opens its @debug info. */
static struct kmapx_snapshot *load_with_history(const struct keeper *keeper,
						struct kmapx_debuginfo *debug)
{
	const struct kmapx_request request = source_request((struct kmapx_request){
		.needs = KMAPX_ALL_TABLES, .options.flags = KMAPX_WITH_HISTORY });
	struct kmapx_snapshot *snap;
	struct kmapx_error error;
	int err;

	if (kmapx_debuginfo_open(debug, &request, &KMAPX_FULL_FILE_PARTS, &error))
		cli_fail(&error);
	snap = kmapx_snapshot_ref(debug->snap);
	/* kmapx may have gone just now. The file is better as it is than with guesses. */
	cli_report_missing(snap->no_module_tables, "tables", true);
	cli_report_missing(snap->no_history, "history", true);
	/* Only a damaged file is given up. Any other may yet be read, and has history to lose. */
	err = boot_continue_history(&snap, keeper->folder, &keeper->observed);
	if (err && err != -EINVAL)
		exit(EXIT_FAILURE);
	return snap;
}

/* Makes the file in memory, and returns its bytes to munmap(). */
static void *build_file(const struct keeper *keeper, size_t *size)
{
	struct kmapx_debuginfo debug;
	struct kmapx_snapshot *snap = load_with_history(keeper, &debug);
	int fd = memfd_create("kmapx", MFD_CLOEXEC);
	struct kmapx_error error;
	void *bytes;

	if (fd < 0)
		cli_die("cannot make a file in memory: %s", strerror(errno));
	if (kmapx_full_file_write(snap, &debug, !keeper->is_last, fd, &error))
		cli_fail(&error);
	kmapx_snapshot_unref(snap);
	kmapx_debuginfo_close(&debug);
	*size = (size_t)lseek(fd, 0, SEEK_END);
	bytes = mmap(NULL, *size, PROT_READ, MAP_SHARED, fd, 0);
	if (bytes == MAP_FAILED)
		die_out_of_memory();
	close(fd);
	return bytes;
}

/* Runs in the child, and exits on failure. Sets *@sent to the bytes that went to the disk. */
static void write_file(const struct keeper *keeper, uint64_t *sent)
{
	size_t size;
	void *bytes = build_file(keeper, &size);
	struct kmapx_kept_file *file;
	struct kmapx_error error;
	struct kmapx_kept kept;
	struct output output;
	int err;

	if (kmapx_kept_init(&kept, keeper->folder, &error))
		cli_fail(&error);
	file = kmapx_kept_add(&kept, keeper->folder, &keeper->boot);
	if (file->number > KMAPX_KEPT_NUMBER_MAX)
		cli_die("%s has no number left for this boot: rename its last file",
			keeper->folder);
	file->size = size;
	/*
	 * Old files go first, since a full disk may have no room until then. One that can't be
	 * removed is no reason to do without the new file.
	 */
	if (kmapx_kept_prune(&kept, &keeper->boot, keeper->boots_max, keeper->size_max, &error))
		cli_report(&error);

	output_choose(file->path);
	output_open_durable(&output, TEMPORARY_NAME);
	err = kmapx_write_all(output.fd, bytes, size, &error);
	/* A partial file doesn't count, because it is removed before it is synced. */
	if (!err)
		*sent = size;
	output_finish(&output, err, &error);
	kmapx_kept_deinit(&kept);
	munmap(bytes, size);
}

/* A child writes the file, so that in between the keeper is only a small process that sleeps. */
static bool write_in_child(const struct keeper *keeper, uint64_t *sent)
{
	pid_t child = fork();
	int status;

	/* The child keeps the stop signals blocked, and so finishes. */
	if (!child) {
		write_file(keeper, sent);
		exit(EXIT_SUCCESS);
	}
	if (child < 0 || waitpid(child, &status, 0) != child) {
		cli_warn("cannot run a process to write the file: %s", strerror(errno));
		return false;
	}
	if (WIFSIGNALED(status))
		cli_warn("the process that writes the file has died: %s",
			 strsignal(WTERMSIG(status)));
	return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS;
}

static bool write_now(struct keeper *keeper)
{
	/* The child leaves here how much it has sent to the disk, even if it fails afterwards. */
	uint64_t *sent = mmap(NULL, sizeof(*sent), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	bool is_written;

	if (sent == MAP_FAILED)
		die_out_of_memory();
	is_written = write_in_child(keeper, sent);
	if (*sent)
		kmapx_ratelimit_charge(&keeper->ratelimit, monotonic_ms(), *sent);
	munmap(sent, sizeof(*sent));
	if (!is_written) {
		int64_t doubled_ms = kmapx_max(2 * keeper->backoff_ms, BACKOFF_MIN_MS);

		keeper->backoff_ms = kmapx_min(doubled_ms, BACKOFF_MAX_MS);
		keeper->retry_at_ms = monotonic_ms() + keeper->backoff_ms;
		cli_warn("this boot's file in %s is missing or out of date", keeper->folder);
		return false;
	}
	keeper->written = keeper->seen;
	keeper->has_new_build = false;
	keeper->observed.nr_steps = 0;
	keeper->backoff_ms = 0;
	keeper->retry_at_ms = 0;
	return true;
}

/* Returns the earliest time for a write, if nothing more changes until then. */
static int64_t next_write_ms(const struct keeper *keeper, bool has_file)
{
	const struct kmapx_ratelimit *limit = &keeper->ratelimit;
	int64_t settled_ms = keeper->changed_ms + SETTLE_MS;

	if (keeper->has_new_build || !has_file)
		return kmapx_ratelimit_next(limit, KMAPX_URGENT);
	settled_ms = kmapx_max(settled_ms, kmapx_ratelimit_next(limit, KMAPX_SETTLED));
	return kmapx_min(settled_ms, kmapx_ratelimit_next(limit, KMAPX_CHURNING));
}

/* Notes that a write is put off until @write_ms, and warns once if the file lags far behind. */
static void note_delay(struct keeper *keeper, int64_t now_ms, int64_t write_ms)
{
	bool will_be_late, is_late;

	if (!keeper->delayed_since_ms)
		keeper->delayed_since_ms = now_ms;
	will_be_late = write_ms - now_ms > DELAY_WARNING_MS;
	/* Under churn the next write seems near at each check, and is put off at the next. */
	is_late = now_ms - keeper->delayed_since_ms > DELAY_WARNING_MS;
	if (keeper->has_reported_delay || (!will_be_late && !is_late))
		return;
	keeper->has_reported_delay = true;
	cli_warn("modules come and go so often that the file lags by minutes, to spare the disk");
}

/* Writes the file if that is due. Returns how long to sleep for if there is no news. */
static int update_file(struct keeper *keeper)
{
	int64_t write_ms, now_ms;
	bool has_file, has_changes;

	keeper->is_current = false;
	if (!check_state(keeper))
		return is_waiting_for_module(keeper) ? FOREVER : BLOCKED_POLL_MS;
	has_file = file_exists(keeper);
	has_changes = keeper->observed.nr_steps ||
		      !is_same_version(&keeper->seen, &keeper->written);
	if (has_file && !has_changes) {
		keeper->is_current = true;
		keeper->delayed_since_ms = 0;
		keeper->has_reported_delay = false;
		return FOREVER;
	}

	now_ms = monotonic_ms();
	if (now_ms < keeper->retry_at_ms)
		return (int)(keeper->retry_at_ms - now_ms);
	write_ms = next_write_ms(keeper, has_file);
	if (now_ms < write_ms) {
		note_delay(keeper, now_ms, write_ms);
		return (int)(write_ms - now_ms);
	}
	write_now(keeper);
	/* A failed init's end is not announced, so check once more. */
	return 0;
}

static void keep_until_stopped(struct keeper *keeper)
{
	do {
		int timeout_ms = update_file(keeper);
		bool is_stopped = !wait_on(keeper->wakeups, NR_WAKEUP_SOURCES, timeout_ms);
		int64_t quiet_ms = monotonic_ms() - WAKEUP_LATENCY_MS;

		/* If the file was current before that sleep, no module changed until just now. */
		if (keeper->is_current && quiet_ms > 0)
			keeper->observed.quiet_ns = (uint64_t)quiet_ms * NS_PER_MS;
		if (is_stopped)
			return;
		/* Only a stop signal cuts the pause between two checks short. */
	} while (wait_on(keeper->wakeups, WAKEUP_STOP_SIGNAL + 1, CHECK_INTERVAL_MS));
}

static uint64_t parse_bound(const char *option, const char *text, uint64_t default_bound)
{
	uint64_t bound;

	if (!text)
		return default_bound;
	if (!kmapx_parse_decimal(text, &bound) || !bound || bound > UINT32_MAX)
		cli_die_usage("%s needs a number above 0, not '%s'", option, text);
	return bound;
}

/* Exits for what is wrong from the start, unless it is only that the module has yet to come. */
static void check_start(struct keeper *keeper)
{
	struct kmapx_error error;

	if (access("/proc/vmcore", F_OK) == 0)
		cli_die("nothing is kept in kdump's capture kernel, which needs its memory for the dump");
	if (!kmapx_boot_id_is_known(&keeper->boot))
		cli_die("/proc/sys/kernel/random/boot_id doesn't say which boot this is");
	if (kmapx_module_check(&error) && error.cause != KMAPX_CAUSE_NO_MODULE)
		cli_fail(&error);
	if (lock_folder(keeper, &error))
		cli_fail(&error);
}

static int run(int argc, char **argv)
{
	struct keeper keeper = { .folder_fd = -1 };
	bool is_kept;

	if (argc > 1 || (argc && !*argv[0]))
		cli_die_usage("at most one folder can be given");
	if (cli_source.from)
		cli_die_usage("only the running kernel can be kept: leave out --from and --boot");
	keeper.boots_max = parse_bound("--boots", boots_text, DEFAULT_BOOTS);
	keeper.size_max = parse_bound("--max-size", size_text, DEFAULT_SIZE_MIB) << 20;
	keeper.folder = argc ? argv[0] : KMAPX_KEPT_FOLDER;
	keeper.boot = kmapx_boot_id_running();

	open_wakeups(keeper.wakeups);
	check_start(&keeper);
	keep_until_stopped(&keeper);
	keeper.is_last = true;
	if (check_state(&keeper))
		is_kept = write_now(&keeper);
	else
		is_kept = is_waiting_for_module(&keeper);
	free(keeper.builds.at);
	return is_kept ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct cli_option options[] = {
	CLI_VALUE("boots", 0, "N", &boots_text, "keep the files of this many boots (default 10)"),
	CLI_VALUE("max-size", 0, "MIB", &size_text,
		  "remove old files above this total (default 100)"),
	{ 0 },
};

const struct cli_command command_keep = {
	.name = "keep",
	.operands = "[FOLDER]",
	.purpose = "Keep this boot's full file current, for after a crash.",
	.options = options,
	.run = run,
};
