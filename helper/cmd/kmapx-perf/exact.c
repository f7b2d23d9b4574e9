// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows loads during a recording, and then rewrites it with exact mappings. */
#include <sys/stat.h>

#include "exact.h"
#include "output.h"
#include "perf/supply.h"
#include "progress.h"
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
	if (err && !kmapx_module_is_absent(err))
		cli_fail(&error);
	if (exact->follower.log)
		exact->nr_seen = exact->follower.log->history->events.count;
	if (no_code)
		return;
	if (kmapx_kcore_open(&exact->kcore, &error))
		cli_warn("perf annotate will have no kernel code: %s", error.message);
	else
		exact->captures.kcore = &exact->kcore;
}

void exact_deinit(struct exact *exact)
{
	if (exact->follower.log)
		kmapx_follower_close(&exact->follower);
	if (exact->captures.kcore)
		kmapx_kcore_close(&exact->kcore);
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

/* It reads the kernel just as the rewrite will, so a fault such as a bad --vmlinux shows now. */
void exact_look_before(struct exact *exact)
{
	exact->before = load();
	capture(exact, exact->before);
}

bool exact_needs_times(const struct exact *exact)
{
	return exact->follower.log && !exact->before->kernel.bounds_only && !force;
}

/* Returns NULL if it can't be read. */
static uint8_t *read_core(const struct exact *exact)
{
	const struct kmapx_region *core = &exact->timeline.spans.at[0].named;
	uint8_t *code = cli_need(malloc(core->size));
	struct kmapx_error error;

	if (kmapx_kcore_read_code(&exact->kcore, exact->snap, core, code, &error) == 0)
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
	uint8_t *core_code = exact->captures.kcore && kmapx_supply_lacks_core_code(&supply) ?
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

static void check(struct exact *exact, const struct kmapx_history *history,
		  const struct kmapx_summary *summary)
{
	const struct kmapx_snapshot *snap = exact->snap;
	struct kmapx_error error;

	if (kmapx_summary_check_kernel(summary, snap, &error))
		cli_fail(&error);
	if (snap->kernel.bounds_only)
		exact->why_inexact = "without the kmapx module, loads and unloads go unseen";
	else if (!history && kmapx_summary_time(summary, snap->kernel.since) > summary->first_time)
		exact->why_inexact = "modules have changed since it began, and there is no history";
	if (kmapx_history_check(snap, history, summary, &error)) {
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
	is_found = kmapx_snapshot_load(&request, &snap, &ignored) == 0 &&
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

static void make_timeline(struct exact *exact, struct input *input,
			  const struct kmapx_history *history)
{
	const struct kmapx_timeline_input from = { .summary = &input->summary,
						   .snap = exact->snap,
						   .history = history,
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

void exact_prepare(struct exact *exact, struct input *input, bool followed)
{
	struct kmapx_debug_search search = {
		.options = { cli_source.vmlinux, !cli_source.no_refine, cli_source.debuginfod },
		.cache = cache_of_perf(),
		.only_where_perf_looks = exact->own_cache,
	};
	struct kmapx_history *history;

	search.snap = exact->snap = load();
	history = exact->snap->history;
	capture(exact, exact->snap);
	/* Events are matched to modules by load_id, which only the module's tables have. */
	if (exact->follower.log && !exact->snap->kernel.bounds_only) {
		history = exact->follower.log->history;
		if (followed)
			history->until = (struct kmapx_time){ 0 };
	}
	check(exact, history, &input->summary);
	kmapx_debug_search_init(&search);
	exact->has_vmlinux = search.vmlinux.text[0];
	if (cli_source.vmlinux && exact->own_cache && !exact->has_vmlinux)
		cli_warn(
			"the core will have no source lines: for those, give a --buildid-dir that can be written to");
	make_timeline(exact, input, history);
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
