// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows loads during a recording, and then rewrites it with exact mappings. */
#include "exact.h"
#include "lacking.h"
#include "output.h"
#include "perf/cache.h"
#include "progress.h"
#include "source.h"

static const char *cache;
static bool force, no_code;

const struct cli_option exact_options[] = {
	{ "buildid-dir", 0, "DIR", "use DIR as perf's build-id cache", NULL, &cache },
	{ "force", 0, NULL, "go on even if loads or unloads may have been missed", &force, NULL },
	{ "no-code", 0, NULL, "copy no code from /proc/kcore for perf annotate", &no_code, NULL },
	{ 0 },
};

const char *exact_cache(void)
{
	static struct kmapx_path found;

	if (!cache) {
		found = kmapx_cache_find();
		cache = found.text;
	}
	if (!*cache)
		cli_die("HOME names no folder for perf's build-id cache: give one with --buildid-dir");
	return cache;
}

void exact_init(struct exact *exact)
{
	struct kmapx_error error;
	int err;

#ifdef KMAPX_LACKS_LIBMD
	/* Before a recording is made in vain. */
	cli_die(KMAPX_LACKS_LIBMD);
#endif
	exact_cache();
	*exact = (struct exact){ 0 };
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

void exact_capture_loaded(struct exact *exact)
{
	const struct kmapx_request request = { .options.flags = KMAPX_NO_REFINE,
					       .needs = KMAPX_TABLE_BIT(KMAPX_REGIONS) };
	struct kmapx_error error;
	struct kmapx_snapshot *snap;

	/* Even with no code to copy: what would stop the rewrite should stop the recording. */
	if (kmapx_snapshot_load(&request, &snap, &error))
		cli_fail(&error);
	capture(exact, snap);
	kmapx_snapshot_unref(snap);
}

/* Returns NULL if the cache has it already, or if it can't be read. */
static uint8_t *read_core(const struct exact *exact, const struct kmapx_span *core)
{
	struct kmapx_error error;
	uint8_t *code;

	if (!exact->captures.kcore || kmapx_cache_has_code(exact_cache(), &core->mapping.build_id))
		return NULL;
	code = cli_need(malloc(core->region.size));
	if (kmapx_kcore_read_code(&exact->kcore, exact->snap, &core->region, code, &error) == 0)
		return code;
	cli_warn("perf annotate will have no code for the core: %s", error.message);
	free(code);
	return NULL;
}

static void fill_cache(const struct exact *exact)
{
	const struct kmapx_span *span, *core = exact->timeline.spans.at;
	uint8_t *core_code = read_core(exact, core);
	struct kmapx_error error;

	kmapx_array_for_each(span, &exact->timeline.spans) {
		const struct kmapx_symfile file = { &exact->snap->kernel, &span->region,
						    span->mapping.build_id };

		if (span->is_first_use &&
		    kmapx_cache_add(exact_cache(), &file,
				    span == core ?
					    core_code :
					    kmapx_captures_find(&exact->captures, &span->region),
				    &error))
			cli_fail(&error);
	}
	free(core_code);
}

static void doubt(struct kmapx_error *error)
{
	if (force) {
		cli_warn("%s", error->message);
		return;
	}
	cli_report(error);
	fputs("With --force it goes on, and some samples may get a wrong name.\n", stderr);
	exit(EXIT_FAILURE);
}

static void check(const struct kmapx_snapshot *snap, const struct kmapx_history *history,
		  const struct kmapx_summary *summary)
{
	struct kmapx_error error;

	if (kmapx_summary_check_kernel(summary, snap, &error))
		cli_fail(&error);
	if (kmapx_history_check(snap, history, summary, &error)) {
		doubt(&error);
	} else if (!history && summary->nr_samples) {
		cli_warn(
			"%s has no history: assuming that no module was replaced during the recording",
			snap->origin);
	}
}

void exact_prepare(struct exact *exact, const struct input *input, bool followed)
{
	struct kmapx_history *history;
	struct kmapx_error error;

	exact->snap = source_load((struct kmapx_request){
		.needs = KMAPX_TABLE_BIT(KMAPX_MODULES) | KMAPX_TABLE_BIT(KMAPX_SYMBOLS) });
	history = exact->snap->history;
	capture(exact, exact->snap);
	/* Events are matched to modules by load_id, which only the module's tables have. */
	if (exact->follower.log && !exact->snap->kernel.bounds_only) {
		history = exact->follower.log->history;
		if (followed)
			history->until = (struct kmapx_time){ 0 };
	}
	check(exact->snap, history, &input->summary);
	if (kmapx_timeline_init(&exact->timeline, exact->snap, history, &input->summary, &error))
		cli_fail(&error);
	if (kmapx_history_check_repeat(&exact->timeline, &input->summary, &error))
		doubt(&error);
	fill_cache(exact);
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
