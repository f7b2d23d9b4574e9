// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Works out what perf must be told about the time of a recording: a span for each region of the
 * core and of each load, the generated code that was there from the start, and the file that each
 * span's record names.
 */
#include <search.h>

#include "kernel/generated.h"
#include "model/machine.h"
#include "perf/exact.h"
#include "perf/mmap.h"
#include "util/file.h"

/* Returns the same region in @snap's load of the same build, or NULL. */
static const struct kmapx_region *find_same_build(const struct kmapx_snapshot *snap,
						  const struct kmapx_region *region)
{
	const struct kmapx_owner *module = kmapx_module_find(snap, region->owner->name);
	const struct kmapx_region *same;

	if (!module || !kmapx_build_id_equal(&module->build_id, &region->owner->build_id))
		return NULL;
	same = kmapx_owner_region(module, region->kind);
	return same && same->size == region->size ? same : NULL;
}

/* The history has no symbols of data, so a module that has gone borrows those of another load. */
static const struct kmapx_region *find_data_symbols(const struct kmapx_timeline_input *input,
						    const struct kmapx_region *region)
{
	const struct kmapx_region *same;

	if (region->owner->snapshot == input->snap)
		return region;
	same = find_same_build(input->snap, region);
	if (!same && input->before)
		same = find_same_build(input->before, region);
	return same;
}

static bool has_symbols_for_file(const struct kmapx_region *region)
{
	const struct kmapx_entry_run symbols = kmapx_region_entries(region);
	const struct kmapx_entry *symbol;

	kmapx_array_for_each(symbol, &symbols)
		if (kmapx_symfile_wants(symbol))
			return true;
	return false;
}

/* Returns the region that has @region's symbols, or NULL if @region is not worth a file. */
static const struct kmapx_region *find_symbols(const struct kmapx_timeline_input *input,
					       const struct kmapx_region *region)
{
	const struct kmapx_region *symbols;

	if (kmapx_region_is_code(region))
		return region;
	if (!input->summary->has_data_addresses || region->kind > KMAPX_DATA)
		return NULL;
	symbols = find_data_symbols(input, region);
	/* perf warns of a file that has no symbol. */
	return symbols && has_symbols_for_file(symbols) ? symbols : NULL;
}

/* Adds a span for @region, unless no sample can need it. */
static void add_span(struct kmapx_timeline *timeline, const struct kmapx_region *region,
		     uint64_t from, uint64_t to)
{
	const struct kmapx_summary *summary = timeline->input.summary;
	struct kmapx_span span = { .region = *region, .to = to };
	const struct kmapx_region *symbols;

	if (!region->size || to <= summary->first_time || from > summary->last_time)
		return;
	symbols = find_symbols(&timeline->input, region);
	if (!symbols)
		return;
	span.symbols = *symbols;
	if (from > summary->first_time)
		span.from = from;
	xarray_push(&timeline->spans, span);
}

static void add_loads(struct kmapx_timeline *timeline)
{
	const struct kmapx_summary *summary = timeline->input.summary;
	const struct kmapx_loads *loads = timeline->input.snap->loads;
	const struct kmapx_load_region *entry;

	/* A region has symbols only if an event freed it, or the snapshot still has it. */
	kmapx_array_for_each(entry, &loads->regions) {
		const struct kmapx_time from = kmapx_loads_time(loads, entry->load->maybe_from);
		uint64_t to = KMAPX_FOREVER;

		if (entry->freed)
			to = kmapx_summary_time(summary, kmapx_loads_time(loads, entry->to));
		if (entry->freed || entry->region->owner->snapshot == loads->snap)
			add_span(timeline, entry->region, kmapx_summary_time(summary, from), to);
	}
}

/*
 * Without a history, a module that perf did not list may lie where another was sampled. So only
 * those that it listed get spans, unless it listed none.
 */
static void add_listed_modules(struct kmapx_timeline *timeline)
{
	const struct kmapx_snapshot *snap = timeline->input.snap;
	const bool lists_none = !timeline->input.summary->modules.count;
	bool *is_listed = xcalloc(snap->owners.count, sizeof(*is_listed));
	const struct kmapx_mapping *mapping;
	const struct kmapx_region *region;

	kmapx_array_for_each(mapping, &timeline->input.summary->modules) {
		const struct kmapx_owner *module = kmapx_mapping_find_module(mapping, snap);

		if (module)
			is_listed[module->index] = true;
	}
	kmapx_array_for_each(region, &snap->regions) {
		const struct kmapx_owner *owner = region->owner;

		if (owner->type == KMAPX_OWNER_MODULE && (lists_none || is_listed[owner->index]))
			add_span(timeline, region, 0, KMAPX_FOREVER);
	}
	free(is_listed);
}

/* All of the core that its mapping covers, as one region. */
static struct kmapx_region core_text(const struct kmapx_snapshot *snap,
				     const struct kmapx_mapping *mapping)
{
	return (struct kmapx_region){
		.start = mapping->start,
		.size = mapping->size,
		.owner = kmapx_core(snap),
		.kind = KMAPX_TEXT,
	};
}

/*
 * perf looks for the core's file only in its build-id cache. With the files elsewhere, the text
 * goes into a record like a module's, and the core's record keeps only the last byte.
 */
static void split_core(struct kmapx_timeline *timeline)
{
	struct kmapx_span *core = &timeline->spans.at[0];
	struct kmapx_span text = { .region = core->region, .to = KMAPX_FOREVER };

	text.region.size--;
	text.symbols = text.region;
	core->region.start += text.region.size;
	core->region.size = 1;
	core->mapping.start = core->region.start;
	core->mapping.size = core->region.size;
	xarray_push(&timeline->spans, text);
}

static int add_core(struct kmapx_timeline *timeline, struct kmapx_error *error)
{
	const struct kmapx_timeline_input *input = &timeline->input;
	struct kmapx_span core = { .to = KMAPX_FOREVER, .is_first_use = true };
	const struct kmapx_region *region;

	if (kmapx_mapping_of_core(input->snap, &core.mapping, error))
		return -ENODATA;
	core.region = core_text(input->snap, &core.mapping);
	core.symbols = core.region;
	xarray_push(&timeline->spans, core);
	/* The real vmlinux has the core's data too. */
	if (input->has_vmlinux)
		return 0;

	if (input->own_cache)
		split_core(timeline);
	kmapx_owner_for_each_region(region, kmapx_core(input->snap))
		if (!kmapx_region_is_code(region) && !kmapx_regions_overlap(region, &core.region))
			add_span(timeline, region, 0, KMAPX_FOREVER);
	return 0;
}

/*
 * Trampolines, kprobe pages and BPF programs. The kernel reports only those that come or go while
 * perf listens, and no history has the rest. So a piece of such code that a snapshot has counts as
 * there from the start only if nothing else is known to have been in its place.
 *
 * Each index is numbered as the array that it is made from.
 */
struct generated_finder {
	const struct kmapx_timeline_input *input;
	/* The timeline's spans, and the recording's KSYMBOL records. */
	struct kmapx_range_index spans, ksymbols;
	/* The regions of the two snapshots. Only those of generated code are ever found. */
	struct kmapx_range_index before, after;
};

/* Returns NULL unless @region is generated code, of which each region has one symbol. */
static const char *generated_name(const struct kmapx_region *region)
{
	struct kmapx_entry_run symbols;

	if (region->owner->type != KMAPX_OWNER_GENERATED)
		return NULL;
	symbols = kmapx_region_entries(region);
	return symbols.count == 1 ? kmapx_entry_name(region->owner, symbols.at) : NULL;
}

static struct kmapx_range_index index_generated(const struct kmapx_snapshot *snap)
{
	struct kmapx_ranges ranges = { 0 };
	const struct kmapx_region *region;

	kmapx_array_for_each(region, &snap->regions)
		kmapx_ranges_add(&ranges, region->start, generated_name(region) ? region->size : 0);
	return kmapx_ranges_index(&ranges);
}

/* Returns the recording's earliest KSYMBOL record about @piece's memory, or NULL. */
static const struct kmapx_ksymbol *first_ksymbol(const struct generated_finder *finder,
						 const struct kmapx_ksymbol *piece)
{
	struct kmapx_range_search search = kmapx_ranges_search(&finder->ksymbols, piece->start,
							       piece->size);
	const struct kmapx_ksymbol *all = finder->input->summary->ksymbols.at;
	const struct kmapx_ksymbol *first = NULL;
	size_t i;

	/* Records of the same time count in the file's order. */
	while (kmapx_ranges_next(&search, &i))
		if (!first || all[i].time < first->time ||
		    (all[i].time == first->time && &all[i] < first))
			first = &all[i];
	return first;
}

/* Whether the later snapshot has other generated code in @piece's memory. */
static bool is_replaced_after(const struct generated_finder *finder,
			      const struct kmapx_ksymbol *piece)
{
	struct kmapx_range_search search = kmapx_ranges_search(&finder->after, piece->start,
							       piece->size);
	size_t i;

	while (kmapx_ranges_next(&search, &i)) {
		const struct kmapx_region *later = &finder->input->snap->regions.at[i];
		const char *name = generated_name(later);

		if (later->start != piece->start || !name || strcmp(name, piece->name) != 0)
			return true;
	}
	return false;
}

/* Whether @piece, which is @owner's, was there at the start and perf was not told of it. */
static bool was_there_at_start(const struct generated_finder *finder,
			       const struct kmapx_owner *owner, const struct kmapx_ksymbol *piece)
{
	const struct kmapx_snapshot *before = finder->input->before;
	const struct kmapx_ksymbol *first = first_ksymbol(finder, piece);

	if (owner->snapshot == before)
		return first ? first->is_unregister : !is_replaced_after(finder, piece);
	/* BPF programs come and go all the time, so a later snapshot alone says little of them. */
	if (!before && strcmp(owner->name, KMAPX_BPF_OWNER) == 0)
		return false;
	return !first && !kmapx_ranges_overlap(&finder->before, piece->start, piece->size);
}

static void add_generated_of(struct kmapx_timeline *timeline, const struct generated_finder *finder,
			     const struct kmapx_snapshot *snap)
{
	const struct kmapx_region *region;

	kmapx_array_for_each(region, &snap->regions) {
		const struct kmapx_ksymbol piece = {
			.start = region->start,
			.size = region->size,
			.name = generated_name(region),
		};

		if (!piece.name || kmapx_ranges_overlap(&finder->spans, piece.start, piece.size))
			continue;
		if (was_there_at_start(finder, region->owner, &piece))
			xarray_push(&timeline->initial_ksymbols, piece);
	}
}

static void add_generated(struct kmapx_timeline *timeline)
{
	const struct kmapx_timeline_input *input = &timeline->input;
	struct generated_finder finder = { .input = input };
	struct kmapx_ranges ranges = { 0 };
	const struct kmapx_ksymbol *ksymbol;
	const struct kmapx_span *span;

	kmapx_array_for_each(span, &timeline->spans)
		kmapx_ranges_add(&ranges, span->region.start, span->region.size);
	finder.spans = kmapx_ranges_index(&ranges);
	kmapx_array_for_each(ksymbol, &input->summary->ksymbols)
		kmapx_ranges_add(&ranges, ksymbol->start, ksymbol->size);
	finder.ksymbols = kmapx_ranges_index(&ranges);

	if (input->before) {
		finder.before = index_generated(input->before);
		finder.after = index_generated(input->snap);
		add_generated_of(timeline, &finder, input->before);
	}
	add_generated_of(timeline, &finder, input->snap);

	kmapx_range_index_deinit(&finder.spans);
	kmapx_range_index_deinit(&finder.ksymbols);
	kmapx_range_index_deinit(&finder.before);
	kmapx_range_index_deinit(&finder.after);
}

/*
 * With the real vmlinux and no module, no record would show that the recording is exact. This one
 * does, and unmaps nothing.
 */
static void add_signature(struct kmapx_timeline *timeline)
{
	const struct kmapx_ksymbol signature = {
		.start = UINT64_MAX,
		.name = KMAPX_PERF_FOLDER "/vmlinux",
		.is_unregister = true,
	};

	xarray_push(&timeline->initial_ksymbols, signature);
}

/* Puts the core's record first, and keeps together the spans that may share a file. */
static int compare_spans(const void *left, const void *right)
{
	const struct kmapx_span *a = left, *b = right;
	const int name_order = strcmp(a->region.owner->name, b->region.owner->name);

	if (a->mapping.is_core != b->mapping.is_core)
		return KMAPX_COMPARE(b->mapping.is_core, a->mapping.is_core);
	if (a->region.owner->type != b->region.owner->type)
		return KMAPX_COMPARE(a->region.owner->type, b->region.owner->type);
	if (name_order)
		return name_order;
	if (a->region.kind != b->region.kind)
		return KMAPX_COMPARE(a->region.kind, b->region.kind);
	if (a->from != b->from)
		return KMAPX_COMPARE(a->from, b->from);
	return KMAPX_COMPARE(a->region.start, b->region.start);
}

/* The different files among the spans of one name and kind of region. */
struct builds {
	/* The first span that uses each, by id. */
	void *tree;
	unsigned int count;
};

static void keep_span(void *span)
{
}

/* Leaves an empty set. */
static void builds_deinit(struct builds *builds)
{
	tdestroy(builds->tree, keep_span);
	*builds = (struct builds){ 0 };
}

static int compare_ids(const void *left, const void *right)
{
	const struct kmapx_span *a = left, *b = right;

	return kmapx_compare_ids(&a->mapping.build_id, &b->mapping.build_id);
}

/* Numbers the build of the span at @index, which shares the file of an earlier one if it can. */
static void number_build(struct builds *builds, struct kmapx_span *span, size_t index)
{
	void *node = xcheck_pointer(tsearch(span, &builds->tree, compare_ids));
	const struct kmapx_span *first = *(const struct kmapx_span **)node;

	span->is_first_use = first == span;
	if (span->is_first_use) {
		span->first_use = index;
		span->build = ++builds->count;
	} else {
		span->first_use = first->first_use;
		span->build = first->build;
	}
}

/*
 * perf knows a module by its file's name alone, so each file needs its own: "xfs.ko",
 * "xfs.init.ko", and "xfs.2.ko" for another build. Returns the path, to free().
 */
static char *make_path(const struct kmapx_span *span, const char *own_cache)
{
	const struct kmapx_region *region = &span->region;
	struct kmapx_path folder = { KMAPX_PERF_FOLDER };
	char kind[64] = "";
	char build[16] = "";

	if (region->kind == KMAPX_INIT_TEXT)
		snprintf(kind, sizeof(kind), ".init");
	else if (region->kind != KMAPX_TEXT)
		snprintf(kind, sizeof(kind), ".%s", kmapx_region_kind(region));
	if (span->build > 1)
		snprintf(build, sizeof(build), ".%u", span->build);
	if (own_cache)
		folder = kmapx_path_of("%s" KMAPX_PERF_FOLDER "/%s", own_cache,
				       kmapx_build_id_format(&span->mapping.build_id).text);
	return kmapx_mapping_path(folder.text, region->owner->name,
				  kmapx_path_of("%s%s.ko", kind, build).text);
}

/* Gives each span but the core's a mapping, with its file's id and path. */
static int assign_files(struct kmapx_timeline *timeline, struct kmapx_error *error)
{
	KMAPX_CLEANUP(builds_deinit) struct builds builds = { 0 };

	kmapx_array_sort(&timeline->spans, compare_spans);
	for (size_t i = 1; i < timeline->spans.count; i++) {
		struct kmapx_span *span = &timeline->spans.at[i];
		const struct kmapx_region *previous = &timeline->spans.at[i - 1].region;
		struct kmapx_mapping *mapping = &span->mapping;
		int err = kmapx_id_derive(&mapping->build_id, &span->symbols, false, error);

		if (err)
			return err;
		if (span->region.kind != previous->kind ||
		    strcmp(span->region.owner->name, previous->owner->name) != 0)
			builds_deinit(&builds);
		number_build(&builds, span, i);

		mapping->start = span->region.start;
		mapping->size = span->region.size;
		mapping->path = make_path(span, timeline->input.own_cache);
		if (strlen(mapping->path) > PERF_PATH_MAX)
			return kmapx_fail(error, ENAMETOOLONG,
					  "a module's name is too long for perf: %.80s...",
					  mapping->path);
	}
	return 0;
}

int kmapx_derive_core_id(const struct kmapx_snapshot *snap, struct kmapx_build_id *id,
			 struct kmapx_error *error)
{
	struct kmapx_mapping mapping;
	struct kmapx_region text;

	if (kmapx_mapping_of_core(snap, &mapping, error))
		return -ENODATA;
	text = core_text(snap, &mapping);
	free(mapping.path);
	return kmapx_id_derive(id, &text, true, error);
}

int kmapx_timeline_init(struct kmapx_timeline *timeline, const struct kmapx_timeline_input *input,
			struct kmapx_error *error)
{
	const struct kmapx_summary *summary = input->summary;

	*timeline = (struct kmapx_timeline){ .input = *input, .kernel = input->snap->kernel };
	kmapx_kernel_set_byte_order(&timeline->kernel, summary->recording->big_endian);
	/* Where perf writes MMAPs, its tools for tracepoints (sched, lock) may ignore MMAP2s. */
	timeline->has_plain_mmaps = summary->has_plain_mmap && summary->has_tracepoints &&
				    !summary->recording->is_pipe;
	if (add_core(timeline, error))
		return -ENODATA;
	if (input->snap->loads && kmapx_summary_is_on_our_clocks(summary))
		add_loads(timeline);
	else
		add_listed_modules(timeline);
	add_generated(timeline);
	if (input->has_vmlinux && timeline->spans.count == 1)
		add_signature(timeline);

	if (kmapx_derive_core_id(input->snap, &timeline->derived_core_id, error))
		return -EINVAL;
	if (!input->has_vmlinux)
		timeline->spans.at[0].mapping.build_id = timeline->derived_core_id;
	return assign_files(timeline, error);
}

void kmapx_timeline_deinit(struct kmapx_timeline *timeline)
{
	struct kmapx_span *span;

	kmapx_array_for_each(span, &timeline->spans) {
		free(span->mapping.path);
		free(span->callers.offsets.at);
	}
	free(timeline->spans.at);
	free(timeline->initial_ksymbols.at);
}
