// SPDX-License-Identifier: GPL-2.0-or-later
/* Lays the history over the snapshot, to give each region a start and an end. */
#include "perf/timeline.h"
#include "perf/mappings.h"
#include "perf/symfile.h"
#include "perf/vacated.h"

/* What the history says of one load. A time of 0 is unknown. */
struct load {
	uint64_t id, loaded;
	bool init_freed, unloaded;
};

struct builder {
	struct kmapx_timeline *timeline;
	const struct kmapx_timeline_input *input;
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

/* The same region in @snap's load of the same build, or NULL. */
static const struct kmapx_region *twin_in(const struct kmapx_snapshot *snap,
					  const struct kmapx_region *region)
{
	const struct kmapx_owner *module = snap ? kmapx_module_find(snap, region->owner->name) :
						  NULL;
	const struct kmapx_region *twin = module ? kmapx_owner_region(module, region->kind) : NULL;

	return twin && twin->size == region->size &&
			       kmapx_build_id_equal(&module->build_id, &region->owner->build_id) ?
		       twin :
		       NULL;
}

/* perf warns of a file that has no symbol. */
static bool has_variable(const struct kmapx_region *region)
{
	const struct kmapx_entry_run symbols = kmapx_region_entries(region);
	const struct kmapx_entry *symbol;

	kmapx_array_for_each(symbol, &symbols)
		if (kmapx_symfile_wants(symbol))
			return true;
	return false;
}

/* NULL if it is not worth a file. The history has no symbols of data. */
static const struct kmapx_region *find_symbols(const struct builder *b,
					       const struct kmapx_region *region)
{
	const struct kmapx_region *named = region;

	if (kmapx_region_is_code(region))
		return region;
	if (!b->summary->has_data || region->kind > KMAPX_DATA)
		return NULL;
	if (region->owner->snapshot != b->input->snap) {
		named = twin_in(b->input->snap, region);
		named = named ? named : twin_in(b->input->before, region);
	}
	return named && has_variable(named) ? named : NULL;
}

static int add_span(struct builder *b, const struct kmapx_region *region, uint64_t to)
{
	const struct kmapx_region *named = find_symbols(b, region);
	struct kmapx_span span = { .region = *region,
				   .from = kmapx_owner_is_core(region->owner) ?
						   0 :
						   load_of(b, region->owner).loaded,
				   .to = to };

	if (!named || !region->size || to <= b->summary->first_time ||
	    span.from > b->summary->last_time)
		return 0;
	span.named = *named;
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

		if (!err && region->owner->type == KMAPX_OWNER_MODULE &&
		    !(region->kind == KMAPX_INIT_TEXT ? load.init_freed : load.unloaded) &&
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

/*
 * perf looks for the core's file only in its build-id cache. Without that, the text goes into a
 * module's record, and the core's keeps only the last byte.
 */
static int add_core(struct builder *b, struct kmapx_error *error)
{
	const struct kmapx_timeline_input *input = b->input;
	struct kmapx_span core = { .to = KMAPX_FOREVER, .is_first_use = true }, *added;
	const struct kmapx_region *region;
	int err = kmapx_array_reserve(&b->timeline->spans, 1) ?
			  kmapx_fail_memory(error) :
			  kmapx_mapping_of_core(input->snap, &core.mapping, error);

	if (err)
		return err;
	core.region = core.named = kmapx_core_region(input->snap, &core.mapping);
	added = &b->timeline->spans.at[b->timeline->spans.count++];
	*added = core;
	if (input->has_vmlinux)
		return 0;
	if (input->own_cache) {
		struct kmapx_span text = { .region = core.region, .to = KMAPX_FOREVER };

		text.region.size--;
		text.named = text.region;
		added->region.start = added->mapping.start += text.region.size;
		added->region.size = added->mapping.size = 1;
		err = kmapx_array_push(&b->timeline->spans, text);
	}
	kmapx_array_for_each(region, &input->snap->regions)
		if (!err && region->owner == core.region.owner && !kmapx_region_is_code(region) &&
		    !kmapx_regions_overlap(region, &core.region))
			err = add_span(b, region, KMAPX_FOREVER);
	return err ? kmapx_fail_memory(error) : 0;
}

/* With the real vmlinux and no module, only this record, which unmaps nothing, shows that it is
 * exact. */
static int add_signature(struct kmapx_timeline *timeline, const struct kmapx_timeline_input *input)
{
	const struct kmapx_ksymbol signature = { .start = UINT64_MAX,
						 .name = KMAPX_PERF_FOLDER "/vmlinux",
						 .goes = true };

	return input->has_vmlinux && timeline->spans.count == 1 ?
		       kmapx_array_push(&timeline->generated, signature) :
		       0;
}

int kmapx_timeline_init(struct kmapx_timeline *timeline, const struct kmapx_timeline_input *input,
			struct kmapx_error *error)
{
	struct builder b = { .timeline = timeline,
			     .input = input,
			     .summary = input->summary,
			     .history = kmapx_summary_is_on_our_clocks(input->summary) ?
						input->history :
						NULL };
	int err;

	/* Where perf writes MMAPs, its tools for tracepoints, such as sched and lock, may ignore
	 * MMAP2s. */
	*timeline = (struct kmapx_timeline){ .has_plain_mmaps = b.summary->has_plain_mmap &&
								b.summary->has_fields &&
								!b.summary->recording->is_pipe };
	err = add_core(&b, error);
	if (!err &&
	    ((b.history && (index_loads(&b) || add_departed(&b))) || add_present(&b, input->snap) ||
	     settle_starts(timeline, input->summary) ||
	     kmapx_timeline_add_generated(timeline, input) || add_signature(timeline, input)))
		err = kmapx_fail_memory(error);
	free(b.loads.at);
	return err ? err : kmapx_timeline_name(timeline, input, error);
}

void kmapx_timeline_deinit(struct kmapx_timeline *timeline)
{
	for (size_t i = 0; i < timeline->spans.count; i++) {
		free(timeline->spans.at[i].mapping.path);
		free(timeline->spans.at[i].callers.offsets.at);
	}
	free(timeline->spans.at);
	free(timeline->generated.at);
}
