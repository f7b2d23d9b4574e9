// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx keep" decides when this boot's full file is out of date, and when to write it again. */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "keep.h"
#include "kernel/files.h"
#include "kernel/watch.h"
#include "model/builder.h"

#define DEFAULT_BOOTS 10
#define DEFAULT_SIZE_MIB 100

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

/* Identifies one state of the running kernel's modules. */
struct modules_version {
	uint64_t instance, generation;
};

struct keeper {
	struct keep_job job;
	struct wakeups wakeups;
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

static bool is_same_version(const struct modules_version *a, const struct modules_version *b)
{
	return a->instance == b->instance && a->generation == b->generation;
}

/* Whether the folder that is locked is still the one that its path leads to. */
static bool holds_folder(const struct keeper *keeper)
{
	struct stat held, named;

	if (keeper->folder_fd < 0)
		return false;
	if (fstat(keeper->folder_fd, &held) || stat(keeper->job.folder, &named))
		return false;
	return held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

/* Makes and locks the folder, again if it has been removed or mounted over. */
static int lock_folder(struct keeper *keeper, struct kmapx_error *error)
{
	const char *folder = keeper->job.folder;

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
	wakeups_watch_folder(&keeper->wakeups, folder);
	return 0;
}

static bool file_exists(const struct keeper *keeper)
{
	KMAPX_CLEANUP(kmapx_kept_deinit) struct kmapx_kept kept = { 0 };
	struct kmapx_error ignored;

	if (kmapx_kept_init(&kept, keeper->job.folder, &ignored))
		return false;
	return kmapx_kept_find(&kept, &keeper->job.boot) != NULL;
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
	keeper->changed_ms = keep_now_ms();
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
	struct kmapx_observations *observed = &keeper->job.observed;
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

static void back_off(struct keeper *keeper)
{
	int64_t doubled_ms = kmapx_max(2 * keeper->backoff_ms, BACKOFF_MIN_MS);

	keeper->backoff_ms = kmapx_min(doubled_ms, BACKOFF_MAX_MS);
	keeper->retry_at_ms = keep_now_ms() + keeper->backoff_ms;
}

static bool write_now(struct keeper *keeper)
{
	uint64_t size;
	bool is_written = keep_write(&keeper->job, &size);

	if (size)
		kmapx_ratelimit_charge(&keeper->ratelimit, keep_now_ms(), size);
	if (!is_written) {
		back_off(keeper);
		cli_warn("this boot's file in %s is missing or out of date", keeper->job.folder);
		return false;
	}
	keeper->written = keeper->seen;
	keeper->has_new_build = false;
	keeper->job.observed.nr_steps = 0;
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
		return is_waiting_for_module(keeper) ? KEEP_FOREVER : BLOCKED_POLL_MS;
	has_file = file_exists(keeper);
	has_changes = keeper->job.observed.nr_steps ||
		      !is_same_version(&keeper->seen, &keeper->written);
	if (has_file && !has_changes) {
		keeper->is_current = true;
		keeper->delayed_since_ms = 0;
		keeper->has_reported_delay = false;
		return KEEP_FOREVER;
	}

	now_ms = keep_now_ms();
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

/* If the file was current when the keeper fell asleep, no module changed until just now. */
static void note_quiet_time(struct keeper *keeper)
{
	int64_t quiet_ms = keep_now_ms() - WAKEUP_LATENCY_MS;

	if (keeper->is_current && quiet_ms > 0)
		keeper->job.observed.quiet_ns = (uint64_t)quiet_ms * NS_PER_MS;
}

static void keep_until_stopped(struct keeper *keeper)
{
	do {
		int timeout_ms = update_file(keeper);
		bool is_stopped = !wakeups_wait(&keeper->wakeups, timeout_ms);

		note_quiet_time(keeper);
		if (is_stopped)
			return;
	} while (wakeups_sleep(&keeper->wakeups, CHECK_INTERVAL_MS));
}

/* Writes the file that shows this boot not to have crashed. Returns false on failure. */
static bool write_last_file(struct keeper *keeper)
{
	keeper->job.is_last = true;
	if (!check_state(keeper))
		return is_waiting_for_module(keeper);
	return write_now(keeper);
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
		cli_die("this is kdump's capture kernel, which needs its memory and is no boot to keep");
	if (!kmapx_boot_id_is_known(&keeper->job.boot))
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
		cli_die_usage("one folder is needed, or none");
	if (cli_source.from)
		cli_die_usage("only the running kernel can be kept");
	keeper.job.boots_max = parse_bound("--boots", boots_text, DEFAULT_BOOTS);
	keeper.job.size_max = parse_bound("--max-size", size_text, DEFAULT_SIZE_MIB) << 20;
	keeper.job.folder = argc ? argv[0] : KMAPX_KEPT_FOLDER;
	keeper.job.boot = kmapx_boot_id_running();

	wakeups_open(&keeper.wakeups);
	check_start(&keeper);
	keep_until_stopped(&keeper);
	is_kept = write_last_file(&keeper);
	free(keeper.builds.at);
	return is_kept ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct cli_option options[] = {
	CLI_VALUE("boots", 0, "N", &boots_text, "keep the files of this many boots, not of 10"),
	CLI_VALUE("max-size", 0, "MIB", &size_text,
		  "remove old files above this total, not above 100"),
	{ 0 },
};

const struct cli_command command_keep = {
	.name = "keep",
	.operands = "[FOLDER]",
	.purpose = "Keep this boot's full file current, for after a crash.",
	.options = options,
	.run = run,
};
