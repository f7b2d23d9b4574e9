// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes a span of each region in the table of loads, with its times on the recording's clock. */
#include "perf/timeline.h"
#include "perf/mappings.h"
#include "perf/symfile.h"

struct builder {
	struct kmapx_timeline *timeline;
	const struct kmapx_timeline_input *input;
	const struct kmapx_summary *summary;
};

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

static int add_span(struct builder *b, const struct kmapx_region *region, uint64_t from,
		    uint64_t to)
{
	const struct kmapx_region *named = find_symbols(b, region);
	struct kmapx_span span = { .region = *region, .to = to };

	if (from > b->summary->first_time)
		span.from = from;
	if (!named || !region->size || to <= b->summary->first_time ||
	    span.from > b->summary->last_time)
		return 0;
	span.named = *named;
	return kmapx_array_push(&b->timeline->spans, span);
}

static uint64_t time_of(const struct builder *b, size_t moment)
{
	return kmapx_summary_time(b->summary, kmapx_loads_time(b->input->snap->loads, moment));
}

/* A region has symbols only if the snapshot still has it, or an event freed it. */
static int add_loads(struct builder *b, const struct kmapx_loads *loads)
{
	const struct kmapx_load_region *entry;

	kmapx_array_for_each(entry, &loads->regions) {
		uint64_t to = entry->freed ? time_of(b, entry->to) : KMAPX_FOREVER;

		if (!entry->freed && entry->region->owner->snapshot != loads->snap)
			continue;
		if (add_span(b, entry->region, time_of(b, entry->load->maybe_from), to))
			return -ENOMEM;
	}
	return 0;
}

/* Without a history, a module that perf did not see may lie where another was sampled. */
static int add_seen_modules(struct builder *b, const struct kmapx_snapshot *snap)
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
	kmapx_array_for_each(region, &snap->regions)
		if (!err && region->owner->type == KMAPX_OWNER_MODULE &&
		    (!b->summary->modules.count || seen[region->owner->index]))
			err = add_span(b, region, 0, KMAPX_FOREVER);
	free(seen);
	return err;
}

static int add_modules(struct builder *b)
{
	const struct kmapx_snapshot *snap = b->input->snap;

	if (snap->loads && kmapx_summary_is_on_our_clocks(b->summary))
		return add_loads(b, snap->loads);
	return add_seen_modules(b, snap);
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
			err = add_span(b, region, 0, KMAPX_FOREVER);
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
	struct builder b = { .timeline = timeline, .input = input, .summary = input->summary };
	int err;

	/* Where perf writes MMAPs, its tools for tracepoints, such as sched and lock, may ignore
	 * MMAP2s. */
	*timeline = (struct kmapx_timeline){ .has_plain_mmaps = b.summary->has_plain_mmap &&
								b.summary->has_fields &&
								!b.summary->recording->is_pipe };
	err = add_core(&b, error);
	if (!err && (add_modules(&b) || kmapx_timeline_add_generated(timeline, input) ||
		     add_signature(timeline, input)))
		err = kmapx_fail_memory(error);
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
