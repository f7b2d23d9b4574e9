// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds, opens and reads the kmapx module's files, and says why one won't open. */
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "format/table.h"
#include "kernel/files.h"
#include "kernel/host.h"
#include "kernel/tracefs.h"
#include "kernel/watch.h"
#include "model/builder.h"
#include "model/machine.h"

struct file_search {
	const char *name;
	/* The last path that was tried. */
	char path[PATH_MAX];
	/* A folder that may hold the file can't be searched. */
	bool was_denied;
};

/* Returns whether the file is in "kmapx" under @folder. */
static bool try_folder(const char *folder, void *context)
{
	struct file_search *search = context;
	int length;

	length = snprintf(search->path, sizeof(search->path), "%s/kmapx/%s", folder, search->name);
	if (length >= (int)sizeof(search->path))
		return false;
	if (faccessat(AT_FDCWD, search->path, F_OK, AT_EACCESS) == 0)
		return true;
	if (errno == EACCES)
		search->was_denied = true;
	return false;
}

/* Sets ->path, or else says which of the things that the file needs is missing. */
static int find_file(struct file_search *search, struct kmapx_error *error)
{
	if (try_folder("/sys/kernel/debug", search) ||
	    kmapx_host_find_mount("debugfs", try_folder, search) || try_folder("/proc", search))
		return 0;
	if (access("/sys/module/kmapx", F_OK))
		return kmapx_fail_because(error, ENODEV, KMAPX_CAUSE_NO_MODULE,
					  "the kmapx module is not loaded");
	if (search->was_denied)
		return kmapx_fail_because(error, EACCES, KMAPX_CAUSE_NOT_ROOT,
					  "no permission to look in debugfs");
	return kmapx_fail_because(error, ENOENT, KMAPX_CAUSE_NO_DEBUGFS,
				  "the kmapx module is loaded, but debugfs is not mounted");
}

/* Says what the module means by refusing to open @path with @err, and returns @err. */
static int explain_refusal(int err, const char *path, struct kmapx_error *error)
{
	switch (err) {
	case -EPERM:
		if (kmapx_host_kptr_restrict() >= 2)
			return kmapx_fail_because(
				error, EPERM, KMAPX_CAUSE_KPTR_RESTRICT,
				"cannot open %s: kernel.kptr_restrict is %d, which hides addresses from everyone",
				path, kmapx_host_kptr_restrict());
		return kmapx_fail_because(error, EPERM, KMAPX_CAUSE_NO_CAP_SYSLOG,
					  "no permission to open %s: it needs CAP_SYSLOG", path);
	case -EACCES:
		return kmapx_fail_because(error, EACCES, KMAPX_CAUSE_NOT_ROOT,
					  "no permission to open %s", path);
	case -EOPNOTSUPP:
		return kmapx_fail_because(error, EOPNOTSUPP, KMAPX_CAUSE_KERNEL_TOO_NEW,
					  "the kmapx module cannot read this kernel's own symbols");
	case -ENOBUFS:
		error->cause = KMAPX_CAUSE_MODULE_BUSY;
		return err;
	default:
		return err;
	}
}

/* Opens a file without asking first whether the module may be used. */
static int open_unchecked(const char *name, struct kmapx_lines *lines, struct kmapx_error *error)
{
	struct file_search search = { .name = name };
	bool is_compressed = strstr(name, ".gz");
	struct kmapx_stream stream;
	int err;

	err = find_file(&search, error);
	if (err)
		return err;
	err = kmapx_stream_open(&stream, search.path,
				is_compressed ? KMAPX_COMPRESSED : KMAPX_PLAIN, error);
	if (err)
		return explain_refusal(err, search.path, error);
	return kmapx_lines_init(lines, &stream, error);
}

/*
 * The instance and the revision tell when symbols can be reused. On arm64, a module that doesn't
 * know of protected KVM stops the machine when its symbols are read.
 */
static bool has_all_we_need(const struct kmapx_title *title)
{
	const struct kmapx_kernel *kernel = &title->kernel;

	if (title->version != KMAPX_FORMAT_VERSION || !kernel->instance || !kernel->revision)
		return false;
	return !kmapx_machine_of(kernel)->has_protected_kvm ||
	       kernel->protected_kvm != KMAPX_PROTECTED_KVM_UNKNOWN;
}

/* What tells one state of the module's tables from another. */
struct tables_id {
	uint64_t instance, generation;
};

/* Parsing takes a line apart, so this parses a copy, and leaves the title to be read again. */
static int check_title(struct kmapx_lines *lines, struct tables_id *id, struct kmapx_error *error)
{
	int got = kmapx_lines_next(lines, error);
	struct kmapx_title title;
	bool is_usable;
	char *copy;

	if (got < 0)
		return got;
	copy = strdup(got ? lines->text : "");
	if (!copy)
		return kmapx_fail_memory(error);
	is_usable = kmapx_title_starts(copy) && kmapx_title_parse(copy, &title, error) == 0 &&
		    has_all_we_need(&title);
	free(copy);
	if (!is_usable)
		return kmapx_fail_because(error, EOPNOTSUPP, KMAPX_CAUSE_MODULE_TOO_OLD,
					  "the kmapx module that is loaded is of another release");
	id->instance = title.kernel.instance;
	id->generation = title.kernel.generation;
	kmapx_lines_unread(lines);
	return 0;
}

/* "modules" is the one file that is safe to open with any release's module. */
static int open_modules(struct kmapx_lines *lines, struct tables_id *id, struct kmapx_error *error)
{
	int err = open_unchecked("modules", lines, error);

	if (err)
		return err;
	err = check_title(lines, id, error);
	if (err)
		kmapx_lines_close(lines);
	return err;
}

static int read_tables_id(struct tables_id *id, struct kmapx_error *error)
{
	struct kmapx_lines lines;
	int err = open_modules(&lines, id, error);

	if (err)
		return err;
	kmapx_lines_close(&lines);
	return 0;
}

int kmapx_module_check(struct kmapx_error *error)
{
	struct tables_id ignored;

	return read_tables_id(&ignored, error);
}

int kmapx_module_file_open(const char *name, struct kmapx_lines *lines, struct kmapx_error *error)
{
	int err = kmapx_module_check(error);

	if (err)
		return err;
	return open_unchecked(name, lines, error);
}

bool kmapx_module_is_unchanged(const struct kmapx_kernel *kernel)
{
	struct kmapx_error ignored;
	struct tables_id now;

	return read_tables_id(&now, &ignored) == 0 && now.instance == kernel->instance &&
	       now.generation == kernel->generation;
}

/* Closes @lines. */
static int read_tables(struct kmapx_snapshot *draft, struct kmapx_lines *lines,
		       struct kmapx_symtabs *known, struct kmapx_error *error)
{
	int err;

	draft->origin = kmapx_draft_string(draft, lines->path);
	if (draft->origin)
		err = kmapx_tables_read(draft, lines, known, error);
	else
		err = kmapx_fail_memory(error);
	kmapx_lines_close(lines);
	return err;
}

int kmapx_module_read_modules(struct kmapx_snapshot *draft, struct kmapx_error *error)
{
	struct kmapx_lines lines;
	struct tables_id ignored;
	int err = open_modules(&lines, &ignored, error);

	if (err)
		return err;
	return read_tables(draft, &lines, NULL, error);
}

int kmapx_module_read_snapshot(struct kmapx_snapshot *draft, struct kmapx_symtabs *known,
			       struct kmapx_error *error)
{
	struct kmapx_lines lines;
	int err = open_unchecked("snapshot", &lines, error);

	if (err)
		return err;
	return read_tables(draft, &lines, known, error);
}

/* The title of "events" has the time of its opening. On failure there is nothing to close. */
static int open_events(struct kmapx_lines *lines, struct kmapx_title *title,
		       struct kmapx_clocks *now, struct kmapx_error *error)
{
	int err = kmapx_module_file_open(kmapx_events_schema.name, lines, error);

	if (err)
		return err;
	now->wall_ns = (uint64_t)kmapx_clock_ns(CLOCK_REALTIME);
	err = kmapx_title_read(lines, title, error);
	if (err) {
		kmapx_lines_close(lines);
		return err;
	}
	now->time = title->until;
	now->trace = title->trace;
	return 0;
}

int kmapx_module_read_clocks(struct kmapx_clocks *now, struct kmapx_error *error)
{
	struct kmapx_title title;
	struct kmapx_lines lines;
	int err = open_events(&lines, &title, now, error);

	if (err)
		return err;
	kmapx_lines_close(&lines);
	now->trace.in_use = kmapx_tracefs_clocks();
	return 0;
}

/* A suspend stops the log's clocks, so after one the time of day says nothing of earlier events. */
static int add_wall_step(struct kmapx_history *history, const struct kmapx_clocks *now)
{
	struct kmapx_wall_step step = { .ahead_ns = now->wall_ns - now->time.mono_ns };
	int64_t total_ns = kmapx_clock_ns(CLOCK_BOOTTIME);
	int64_t slept_ns = total_ns - kmapx_clock_ns(CLOCK_MONOTONIC);

	if (now->wall_ns < now->time.mono_ns)
		return 0;
	if (slept_ns > (int64_t)KMAPX_SECOND_NS)
		step.from_ns = now->time.mono_ns;
	return kmapx_array_push(&history->wall, step);
}

int kmapx_follower_open(struct kmapx_follower *follower, struct kmapx_error *error)
{
	struct kmapx_title title;
	struct kmapx_clocks now;
	int err = open_events(&follower->lines, &title, &now, error);

	if (err)
		return err;
	follower->log = kmapx_draft_create();
	if (!follower->log)
		goto no_memory;
	err = kmapx_history_read(follower->log, &title, &follower->lines, error);
	if (err)
		goto close;
	if (add_wall_step(follower->log->history, &now))
		goto no_memory;
	return 0;

no_memory:
	err = kmapx_fail_memory(error);
close:
	kmapx_follower_close(follower);
	return err;
}

void kmapx_follower_close(struct kmapx_follower *follower)
{
	kmapx_lines_close(&follower->lines);
	kmapx_snapshot_unref(follower->log);
	follower->log = NULL;
}

int kmapx_follower_read(struct kmapx_follower *follower, struct kmapx_error *error)
{
	kmapx_lines_resume(&follower->lines);
	return kmapx_history_read_events(follower->log, &follower->lines, SIZE_MAX, error);
}

struct kmapx_history *kmapx_follower_take_history(struct kmapx_follower *follower)
{
	struct kmapx_history *history = follower->log->history;

	history->trace.in_use = kmapx_tracefs_clocks();
	follower->log->history = NULL;
	return history;
}
