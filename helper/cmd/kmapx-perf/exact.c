// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes a recording exact, by the steps that perf/exact.h describes. This file adds what belongs to
 * a command: it chooses the cache, loads the snapshots, follows the log, and warns or refuses.
 */
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "model/copy.h"
#include "output.h"
#include "perf/cache.h"
#include "source.h"
#include "util/dlopen.h"

/* What a path needs after the cache's own: "/kmapx/", an id, and the longest name of a module. */
#define PATH_WITHIN_CACHE_MAX 128

static const char *buildid_dir;
static bool force, no_code;

const struct cli_option exact_options[] = {
	CLI_VALUE("buildid-dir", 0, "DIR", &buildid_dir, "use DIR as perf's build-id cache"),
	CLI_FLAG("force", 0, &force,
		 "go on even if loads may have been missed, or samples don't fit"),
	CLI_FLAG("no-code", 0, &no_code, "copy no code from /proc/kcore for perf annotate"),
	{ 0 },
};

const char *exact_perf_cache(void)
{
	static struct kmapx_path found;

	if (buildid_dir)
		return buildid_dir;
	if (!found.text[0])
		found = kmapx_cache_find();
	if (!found.text[0])
		cli_die("HOME names no folder for perf's build-id cache: give one with --buildid-dir");
	return found.text;
}

const char *exact_cache_of(const struct kmapx_summary *summary)
{
	if (!buildid_dir && summary->own_cache && access(summary->own_cache, F_OK) == 0)
		return summary->own_cache;
	return exact_perf_cache();
}

/* The folder beside the output, as it was named when it was made. */
static struct kmapx_path made_cache;

/* A command that fails early leaves no folder beside the output that it did not write. */
static void remove_made_cache_if_empty(void)
{
	kmapx_cache_remove_if_empty(made_cache.text);
}

static bool is_stream_or_device(const char *output)
{
	struct stat status;

	if (!output || strcmp(output, "-") == 0)
		return true;
	return stat(output, &status) == 0 && !S_ISREG(status.st_mode);
}

/* Returns NULL if perf's cache can be written to, or else the whole path of "OUTPUT.debug". */
static const char *choose_own_cache(const char *output)
{
	static struct kmapx_path whole;
	struct kmapx_error why, ignored;

	if (kmapx_cache_prepare(exact_perf_cache(), &why) == 0)
		return NULL;
	if (buildid_dir)
		cli_fail(&why);

	if (is_stream_or_device(output))
		output = "perf.data";
	made_cache = kmapx_path_of("%s.debug", output);
	atexit(remove_made_cache_if_empty);
	if (kmapx_cache_prepare(made_cache.text, &ignored) ||
	    !realpath(made_cache.text, whole.text))
		cli_die("%s, nor %s: give a folder for perf's build-id cache with --buildid-dir",
			why.message, made_cache.text);
	if (strlen(whole.text) > PERF_PATH_MAX - PATH_WITHIN_CACHE_MAX)
		cli_die("%s, and %s is too long a path for perf: give a folder with --buildid-dir",
			why.message, whole.text);
	cli_warn(
		"%s, so the symbols go into %s. For annotate, lock and kmem, give perf that folder as its --buildid-dir",
		why.message, whole.text);
	return whole.text;
}

void exact_init(struct exact *exact, const char *output)
{
	struct kmapx_error error;
	int err;

	/* Ids can't be derived without libmd, which is better known before a recording is made. */
	if (kmapx_dlopen(KMAPX_LIBMD, &error))
		cli_fail(&error);
	*exact = (struct exact){ .own_cache = choose_own_cache(output) };
	if (cli_source.from)
		return;

	/* A module that only refuses this user could have made the recording exact, so say so. */
	err = kmapx_follower_open(&exact->follower, &error);
	if (err && !kmapx_module_is_unusable(err))
		cli_fail(&error);
	if (exact->follower.log)
		exact->nr_events_seen = exact->follower.log->history->events.count;
}

void exact_deinit(struct exact *exact)
{
	if (exact->follower.log)
		kmapx_follower_close(&exact->follower);
	kmapx_target_close(exact->target);
	kmapx_captures_deinit(&exact->captures);
	kmapx_timeline_deinit(&exact->timeline);
	kmapx_snapshot_unref(exact->snap);
	kmapx_snapshot_unref(exact->before);
}

/* Only a later reading of the log confirms a copy, so this goes on until one brings nothing new. */
int exact_follow(struct exact *exact, struct kmapx_error *error)
{
	const struct kmapx_history *log = exact->follower.log->history;
	/* The first event that may have freed code which is not confirmed yet. */
	size_t first_event = exact->nr_events_seen;

	for (;;) {
		int err = kmapx_follower_read(&exact->follower, error);

		if (err)
			return err;
		kmapx_captures_confirm(&exact->captures, log, first_event);
		if (exact->nr_events_seen >= log->events.count)
			return 0;
		first_event = exact->nr_events_seen;
		while (exact->nr_events_seen < log->events.count) {
			const struct kmapx_event *event = &log->events.at[exact->nr_events_seen++];

			if (event->type == KMAPX_EVENT_LOAD || event->type == KMAPX_EVENT_LIVE)
				kmapx_captures_take(&exact->captures, event->snap);
		}
	}
}

struct kmapx_snapshot *exact_read_kernel(struct exact *exact)
{
	const struct kmapx_request request = {
		.needs = KMAPX_TABLE_BIT(KMAPX_MODULES) | KMAPX_TABLE_BIT(KMAPX_SYMBOLS),
	};
	struct kmapx_snapshot *snap = source_load(request);
	struct kmapx_error error;

	/* The first snapshot tells which memory is safe to read, and must outlive the target. */
	if (!exact->before && !no_code && snap->caps.is_running) {
		if (kmapx_target_open_with_memory(snap, &exact->target, &error))
			cli_warn("perf annotate will have no kernel code: %s", error.message);
		exact->captures.target = exact->target;
	}
	/* Without the log no copy could be confirmed, so none is taken. */
	if (!exact->follower.log)
		return snap;
	kmapx_captures_take(&exact->captures, snap);
	if (exact_follow(exact, &error))
		cli_fail(&error);
	return snap;
}

bool exact_needs_times(const struct exact *exact)
{
	return exact->follower.log && exact->before->caps.has_load_ids && !force;
}

/* Replaces the snapshot with a copy that has the follower's history. The copy keeps it alive. */
static void attach_history(struct exact *exact)
{
	struct kmapx_snapshot *without = exact->snap;
	struct kmapx_history *history;
	struct kmapx_clocks now;
	struct kmapx_error error;

	/*
	 * The log's title has the time of its opening, and perf may have recorded since. The clocks
	 * are read first, so that the log has every event up to the new end.
	 */
	if (kmapx_module_read_clocks(&now, &error) || exact_follow(exact, &error))
		cli_fail(&error);
	history = kmapx_follower_take_history(&exact->follower);
	history->until = now.time;
	if (kmapx_snapshot_with_history(without, history, &exact->snap, &error))
		cli_fail(&error);
	kmapx_snapshot_unref(without);
}

static void die_unless_forced(struct exact *exact, const struct kmapx_error *error)
{
	if (force) {
		exact->why_inexact = "--force has overruled a check";
		cli_warn("%s", error->message);
		return;
	}
	cli_report(error);
	fputs("Give --force to go on anyway: some samples may then get a wrong name.\n", stderr);
	exit(EXIT_FAILURE);
}

/* For a recording that we did not make, and whose release and build-id raise no objection. */
static void check_boot(struct exact *exact, const struct kmapx_summary *summary)
{
	const struct kmapx_snapshot *snap = exact->snap;
	struct kmapx_error error;

	if (kmapx_summary_check_samples(summary, snap, &error))
		die_unless_forced(exact, &error);
	if (!summary->nr_samples || kmapx_summary_has_core_address(summary, snap))
		return;
	exact->has_unchecked_boot = true;
	cli_warn(INPUT_UNCHECKED_BOOT, summary->recording->path, snap->origin);
}

static void check_snapshot(struct exact *exact, const struct kmapx_summary *summary)
{
	const struct kmapx_snapshot *snap = exact->snap;
	const uint64_t last_change = kmapx_summary_time(summary, snap->kernel.since);
	struct kmapx_error error;

	if (kmapx_summary_check_kernel(summary, snap, &error))
		cli_fail(&error);
	if (!snap->caps.has_load_ids)
		exact->why_inexact = "without the kmapx module, loads and unloads go unseen";
	else if (!snap->loads && last_change > summary->first_time)
		exact->why_inexact =
			"modules have changed since it began, and there is no history of loads and unloads";

	if (!exact->before)
		check_boot(exact, summary);
	if (kmapx_summary_check_history(summary, snap, &error))
		die_unless_forced(exact, &error);
	else if (!snap->loads && summary->nr_samples)
		cli_warn(
			"%s has no history: assuming that no module was replaced during the recording",
			snap->origin);
}

/*
 * Derives the id that the core would have got without a vmlinux to take sizes from. That means
 * reading --from again, which a pipe doesn't allow. Returns whether it could.
 */
static bool derive_unrefined_core_id(struct kmapx_build_id *id)
{
	struct kmapx_request request =
		source_request((struct kmapx_request){ .needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS) });
	struct kmapx_snapshot *snap = NULL;
	struct kmapx_error ignored;
	struct stat status;
	int err;

	if (request.path && (stat(request.path, &status) || S_ISFIFO(status.st_mode)))
		return false;
	request.options.flags = KMAPX_NO_REFINE;
	request.options.vmlinux = NULL;
	if (kmapx_snapshot_open(&request, &snap, &ignored))
		return false;
	err = kmapx_derive_core_id(snap, id, &ignored);
	kmapx_snapshot_unref(snap);
	return err == 0;
}

/* A second rewrite may be there to bring in a vmlinux, which changes the core's sizes and id. */
static bool has_same_symbols(const struct kmapx_timeline *timeline)
{
	struct kmapx_build_id unrefined;

	if (kmapx_timeline_has_same_symbols(timeline, &timeline->derived_core_id))
		return true;
	return derive_unrefined_core_id(&unrefined) &&
	       kmapx_timeline_has_same_symbols(timeline, &unrefined);
}

static void make_timeline(struct exact *exact, const struct kmapx_summary *summary,
			  bool has_vmlinux)
{
	const struct kmapx_timeline_input input = {
		.summary = summary,
		.snap = exact->snap,
		.before = exact->before,
		.has_vmlinux = has_vmlinux,
		.own_cache = exact->own_cache,
	};
	struct kmapx_timeline *timeline = &exact->timeline;
	struct kmapx_error error;

	if (cli_source.vmlinux && exact->own_cache && !has_vmlinux)
		cli_warn(
			"the core will have no source lines: for those, give a --buildid-dir that can be written to");
	if (kmapx_timeline_init(timeline, &input, &error))
		cli_fail(&error);
	if (summary->is_exact && !has_same_symbols(timeline)) {
		kmapx_error_set(
			&error,
			"%s is exact already, and was made so with other symbols than those of %s",
			summary->recording->path, exact->snap->origin);
		die_unless_forced(exact, &error);
	} else if (!exact->own_cache && !summary->own_cache) {
		/* A second rewrite must not lose names of data that only the first could have. */
		timeline->keeps_modules = kmapx_timeline_lacks_data(timeline);
	}
	timeline->may_be_inexact = exact->why_inexact != NULL;
	timeline->has_unchecked_boot = exact->has_unchecked_boot;
}

static void fill_cache(const struct exact *exact, const struct kmapx_debug_search *search)
{
	const struct kmapx_region *text = &exact->timeline.spans.at[0].symbols;
	struct kmapx_cache_fill fill = {
		.cache = exact->own_cache ? exact->own_cache : exact_perf_cache(),
		.timeline = &exact->timeline,
		.search = search,
		.captures = &exact->captures,
	};
	struct kmapx_error error;
	uint8_t *code = NULL;

	if (exact->target && kmapx_cache_fill_wants_core_code(&fill)) {
		code = xcalloc(1, text->size);
		if (kmapx_target_read_code(exact->target, text, code, &error))
			cli_warn("perf annotate will have no code for the core: %s", error.message);
		else
			fill.core_code = code;
	}
	if (kmapx_cache_fill_run(&fill, &error))
		cli_fail(&error);
	free(code);
}

void exact_prepare(struct exact *exact, struct input *input)
{
	struct kmapx_debug_search search = {
		.options.vmlinux = cli_source.vmlinux,
		.options.search = !cli_source.no_refine,
		.options.debuginfod = cli_source.debuginfod,
		.cache = exact_perf_cache(),
		.only_where_perf_looks = exact->own_cache != NULL,
	};
	struct kmapx_error error;

	exact->snap = exact_read_kernel(exact);
	if (exact->follower.log && exact->snap->caps.has_load_ids)
		attach_history(exact);
	check_snapshot(exact, &input->summary);

	/* The search looks for the real vmlinux at once, and for modules' files later. */
	search.snap = exact->snap;
	kmapx_debug_search_init(&search);
	make_timeline(exact, &input->summary, search.vmlinux.text[0] != '\0');
	if (kmapx_timeline_scan(&exact->timeline, &input->recording, &error))
		cli_fail(&error);
	fill_cache(exact, &search);
	kmapx_debug_search_deinit(&search);
	/* This comes last, because afterwards the timeline doesn't tell what was really there. */
	kmapx_timeline_add_final_mappings(&exact->timeline, &input->summary);
}

void exact_write(const struct exact *exact, struct input *input)
{
	const struct kmapx_rewrite job = {
		.recording = &input->recording,
		.timeline = &exact->timeline,
	};
	struct kmapx_error error;
	struct output output;

	output_open_large(&output);
	progress_begin("Writing");
	output_finish(&output, kmapx_rewrite(&job, output.fd, &error), &error);
}
