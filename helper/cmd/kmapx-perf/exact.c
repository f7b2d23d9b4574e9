// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows loads during a recording, and then rewrites it with exact mappings. */
#include <sys/stat.h>

#include "cli.h"
#include "exact.h"
#include "model/copy.h"
#include "output.h"
#include "perf/supply.h"
#include "source.h"
#include "util/dlopen.h"

static bool force, no_code;

const struct cli_option exact_options[] = {
	{ "buildid-dir", 0, "DIR", "use DIR as perf's build-id cache", NULL, &cache_option },
	{ "force", 0, NULL, "go on even if loads or unloads may have been missed", &force, NULL },
	{ "no-code", 0, NULL, "copy no code from /proc/kcore for perf annotate", &no_code, NULL },
	{ 0 },
};

void exact_init(struct exact *exact, const char *output)
{
	struct kmapx_error error;
	int err;

	/* Before a recording is made in vain. */
	if (kmapx_dlopen(KMAPX_LIBMD, &error))
		cli_fail(&error);
	*exact = (struct exact){ .own_cache = cache_choose_own(output) };
	if (cli_source.from)
		return;
	err = kmapx_follower_open(&exact->follower, &error);
	if (err && !kmapx_module_is_unusable(err))
		cli_fail(&error);
	if (exact->follower.log)
		exact->nr_seen = exact->follower.log->history->events.count;
}

void exact_deinit(struct exact *exact)
{
	if (exact->follower.log)
		kmapx_follower_close(&exact->follower);
	kmapx_target_close(exact->kernel);
	kmapx_captures_deinit(&exact->captures);
	kmapx_timeline_deinit(&exact->timeline);
	kmapx_snapshot_unref(exact->snap);
	kmapx_snapshot_unref(exact->before);
}

int exact_follow(struct exact *exact, struct kmapx_error *error)
{
	const struct kmapx_history *history = exact->follower.log->history;
	size_t unconfirmed = exact->nr_seen;

	do {
		int err = kmapx_follower_read(&exact->follower, error);

		if (err)
			return err;
		kmapx_captures_confirm(&exact->captures, history, unconfirmed);
		for (unconfirmed = exact->nr_seen; exact->nr_seen < history->events.count;
		     exact->nr_seen++)
			if (history->events.at[exact->nr_seen].type <= KMAPX_EVENT_LIVE)
				kmapx_captures_take(&exact->captures,
						    history->events.at[exact->nr_seen].snap);
	} while (unconfirmed < exact->nr_seen);
	return 0;
}

static void capture(struct exact *exact, const struct kmapx_snapshot *snap)
{
	struct kmapx_error error;

	if (!exact->follower.log)
		return;
	kmapx_captures_take(&exact->captures, snap);
	if (exact_follow(exact, &error))
		cli_fail(&error);
}

static struct kmapx_snapshot *load(void)
{
	return source_load((struct kmapx_request){ .needs = KMAPX_TABLE_BIT(KMAPX_MODULES) |
							    KMAPX_TABLE_BIT(KMAPX_SYMBOLS) });
}

/* @snap tells which memory is safe to read, and must outlive the target. */
static void open_kernel(struct exact *exact, const struct kmapx_snapshot *snap)
{
	struct kmapx_error error;

	if (no_code || !snap->caps.is_running)
		return;
	if (kmapx_target_open_with_memory(snap, &exact->kernel, &error))
		cli_warn("perf annotate will have no kernel code: %s", error.message);
	exact->captures.target = exact->kernel;
}

/* It reads the kernel just as the rewrite will, so a fault such as a bad --vmlinux shows now. */
void exact_look_before(struct exact *exact)
{
	exact->before = load();
	open_kernel(exact, exact->before);
	capture(exact, exact->before);
}

bool exact_needs_times(const struct exact *exact)
{
	return exact->follower.log && exact->before->caps.has_load_ids && !force;
}

/* Returns NULL if it can't be read. */
static uint8_t *read_core(const struct exact *exact)
{
	const struct kmapx_region *core = &exact->timeline.spans.at[0].named;
	uint8_t *code = cli_need(malloc(core->size));
	struct kmapx_error error;

	if (kmapx_target_read_code(exact->kernel, core, code, &error) == 0)
		return code;
	cli_warn("perf annotate will have no code for the core: %s", error.message);
	free(code);
	return NULL;
}

static void fill_cache(const struct exact *exact, const struct kmapx_debug_search *search)
{
	struct kmapx_supply supply = { .cache = exact->own_cache ? exact->own_cache :
								   cache_of_perf(),
				       .is_own_cache = exact->own_cache,
				       .timeline = &exact->timeline,
				       .search = search,
				       .captures = &exact->captures };
	uint8_t *core_code = exact->kernel && kmapx_supply_lacks_core_code(&supply) ?
				     read_core(exact) :
				     NULL;
	struct kmapx_error error;

	supply.core_code = core_code;
	if (kmapx_supply_fill(&supply, &error))
		cli_fail(&error);
	free(core_code);
}

static void doubt(struct exact *exact, struct kmapx_error *error)
{
	if (force) {
		exact->why_inexact = "--force has overruled a check";
		cli_warn("%s", error->message);
		return;
	}
	cli_report(error);
	fputs("With --force it goes on, and some samples may get a wrong name.\n", stderr);
	exit(EXIT_FAILURE);
}

static void check(struct exact *exact, const struct kmapx_summary *summary)
{
	const struct kmapx_snapshot *snap = exact->snap;
	const struct kmapx_history *history = snap->history;
	struct kmapx_error error;

	if (kmapx_summary_check_kernel(summary, snap, &error))
		cli_fail(&error);
	if (!snap->caps.has_load_ids)
		exact->why_inexact = "without the kmapx module, loads and unloads go unseen";
	else if (!history && kmapx_summary_time(summary, snap->kernel.since) > summary->first_time)
		exact->why_inexact = "modules have changed since it began, and there is no history";
	if (kmapx_history_check(snap, summary, &error)) {
		doubt(exact, &error);
	} else if (!history && summary->nr_samples) {
		cli_warn(
			"%s has no history: assuming that no module was replaced during the recording",
			snap->origin);
	}
}

/*
 * The id that the core would have got without a vmlinux to take sizes from. That means reading
 * --from again, which a pipe doesn't allow.
 */
static bool find_plain_core_id(struct kmapx_build_id *id)
{
	struct kmapx_request request =
		source_request((struct kmapx_request){ .needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS) });
	struct kmapx_snapshot *snap = NULL;
	struct kmapx_error ignored;
	struct stat status;
	bool is_found;

	if (request.path && (stat(request.path, &status) || S_ISFIFO(status.st_mode)))
		return false;
	request.options.flags = KMAPX_NO_REFINE;
	request.options.vmlinux = NULL;
	is_found = kmapx_snapshot_open(&request, &snap, &ignored) == 0 &&
		   kmapx_timeline_core_id(snap, id, &ignored) == 0;
	kmapx_snapshot_unref(snap);
	return is_found;
}

static void check_repeat(struct exact *exact, const struct kmapx_summary *summary)
{
	struct kmapx_timeline *timeline = &exact->timeline;
	struct kmapx_error error;
	struct kmapx_build_id id;

	if (kmapx_history_check_repeat(timeline, summary, NULL, &error) &&
	    (!find_plain_core_id(&id) ||
	     kmapx_history_check_repeat(timeline, summary, &id, &error)))
		doubt(exact, &error);
	else if (!exact->own_cache && !summary->own_cache)
		timeline->keeps_modules = kmapx_timeline_lacks_data(timeline, summary);
}

static void make_timeline(struct exact *exact, struct input *input)
{
	const struct kmapx_timeline_input from = { .summary = &input->summary,
						   .snap = exact->snap,
						   .before = exact->before,
						   .has_vmlinux = exact->has_vmlinux,
						   .own_cache = exact->own_cache };
	struct kmapx_error error;

	if (kmapx_timeline_init(&exact->timeline, &from, &error))
		cli_fail(&error);
	check_repeat(exact, &input->summary);
	exact->timeline.is_unvouched = exact->why_inexact;
	if (kmapx_timeline_mark(&exact->timeline, &input->recording, &error))
		cli_fail(&error);
}

/* Replaces the snapshot with a copy that has the follower's history. The copy keeps it alive. */
static void adopt_history(struct exact *exact, bool followed)
{
	struct kmapx_history *history = kmapx_follower_take_history(&exact->follower);
	struct kmapx_snapshot *without = exact->snap;
	struct kmapx_error error;

	/* The log has been read on since its title said where it ends. */
	if (followed)
		history->until = (struct kmapx_time){ 0 };
	if (kmapx_snapshot_with_history(without, history, &exact->snap, &error))
		cli_fail(&error);
	kmapx_snapshot_unref(without);
}

void exact_prepare(struct exact *exact, struct input *input, bool followed)
{
	struct kmapx_debug_search search = {
		.options = { cli_source.vmlinux, !cli_source.no_refine, cli_source.debuginfod },
		.cache = cache_of_perf(),
		.only_where_perf_looks = exact->own_cache,
	};

	exact->snap = load();
	if (!exact->before)
		open_kernel(exact, exact->snap);
	capture(exact, exact->snap);
	if (exact->follower.log && exact->snap->caps.has_load_ids)
		adopt_history(exact, followed);
	search.snap = exact->snap;
	check(exact, &input->summary);
	kmapx_debug_search_init(&search);
	exact->has_vmlinux = search.vmlinux.text[0];
	if (cli_source.vmlinux && exact->own_cache && !exact->has_vmlinux)
		cli_warn(
			"the core will have no source lines: for those, give a --buildid-dir that can be written to");
	make_timeline(exact, input);
	fill_cache(exact, &search);
	kmapx_debug_search_deinit(&search);
	/* This comes last, because the timeline then no longer tells what was really there. */
	if (kmapx_timeline_add_ending(&exact->timeline, &input->summary))
		cli_die("out of memory");
}

void exact_write(const struct exact *exact, struct input *input)
{
	const struct kmapx_rewrite job = { .recording = &input->recording,
					   .timeline = &exact->timeline };
	struct kmapx_error error;
	struct output output;

	output_open_large(&output);
	progress_begin("Writing");
	output_finish(&output, kmapx_rewrite(&job, output.fd, &error), &error);
}
