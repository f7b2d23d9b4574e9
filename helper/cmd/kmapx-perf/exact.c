// SPDX-License-Identifier: GPL-2.0-or-later
#include "exact.h"
#include "lacking.h"
#include "output.h"
#include "perf/cache.h"
#include "progress.h"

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
	if (err && !kmapx_live_is_absent(err))
		cli_fail(&error);
	if (exact->follower.map)
		exact->nr_seen = exact->follower.map->history->events.count;
	if (no_code)
		return;
	if (kmapx_kcore_open(&exact->kcore, &error))
		cli_warn("perf annotate will have no kernel code: %s", error.message);
	else
		exact->captures.kcore = &exact->kcore;
}

void exact_deinit(struct exact *exact)
{
	if (exact->follower.map)
		kmapx_follower_close(&exact->follower);
	if (exact->captures.kcore)
		kmapx_kcore_close(&exact->kcore);
	kmapx_captures_deinit(&exact->captures);
	kmapx_timeline_deinit(&exact->timeline);
	kmapx_map_destroy(exact->map);
}

int exact_follow(struct exact *exact, struct kmapx_error *error)
{
	const struct kmapx_history *history = exact->follower.map->history;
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
						    history->events.at[exact->nr_seen].map);
	} while (unconfirmed < exact->nr_seen);
	return 0;
}

static void capture(struct exact *exact, const struct kmapx_map *map)
{
	struct kmapx_error error;

	if (!exact->follower.map)
		return;
	kmapx_captures_take(&exact->captures, map);
	if (exact_follow(exact, &error))
		cli_fail(&error);
}

void exact_capture_loaded(struct exact *exact)
{
	const struct kmapx_source source = { .no_refine = true,
					     .needs = KMAPX_TABLE_BIT(KMAPX_REGIONS) };
	struct kmapx_error error;
	struct kmapx_map *map;

	/* Even with no code to copy: what would stop the rewrite should stop the recording. */
	if (kmapx_source_load(&source, &map, &error))
		cli_fail(&error);
	capture(exact, map);
	kmapx_map_destroy(map);
}

/* Returns NULL if the cache has it already, or if it can't be read. */
static uint8_t *read_core(const struct exact *exact, const struct kmapx_span *core)
{
	struct kmapx_error error;
	uint8_t *code;

	if (!exact->captures.kcore || kmapx_cache_has_code(exact_cache(), &core->mapping.build_id))
		return NULL;
	code = cli_need(malloc(core->region.size));
	if (kmapx_kcore_read_code(&exact->kcore, exact->map, &core->region, code, &error) == 0)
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
		const struct kmapx_symfile file = { &exact->map->kernel, span->map, &span->region,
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
	error->hint = "With --force it goes on, and some samples may get a wrong name.";
	if (!force)
		cli_fail(error);
	cli_warn("%s", error->message);
}

static void check(const struct kmapx_map *map, const struct kmapx_survey *survey)
{
	struct kmapx_error error;

	if (kmapx_survey_check_kernel(survey, map, &error))
		cli_fail(&error);
	if (kmapx_coverage_check(map, survey, &error)) {
		doubt(&error);
	} else if (!map->history && survey->nr_samples) {
		cli_warn(
			"%s has no history: assuming that no module was replaced during the recording",
			map->origin);
	}
}

void exact_prepare(struct exact *exact, const struct input *input, bool followed)
{
	struct kmapx_error error;

	exact->map = cli_load(KMAPX_TABLE_BIT(KMAPX_MODULES) | KMAPX_TABLE_BIT(KMAPX_SYMBOLS));
	capture(exact, exact->map);
	if (exact->follower.map) {
		kmapx_follower_hand_over(&exact->follower, exact->map);
		if (followed && exact->map->history)
			exact->map->history->until = (struct kmapx_time){ 0 };
	}
	check(exact->map, &input->survey);
	if (kmapx_timeline_init(&exact->timeline, exact->map, &input->survey, &error))
		cli_fail(&error);
	if (kmapx_coverage_check_repeat(&exact->timeline, &input->survey, &error))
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
