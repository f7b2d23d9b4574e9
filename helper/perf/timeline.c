// SPDX-License-Identifier: GPL-2.0-or-later
/* Lays the history over the snapshot, to give each region of code a start, an end and a file. */
#include <search.h>

#include "perf/mappings.h"
#include "perf/symfile.h"
#include "perf/timeline.h"
#include "perf/vacated.h"

/* perf cuts a longer name short. */
#define PATH_LENGTH_MAX 255

/* What the history says of one load. A time of 0 is unknown. */
struct load {
	uint64_t id, loaded;
	bool init_freed, unloaded;
};

struct builder {
	struct kmapx_timeline *timeline;
	const struct kmapx_summary *summary;
	/* NULL if there is none, or if it can't be laid beside the recording. */
	const struct kmapx_history *history;
	KMAPX_ARRAY(struct load) loads; /* by id */
};

static int compare_loads(const void *left, const void *right)
{
	const struct load *a = left, *b = right;

	return KMAPX_COMPARE(a->id, b->id);
}

static int index_loads(struct builder *b)
{
	const struct kmapx_event *event;
	struct load *load, *last;

	kmapx_array_for_each(event, &b->history->events) {
		struct load one = {
			.id = event->snap ? kmapx_event_module(event)->load_id : 0,
			.loaded = event->type == KMAPX_EVENT_LOAD ?
					  kmapx_summary_time(b->summary, event->time) :
					  0,
			.init_freed = kmapx_event_frees(event, KMAPX_INIT_TEXT),
			.unloaded = kmapx_event_frees(event, KMAPX_TEXT),
		};

		if (event->snap && kmapx_array_push(&b->loads, one))
			return -ENOMEM;
	}
	if (!b->loads.count)
		return 0;
	kmapx_array_sort(&b->loads, compare_loads);
	last = b->loads.at;
	kmapx_array_for_each(load, &b->loads) {
		if (load->id != last->id)
			*++last = *load;
		if (load->loaded)
			last->loaded = load->loaded;
		last->init_freed |= load->init_freed;
		last->unloaded |= load->unloaded;
	}
	b->loads.count = (size_t)(last - b->loads.at) + 1;
	return 0;
}

static struct load load_of(const struct builder *b, const struct kmapx_owner *module)
{
	const struct load key = { .id = module->load_id }, *found = NULL;

	if (b->loads.count)
		found = bsearch(&key, b->loads.at, b->loads.count, sizeof(key), compare_loads);
	return found ? *found : key;
}

static int add_span(struct builder *b, const struct kmapx_region *region, uint64_t to)
{
	struct kmapx_span span = { .region = *region,
				   .from = load_of(b, region->owner).loaded,
				   .to = to };

	if (region->owner->type != KMAPX_OWNER_MODULE || !kmapx_region_is_code(region) ||
	    !region->size || to <= b->summary->first_time || span.from > b->summary->last_time)
		return 0;
	return kmapx_array_push(&b->timeline->spans, span);
}

static int add_departed(struct builder *b)
{
	const struct kmapx_region *region;
	const struct kmapx_event *event;

	kmapx_array_for_each(event, &b->history->events) {
		if (!event->snap)
			continue;
		kmapx_array_for_each(region, &event->snap->regions)
			if (kmapx_event_frees(event, region->kind) &&
			    add_span(b, region, kmapx_summary_time(b->summary, event->time)))
				return -ENOMEM;
	}
	return 0;
}

/*
 * The history may run on past the snapshot's instant. Without one, a module that perf did not see
 * may lie where another was sampled, and is left out.
 */
static int add_present(struct builder *b, const struct kmapx_snapshot *snap)
{
	bool *seen = calloc(snap->owners.count, sizeof(*seen));
	const struct kmapx_mapping *mapping;
	const struct kmapx_region *region;
	int err = 0;

	if (!seen)
		return -ENOMEM;
	kmapx_array_for_each(mapping, &b->summary->modules) {
		const struct kmapx_owner *module = kmapx_mapping_module(mapping, snap);

		if (module)
			seen[module->index] = true;
	}
	kmapx_array_for_each(region, &snap->regions) {
		struct load load = load_of(b, region->owner);

		if (!err && !(region->kind == KMAPX_INIT_TEXT ? load.init_freed : load.unloaded) &&
		    (b->history || !b->summary->modules.count || seen[region->owner->index]))
			err = add_span(b, region, KMAPX_FOREVER);
	}
	free(seen);
	return err;
}

static int compare_ends(const void *left, const void *right)
{
	const struct kmapx_span *a = left, *b = right;

	return KMAPX_COMPARE(a->to, b->to);
}

/* A module whose load was not seen came no earlier than the last one there went. */
static int settle_starts(struct kmapx_timeline *timeline, const struct kmapx_summary *summary)
{
	struct kmapx_vacated vacated = { 0 };
	struct kmapx_span *span;
	int err = 0;

	kmapx_array_sort(&timeline->spans, compare_ends);
	kmapx_array_for_each(span, &timeline->spans) {
		uint64_t before = 0;

		if (!err)
			err = kmapx_vacated_add(&vacated, &span->region, span->to, &before);
		if (!span->from)
			span->from = before;
		if (span->from <= summary->first_time)
			span->from = 0;
	}
	kmapx_vacated_deinit(&vacated);
	return err;
}

static int compare_spans(const void *left, const void *right)
{
	const struct kmapx_span *a = left, *b = right;
	int order = KMAPX_COMPARE(a->region.owner->type, b->region.owner->type);

	if (!order)
		order = strcmp(a->region.owner->name, b->region.owner->name);
	if (!order)
		order = KMAPX_COMPARE(a->region.kind, b->region.kind);
	if (!order)
		order = KMAPX_COMPARE(a->from, b->from);
	return order ? order : KMAPX_COMPARE(a->region.start, b->region.start);
}

/* The files of one name and kind of region. */
struct builds {
	/* Of the first span that has each. */
	void *tree;
	unsigned int count;
};

static int compare_builds(const void *left, const void *right)
{
	const struct kmapx_span *a = left, *b = right;

	return memcmp(&a->mapping.build_id, &b->mapping.build_id, sizeof(a->mapping.build_id));
}

static void keep_span(void *span)
{
}

/*
 * perf knows a module by its name alone, so each file needs its own:
 * "xfs.ko", "xfs.init.ko", and "xfs.2.ko" for another build.
 */
static int name_span(struct kmapx_span *span, struct builds *builds, struct kmapx_error *error)
{
	unsigned int kind = span->region.kind;
	const struct kmapx_span **first;
	char suffix[64] = "";
	int err;

	span->mapping = (struct kmapx_mapping){ .start = span->region.start,
						.size = span->region.size };
	err = kmapx_symfile_id(&span->region, &span->mapping.build_id, error);
	if (err)
		return err;
	first = (const struct kmapx_span **)tsearch(span, &builds->tree, compare_builds);
	if (!first)
		return kmapx_fail_memory(error);
	span->is_first_use = *first == span;
	span->build = span->is_first_use ? ++builds->count : (*first)->build;

	if (kind != KMAPX_TEXT)
		snprintf(suffix, sizeof(suffix), ".%s",
			 kind == KMAPX_INIT_TEXT ? "init" : kmapx_region_kind(&span->region));
	snprintf(suffix + strlen(suffix), sizeof(suffix) - strlen(suffix),
		 span->build > 1 ? ".%u.ko" : ".ko", span->build);
	span->mapping.path = kmapx_mapping_path(KMAPX_PERF_FOLDER, span->region.owner->name,
						suffix);
	if (!span->mapping.path)
		return kmapx_fail_memory(error);
	if (strlen(span->mapping.path) > PATH_LENGTH_MAX)
		return kmapx_fail(error, ENAMETOOLONG,
				  "a module's name is too long for perf: %.80s...",
				  span->mapping.path);
	return 0;
}

static int name_spans(struct kmapx_timeline *timeline, struct kmapx_error *error)
{
	struct builds builds = { 0 };
	int err = 0;

	kmapx_array_sort(&timeline->spans, compare_spans);
	for (size_t i = 1; !err && i < timeline->spans.count; i++) {
		struct kmapx_span *span = &timeline->spans.at[i];

		if (span->region.kind != span[-1].region.kind ||
		    strcmp(span->region.owner->name, span[-1].region.owner->name) != 0) {
			tdestroy(builds.tree, keep_span);
			builds = (struct builds){ 0 };
		}
		err = name_span(span, &builds, error);
	}
	tdestroy(builds.tree, keep_span);
	return err;
}

static int add_core(struct kmapx_timeline *timeline, const struct kmapx_snapshot *snap,
		    struct kmapx_error *error)
{
	struct kmapx_span core = { .to = KMAPX_FOREVER, .is_first_use = true };
	int err = kmapx_array_reserve(&timeline->spans, 1) ?
			  kmapx_fail_memory(error) :
			  kmapx_mapping_of_core(snap, &core.mapping, error);

	if (err)
		return err;
	core.region = (struct kmapx_region){ core.mapping.start, core.mapping.size,
					     kmapx_core(snap), .kind = KMAPX_TEXT };
	err = kmapx_symfile_id(&core.region, &core.mapping.build_id, error);
	if (!err)
		timeline->spans.at[timeline->spans.count++] = core;
	return err;
}

int kmapx_timeline_init(struct kmapx_timeline *timeline, const struct kmapx_snapshot *snap,
			const struct kmapx_history *history, const struct kmapx_summary *summary,
			struct kmapx_error *error)
{
	struct builder b = { .timeline = timeline,
			     .summary = summary,
			     .history = kmapx_summary_is_on_our_clocks(summary) ? history : NULL };
	int err;

	*timeline = (struct kmapx_timeline){ 0 };
	err = add_core(timeline, snap, error);
	if (!err && ((b.history && (index_loads(&b) || add_departed(&b))) || add_present(&b, snap)))
		err = kmapx_fail_memory(error);
	free(b.loads.at);
	if (err)
		return err;
	return settle_starts(timeline, summary) ? kmapx_fail_memory(error) :
						  name_spans(timeline, error);
}

void kmapx_timeline_deinit(struct kmapx_timeline *timeline)
{
	for (size_t i = 0; i < timeline->spans.count; i++)
		free(timeline->spans.at[i].mapping.path);
	free(timeline->spans.at);
}
