// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx keep" decides when this boot's full file is out of date, and when to write it again. */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "crash/pace.h"
#include "keep.h"
#include "kernel/files.h"
#include "kernel/watch.h"
#include "model/builder.h"

#define FOREVER (-1)
/* The least time between two looks at the kernel. */
#define REST_MS 100
/* News is taken to be no older than this when it wakes the keeper. */
#define WAKING_MS 1000
/* Modules that have not changed for this long have settled. */
#define SETTLING_MS 1000
/* Nothing announces that kptr_restrict has fallen or that debugfs is back, so it looks again. */
#define BLOCKED_MS 2000
/* After a failed write, the wait doubles from the first of these up to the second. */
#define RETRY_MIN_MS 1000
#define RETRY_MAX_MS 60000
/* A longer delay of a write is reported. */
#define DELAY_REPORTED_MS 10000

static const char *boots_text, *size_text;

/* Which state of the modules the running kernel has. */
struct version {
	uint64_t instance, generation;
};

struct keeper {
	struct keep_job job;
	struct wakers wakers;
	/* The folder, open for its lock; or -1. */
	int folder_fd;

	/* What the last look found, when that last changed, and what the file has. */
	struct version seen, written;
	int64_t changed_ms;
	/* How far the time of day was ahead of CLOCK_MONOTONIC at that look. */
	uint64_t ahead_ns;
	/* A hash of the name and build-id of each module that has been seen. */
	KMAPX_ARRAY(uint64_t) builds;
	/* The file lacks one of those. */
	bool lacks_build;
	bool is_current;

	struct kmapx_pace pace;
	/* When a write was first put off since the file was last current, or 0. */
	int64_t outdated_ms;
	/* How long to wait after the last write, which failed, and until when. Both 0 if it didn't.
	 */
	int64_t retry_ms, retry_at_ms;
	/* What has been reported already. */
	struct kmapx_error obstacle;
	bool has_reported_delay;
};

static bool holds_folder(const struct keeper *k)
{
	struct stat held, named;

	return k->folder_fd >= 0 && fstat(k->folder_fd, &held) == 0 &&
	       stat(k->job.folder, &named) == 0 && held.st_dev == named.st_dev &&
	       held.st_ino == named.st_ino;
}

/* Makes and locks the folder, again if it has been removed or mounted over. */
static int claim_folder(struct keeper *k, struct kmapx_error *error)
{
	const char *folder = k->job.folder;

	if (holds_folder(k))
		return 0;
	if (k->folder_fd >= 0)
		close(k->folder_fd);
	k->folder_fd = -1;
	if (mkdir(folder, 0700) && errno != EEXIST)
		return kmapx_fail_errno(error, "cannot create %s", folder);
	k->folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (k->folder_fd < 0)
		return kmapx_fail_errno(error, "cannot open %s", folder);
	if (flock(k->folder_fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		cli_die("another 'kmapx keep' is writing to %s", folder);
	wakers_watch_folder(&k->wakers, folder);
	return 0;
}

static bool file_exists(const struct keeper *k)
{
	struct kmapx_error ignored;
	struct kmapx_kept kept;
	bool exists;

	kmapx_kept_init(&kept, k->job.folder, &ignored);
	exists = kmapx_kept_find(&kept, &k->job.boot);
	kmapx_kept_deinit(&kept);
	return exists;
}

static void note_build(struct keeper *k, const struct kmapx_owner *module)
{
	uint64_t build = kmapx_hash(0, module->name, strlen(module->name));

	build = kmapx_hash(build, module->build_id.bytes, module->build_id.size);
	for (size_t i = 0; i < k->builds.count; i++)
		if (k->builds.at[i] == build)
			return;
	if (kmapx_array_push(&k->builds, build))
		cli_die("out of memory");
	k->lacks_build = true;
}

static int look_at_modules(struct keeper *k, struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = cli_need(kmapx_draft_create());
	int err = kmapx_module_read_modules(draft, error);
	const struct version now = { draft->kernel.instance, draft->kernel.generation };

	if (!err && memcmp(&now, &k->seen, sizeof(now)) != 0) {
		k->seen = now;
		k->changed_ms = keep_now_ms();
		for (size_t i = 0; i < draft->modules.count; i++)
			note_build(k, draft->modules.at[i]);
	}
	kmapx_snapshot_unref(draft);
	return err;
}

static void look_at_clock(struct keeper *k)
{
	struct kmapx_wall_step step = { .from_ns = (uint64_t)kmapx_clock_ns(CLOCK_MONOTONIC) };
	struct kmapx_interlude *interlude = &k->job.interlude;

	step.ahead_ns = (uint64_t)kmapx_clock_ns(CLOCK_REALTIME) - step.from_ns;
	if (!kmapx_wall_has_stepped(k->ahead_ns, step.ahead_ns))
		return;
	/* The first look has nothing to compare with. */
	if (k->ahead_ns && interlude->nr_steps < ARRAY_SIZE(interlude->steps))
		interlude->steps[interlude->nr_steps++] = step;
	k->ahead_ns = step.ahead_ns;
}

/* Returns an error if no file can be written for now, and reports each new cause. */
static int look(struct keeper *k)
{
	struct kmapx_error error;
	int err = look_at_modules(k, &error);

	look_at_clock(k);
	if (!err)
		err = claim_folder(k, &error);
	if (!err) {
		k->obstacle = (struct kmapx_error){ 0 };
		return 0;
	}
	kmapx_error_prefix(&error, "nothing is being kept");
	if (strcmp(error.message, k->obstacle.message) != 0)
		cli_report(&error);
	k->obstacle = error;
	return err;
}

static bool write_now(struct keeper *k)
{
	uint64_t size;
	bool is_written = keep_write(&k->job, &size);

	if (size)
		kmapx_pace_charge(&k->pace, keep_now_ms(), size);
	if (!is_written) {
		k->retry_ms = k->retry_ms ? 2 * k->retry_ms : RETRY_MIN_MS;
		if (k->retry_ms > RETRY_MAX_MS)
			k->retry_ms = RETRY_MAX_MS;
		k->retry_at_ms = keep_now_ms() + k->retry_ms;
		cli_warn("this boot's file in %s is missing or out of date", k->job.folder);
		return false;
	}
	k->written = k->seen;
	k->lacks_build = false;
	k->job.interlude.nr_steps = 0;
	k->retry_ms = k->retry_at_ms = 0;
	return true;
}

/* The earliest time for a write, if nothing more changes until then. */
static int64_t next_write_ms(const struct keeper *k, bool has_file)
{
	int64_t churning_ms = kmapx_pace_next(&k->pace, KMAPX_CHURNING);
	int64_t settled_ms = kmapx_pace_next(&k->pace, KMAPX_SETTLED);

	if (k->lacks_build || !has_file)
		return kmapx_pace_next(&k->pace, KMAPX_URGENT);
	if (settled_ms < k->changed_ms + SETTLING_MS)
		settled_ms = k->changed_ms + SETTLING_MS;
	return settled_ms < churning_ms ? settled_ms : churning_ms;
}

static void report_delay(struct keeper *k, int64_t write_ms)
{
	int64_t now_ms = keep_now_ms();
	/* Under churn the next write seems near at each look, and is put off at the next. */
	bool is_late = write_ms - now_ms > DELAY_REPORTED_MS ||
		       now_ms - k->outdated_ms > DELAY_REPORTED_MS;

	if (!is_late || k->has_reported_delay)
		return;
	k->has_reported_delay = true;
	cli_warn("modules come and go so often that the file lags by minutes, to spare the disk");
}

/* Writes the file if that is due. Returns how long to sleep for if there is no news. */
static int tend(struct keeper *k)
{
	int64_t write_ms, now_ms;
	bool has_file;

	k->is_current = false;
	if (look(k))
		return k->obstacle.cause == KMAPX_CAUSE_NO_MODULE ? FOREVER : BLOCKED_MS;
	has_file = file_exists(k);
	k->is_current = has_file && !k->job.interlude.nr_steps &&
			memcmp(&k->seen, &k->written, sizeof(k->seen)) == 0;
	if (k->is_current) {
		k->outdated_ms = 0;
		k->has_reported_delay = false;
		return FOREVER;
	}
	now_ms = keep_now_ms();
	if (now_ms < k->retry_at_ms)
		return (int)(k->retry_at_ms - now_ms);
	write_ms = next_write_ms(k, has_file);
	if (now_ms < write_ms) {
		if (!k->outdated_ms)
			k->outdated_ms = now_ms;
		report_delay(k, write_ms);
		return (int)(write_ms - now_ms);
	}
	write_now(k);
	/* A failed init's end is not announced, so look once more. */
	return 0;
}

/* Returns whether the last write, which is made after the stop signal, succeeded. */
static bool keep(struct keeper *k)
{
	bool goes_on = true;

	while (goes_on) {
		goes_on = wakers_await(&k->wakers, tend(k));
		if (k->is_current && keep_now_ms() > WAKING_MS)
			k->job.interlude.quiet_ns = (uint64_t)(keep_now_ms() - WAKING_MS) * MS_NS;
		goes_on = goes_on && wakers_rest(&k->wakers, REST_MS);
	}
	k->job.is_last = true;
	if (look(k))
		return k->obstacle.cause == KMAPX_CAUSE_NO_MODULE;
	return write_now(k);
}

static uint64_t parse_bound(const char *option, const char *text, uint64_t usual)
{
	uint64_t bound = usual;

	if (text && (!kmapx_parse_decimal(text, &bound) || !bound || bound > UINT32_MAX))
		cli_die_usage("%s needs a number above 0, not '%s'", option, text);
	return bound;
}

/* Exits for what is wrong from the start, unless it is only that the module has yet to come. */
static void check_start(struct keeper *k)
{
	struct kmapx_error error;

	if (access("/proc/vmcore", F_OK) == 0)
		cli_die("this is kdump's capture kernel, which needs its memory and is no boot to keep");
	if (!k->job.boot.text[0])
		cli_die("/proc/sys/kernel/random/boot_id doesn't say which boot this is");
	if (kmapx_module_check(&error) && error.cause != KMAPX_CAUSE_NO_MODULE)
		cli_fail(&error);
	if (claim_folder(k, &error))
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
	keeper.job.boots_max = parse_bound("--boots", boots_text, 10);
	keeper.job.size_max = parse_bound("--max-size", size_text, 100) << 20;
	keeper.job.folder = argc ? argv[0] : KMAPX_KEPT_FOLDER;
	keeper.job.boot = kmapx_boot_id_running();
	wakers_open(&keeper.wakers);
	check_start(&keeper);
	is_kept = keep(&keeper);
	free(keeper.builds.at);
	return is_kept ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct cli_option options[] = {
	{ "boots", 0, "N", "keep the files of this many boots, not of 10", NULL, &boots_text },
	{ "max-size", 0, "MIB", "remove old files above this total, not above 100", NULL,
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
