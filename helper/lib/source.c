// SPDX-License-Identifier: LGPL-2.1-or-later
/* The public sources: opening one, and keeping its latest snapshot fresh. */
#include <pthread.h>
#include <unistd.h>

#include "kernel/files.h"
#include "kernel/watch.h"
#include "load.h"
#include "model/loads.h"
#include "procfs/system.h"

#define KNOWN_FLAGS \
	(KMAPX_NO_REFINE | KMAPX_DEBUGINFOD | KMAPX_NO_INDEX | KMAPX_NO_WATCH | KMAPX_WITH_HISTORY)

struct kmapx_source {
	/* The caller's options. ->vmlinux is a copy, and ->arch is not kept. */
	struct kmapx_options options;
	/* The process that opened the source. */
	pid_t opener;

	/*
	 * Guards @watch, @scan_ns and @needs_scan. It is held through a whole refresh, and is taken
	 * before @latest_lock.
	 */
	pthread_mutex_t refresh_lock;
	struct kmapx_watch watch;
	/* When all generated code was last looked for. */
	int64_t scan_ns;
	/* Changes to generated code may have been missed. */
	bool needs_scan;

	/* @latest changes only under both locks, so either will do to read it. */
	pthread_mutex_t latest_lock;
	struct kmapx_snapshot *latest;
};

/* A newer program's options may be longer, which is fine as long as it leaves the rest zero. */
static bool has_unknown_options(const struct kmapx_options *options)
{
	for (size_t i = sizeof(*options); i < options->size; i++)
		if (((const char *)options)[i])
			return true;
	return options->flags & ~(uint64_t)KNOWN_FLAGS;
}

static int copy_options(struct kmapx_options *to, const struct kmapx_options *from,
			struct kmapx_error *error)
{
	if (from->size < sizeof(*from))
		return kmapx_fail(error, EINVAL, "the options' size is not set");
	if (has_unknown_options(from))
		return kmapx_fail(error, EINVAL, "an option is unknown to libkmapx " KMAPX_VERSION);
	to->flags = from->flags;
	if (!from->vmlinux)
		return 0;
	to->vmlinux = strdup(from->vmlinux);
	return to->vmlinux ? 0 : kmapx_fail_memory(error);
}

static void set_timer(const struct kmapx_source *source, bool has_failed)
{
	bool look_again = has_failed;

	/* A module whose init fails goes without a uevent, so one that isn't live needs a look. */
	for (size_t i = 0; i < source->latest->modules.count; i++)
		if (source->latest->modules.at[i]->state != KMAPX_LIVE)
			look_again = true;
	kmapx_watch_set_timer(&source->watch, look_again);
}

static int read_first_snapshot(struct kmapx_source *source, const char *path,
			       const struct kmapx_options *options, struct kmapx_error *error)
{
	struct kmapx_request request = { .path = path, .needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS) };
	int err;

	if (options) {
		err = copy_options(&source->options, options, error);
		if (err)
			return err;
		request.options = source->options;
		request.options.arch = options->arch;
	}
	/* The watch starts before the first read, so that no change can fall between the two. */
	if (!path && !(source->options.flags & KMAPX_NO_WATCH)) {
		err = kmapx_watch_open(&source->watch, error);
		if (err)
			return err;
	}
	return kmapx_snapshot_open(&request, &source->latest, error);
}

int kmapx_open(const char *path, const struct kmapx_options *options, struct kmapx_source **result,
	       struct kmapx_error *error)
{
	struct kmapx_source *source = malloc(sizeof(*source));
	struct kmapx_error unwanted;
	int err;

	*result = NULL;
	if (!error)
		error = &unwanted;
	if (!source)
		return kmapx_fail_memory(error);
	*source = (struct kmapx_source){
		.opener = getpid(),
		.watch = KMAPX_WATCH_CLOSED,
		.scan_ns = kmapx_clock_ns(CLOCK_MONOTONIC),
	};
	pthread_mutex_init(&source->refresh_lock, NULL);
	pthread_mutex_init(&source->latest_lock, NULL);
	err = read_first_snapshot(source, path, options, error);
	if (err) {
		kmapx_close(source);
		return err;
	}
	set_timer(source, false);
	*result = source;
	return 0;
}

void kmapx_close(struct kmapx_source *source)
{
	if (!source)
		return;
	kmapx_snapshot_unref(source->latest);
	kmapx_watch_close(&source->watch);
	pthread_mutex_destroy(&source->latest_lock);
	pthread_mutex_destroy(&source->refresh_lock);
	free((void *)source->options.vmlinux);
	free(source);
}

struct kmapx_snapshot *kmapx_latest(struct kmapx_source *source)
{
	struct kmapx_snapshot *snap;

	pthread_mutex_lock(&source->latest_lock);
	snap = kmapx_snapshot_ref(source->latest);
	pthread_mutex_unlock(&source->latest_lock);
	return snap;
}

int kmapx_fd(const struct kmapx_source *source)
{
	return source->watch.epoll_fd >= 0 ? source->watch.epoll_fd : -ENOTSUP;
}

/* The kernel is asked each time: a uevent comes too late for a module's init code. */
static bool has_same_modules(const struct kmapx_snapshot *snap)
{
	if (snap->caps.has_generation)
		return kmapx_module_is_unchanged(&snap->kernel);
	return snap->modules_stamp == kmapx_modules_stamp();
}

/* Even with KMAPX_NO_REFINE, a snapshot that was read from kallsyms has generated code. */
static bool has_generated_code(const struct kmapx_source *source)
{
	return source->latest->caps.lists_idle_code || !(source->options.flags & KMAPX_NO_REFINE);
}

/*
 * Whether generated code may have changed without a word from perf's rings. Finding that nothing is
 * traced is as good as a scan, so that restarts the period.
 */
static bool must_scan(struct kmapx_source *source)
{
	int64_t now = kmapx_clock_ns(CLOCK_MONOTONIC);
	bool is_due = now - source->scan_ns >= KMAPX_WATCH_PERIOD_S * (int64_t)KMAPX_SECOND_NS;

	if (!has_generated_code(source))
		return false;
	if (source->needs_scan)
		return true;
	if (!source->watch.code.rings.count)
		return is_due;
	if (source->latest->caps.lists_idle_code)
		return false;

	/* The kernel keeps an idle trampoline or kprobes' page, and reuses it without a word. */
	if (is_due && kmapx_functions_may_be_traced())
		return true;
	if (is_due)
		source->scan_ns = now;
	return kmapx_kprobes_may_be_set();
}

/* A child of fork() lacks the watch's rings, and would take its parent's news. */
static bool is_inherited(const struct kmapx_source *source)
{
	return source->watch.epoll_fd >= 0 && source->opener != getpid();
}

bool kmapx_is_stale(struct kmapx_source *source, const struct kmapx_snapshot *snap)
{
	bool is_stale;

	if (!snap->caps.is_running)
		return false;
	if (is_inherited(source))
		return true;
	pthread_mutex_lock(&source->refresh_lock);
	is_stale = snap != source->latest || kmapx_watch_has_news(&source->watch) ||
		   must_scan(source) || !has_same_modules(snap);
	pthread_mutex_unlock(&source->refresh_lock);
	return is_stale;
}

/* A history gives times of day only until someone sets the clock or suspends the machine. */
static bool has_same_wall_clock(const struct kmapx_history *history, const struct kmapx_clocks *now)
{
	if (!history->wall.count)
		return true;
	return !kmapx_wall_has_stepped(history->wall.at[history->wall.count - 1].ahead_ns,
				       now->wall_ns - now->time.mono_ns);
}

/*
 * Returns whether @snap's modules are still the kernel's. If so, its history holds up to the
 * present too. The clocks are read first, so that no change can fall before their reading unseen.
 */
static bool confirm_modules(const struct kmapx_snapshot *snap)
{
	struct kmapx_error ignored;
	struct kmapx_clocks now;

	if (!snap->loads || kmapx_module_read_clocks(&now, &ignored))
		return has_same_modules(snap);
	if (!has_same_modules(snap) || !has_same_wall_clock(snap->history, &now) ||
	    !kmapx_trace_clocks_cover(&snap->history->trace, &now.trace))
		return false;
	kmapx_loads_extend(snap->loads, now.time);
	return true;
}

/* News is taken in before the tables are read: what comes later makes the result stale. */
static struct kmapx_news gather_news(struct kmapx_source *source)
{
	const struct kmapx_code_changes *changes = &source->watch.code;
	struct kmapx_news news = { 0 };

	kmapx_watch_read(&source->watch);
	if (changes->any_lost)
		source->needs_scan = true;
	else
		news.code = changes;
	news.knows_generated_code = !must_scan(source);

	/* Without the kmapx module, a scan means reading kallsyms, and so the modules too. */
	if (news.knows_generated_code || source->latest->caps.has_generation)
		news.has_same_modules = confirm_modules(source->latest);
	return news;
}

/* Replaces the latest snapshot, unless that is fresh. */
static int renew(struct kmapx_source *source, struct kmapx_error *error)
{
	int64_t start_ns = kmapx_clock_ns(CLOCK_MONOTONIC);
	struct kmapx_snapshot *earlier = source->latest;
	struct kmapx_news news = gather_news(source);
	bool has_code_changed = source->watch.code.list.count && has_generated_code(source);
	struct kmapx_snapshot *snap;
	int err;

	if (news.has_same_modules && news.knows_generated_code && !has_code_changed)
		return 0;
	/* Without perf's rings, generated code is scanned for again for every new snapshot. */
	if (!source->watch.code.rings.count)
		news.knows_generated_code = false;
	err = kmapx_snapshot_refresh(earlier, &source->options, &news, &snap, error);
	/* After a failure the news is gone, and only a scan can make up for it. */
	source->needs_scan = err != 0;
	if (err)
		return err;
	if (!news.knows_generated_code)
		source->scan_ns = start_ns;

	pthread_mutex_lock(&source->latest_lock);
	source->latest = snap;
	pthread_mutex_unlock(&source->latest_lock);
	kmapx_snapshot_unref(earlier);
	return 0;
}

int kmapx_refresh(struct kmapx_source *source, struct kmapx_snapshot **snap,
		  struct kmapx_error *error)
{
	struct kmapx_snapshot *old = *snap;
	struct kmapx_error unwanted;
	int err = 0;

	if (!error)
		error = &unwanted;
	if (is_inherited(source))
		return kmapx_fail(error, ECHILD,
				  "the source was opened before fork(): the child needs its own");
	pthread_mutex_lock(&source->refresh_lock);
	if (source->latest->caps.is_running) {
		err = renew(source, error);
		set_timer(source, err != 0);
	}
	if (!err && old != source->latest)
		*snap = kmapx_snapshot_ref(source->latest);
	pthread_mutex_unlock(&source->refresh_lock);
	if (*snap == old)
		return err;
	kmapx_snapshot_unref(old);
	return 1;
}
