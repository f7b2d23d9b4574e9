// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decides what each of a timeline's files can be given, and which of those in the cache must be
 * written or written again. cache.h says what "debug", "elf" and "names" are.
 *
 * An id stands for a region's symbols alone, so its files can gain code, lines and callers later,
 * for every recording that uses them. They never lose any.
 */
#include "perf/cache.h"
#include "perf/exact.h"

/* One id's files while they are made. */
struct entry {
	const struct kmapx_cache_fill *fill;
	/* The first span that uses them. */
	const struct kmapx_span *span;
	struct kmapx_symfile file;
	/* The recording has callers that the cached files lack. */
	bool gains_callers;

	/* What @file may borrow from: the cached "elf", and a .ko's code and DWARF. */
	struct kmapx_elf_file cached;
	uint8_t *ko_code;
	Dwfl *dwfl;
};

static void entry_deinit(struct entry *entry)
{
	if (entry->cached.elf)
		kmapx_elf_file_close(&entry->cached);
	dwfl_end(entry->dwfl);
	free(entry->ko_code);
	free(entry->file.callers.offsets.at);
	free(entry->file.callees.list.at);
}

static bool open_cached(struct kmapx_elf_file *file, const char *cache,
			const struct kmapx_build_id *id, const char *name)
{
	struct kmapx_error ignored;

	return kmapx_elf_file_open(file, kmapx_cache_path(cache, id, name).text, &ignored) == 0;
}

static bool has_section(const char *cache, const struct kmapx_build_id *id, const char *name,
			const char *section)
{
	struct kmapx_elf_file file;
	bool is_found;

	if (!open_cached(&file, cache, id, name))
		return false;
	is_found = kmapx_elf_section(file.elf, section);
	kmapx_elf_file_close(&file);
	return is_found;
}

/* Whether the cached code is from the running kernel, and has its callees or markers. */
static bool has_best_code(const char *cache, const struct kmapx_mapping *mapping)
{
	const char *section = mapping->is_core ? KMAPX_MARKERS_SECTION : KMAPX_LIVE_SECTION;

	return kmapx_cache_has_code(cache, &mapping->build_id) &&
	       has_section(cache, &mapping->build_id, "elf", section);
}

/* Returns the span that has the core's samples: see split_core() in timeline.c. */
static const struct kmapx_span *core_text(const struct kmapx_cache_fill *fill)
{
	const struct kmapx_span *spans = fill->timeline->spans.at;

	if (fill->timeline->input.own_cache && kmapx_id_is_derived(&spans[0].mapping.build_id))
		return &spans[1];
	return &spans[0];
}

bool kmapx_cache_fill_wants_core_code(const struct kmapx_cache_fill *fill)
{
	const struct kmapx_mapping *text = &core_text(fill)->mapping;

	return kmapx_id_is_derived(&text->build_id) && !has_best_code(fill->cache, text);
}

/* Joins the callers that earlier recordings needed with those of this one. */
static void take_callers(struct entry *entry)
{
	const char *name = kmapx_id_is_derived(&entry->file.id) ? "debug" : "names";
	struct kmapx_callers *callers = &entry->file.callers;
	struct kmapx_elf_file cached;
	const uint64_t *offset;
	size_t nr_cached;

	if (open_cached(&cached, entry->fill->cache, &entry->file.id, name)) {
		kmapx_callers_read(callers, &cached);
		kmapx_elf_file_close(&cached);
	}
	nr_cached = callers->offsets.count;
	kmapx_array_for_each(offset, &entry->span->callers.offsets)
		kmapx_callers_add(callers, *offset);
	entry->gains_callers = callers->offsets.count > nr_cached;
}

/* Returns the span of the load that @capture was copied from, or NULL. */
static const struct kmapx_span *find_captured_span(const struct kmapx_timeline *timeline,
						   const struct kmapx_capture *capture)
{
	const struct kmapx_span *span;

	kmapx_array_for_each(span, &timeline->spans) {
		const struct kmapx_region *region = &span->region;

		if (region->owner->has_load_id && region->owner->load_id == capture->load_id &&
		    region->kind == capture->kind && region->size == capture->size)
			return span;
	}
	return NULL;
}

static void take_captured_code(struct entry *entry, struct kmapx_span_index *index)
{
	const struct kmapx_cache_fill *fill = entry->fill;
	const struct kmapx_capture *capture = kmapx_captures_find(fill->captures,
								  entry->file.region);
	const struct kmapx_span *span;

	if (!capture)
		return;
	entry->file.code = capture->bytes;
	entry->file.code_is_live = true;
	/* The code's relative addresses hold only for the load that it was copied from. */
	span = find_captured_span(fill->timeline, capture);
	if (span)
		kmapx_callees_find(&entry->file.callees, capture->bytes, span, index,
				   fill->search->snap);
}

/* In a file with code, the callees are the global symbols that lie in no section. */
static void take_cached_callees(struct entry *entry)
{
	struct kmapx_sizes symbols = { 0 };
	const struct kmapx_size *symbol;
	struct kmapx_error ignored;

	kmapx_sizes_read_elf(&symbols, entry->cached.elf, &ignored);
	kmapx_array_for_each(symbol, &symbols.list) {
		const struct kmapx_callee callee = {
			.name = symbol->name,
			.offset = symbol->value,
			.size = symbol->size,
		};

		if (symbol->section == SHN_ABS && symbol->is_global)
			xarray_push(&entry->file.callees.list, callee);
	}
	free(symbols.list.at);
}

/* Carries the code over from an "elf" that is about to be replaced. */
static void take_cached_code(struct entry *entry)
{
	struct kmapx_elf_file cached;
	const Elf_Data *text;

	if (!open_cached(&cached, entry->fill->cache, &entry->file.id, "elf"))
		return;
	entry->cached = cached;
	text = elf_getdata(kmapx_elf_section(entry->cached.elf, ".text"), NULL);
	if (!text || text->d_size != entry->file.region->size)
		return;
	entry->file.code = text->d_buf;
	entry->file.code_is_live = kmapx_elf_section(entry->cached.elf, KMAPX_LIVE_SECTION);
	take_cached_callees(entry);
}

static void take_ko_code(struct entry *entry)
{
	struct kmapx_elf_file ko;

	if (!kmapx_debug_search_module(entry->fill->search, entry->file.region->owner,
				       kmapx_elf_file_has_code, &ko))
		return;
	entry->ko_code = kmapx_ko_code(&ko, entry->file.region);
	entry->file.code = entry->ko_code;
	kmapx_elf_file_close(&ko);
}

static void take_ko_lines(struct entry *entry)
{
	struct kmapx_elf_file ko;

	if (!kmapx_debug_search_module(entry->fill->search, entry->file.region->owner,
				       kmapx_elf_file_has_lines, &ko))
		return;
	entry->file.dwarf = kmapx_ko_dwarf(&ko, entry->file.region, &entry->dwfl);
	kmapx_elf_file_close(&ko);
}

/* "elf" goes first, because "debug" and "names" tell a later run that nothing is left to do. */
static int write_files(const struct entry *entry, bool writes_elf, bool writes_debug,
		       struct kmapx_error *error)
{
	struct kmapx_symfile without_code = entry->file;

	if (writes_elf && entry->file.code &&
	    kmapx_cache_put(entry->fill->cache, &entry->file, error))
		return -EIO;
	without_code.code = NULL;
	return writes_debug ? kmapx_cache_put(entry->fill->cache, &without_code, error) : 0;
}

/* A debug file may be tens of megabytes, so only a module's own code with samples gets one. */
static bool is_worth_a_search(const struct kmapx_span *span)
{
	return span->is_sampled && kmapx_id_is_for_code(&span->mapping.build_id) &&
	       span->region.kind < KMAPX_TRAMPOLINES;
}

/* The running kernel's code is the best, the cached code comes next, and the .ko's is the last. */
static void take_better_code(struct entry *entry, struct kmapx_span_index *index, bool had_code)
{
	const struct kmapx_cache_fill *fill = entry->fill;

	if (entry->span == core_text(fill)) {
		entry->file.code = fill->core_code;
		entry->file.code_is_live = true;
	} else if (!has_best_code(fill->cache, &entry->span->mapping)) {
		take_captured_code(entry, index);
	}
	if (!entry->file.code && !had_code && is_worth_a_search(entry->span))
		take_ko_code(entry);
}

/* For any span but that of the core's record. */
static int fill_module(struct entry *entry, struct kmapx_span_index *index,
		       struct kmapx_error *error)
{
	const char *cache = entry->fill->cache;
	const struct kmapx_build_id *id = &entry->file.id;
	const bool had_code = kmapx_cache_has_code(cache, id);
	const bool had_debug = kmapx_cache_has(cache, id, "debug");
	bool writes_elf = true;
	bool writes_debug;

	take_better_code(entry, index, had_code);
	if (kmapx_cache_has(cache, id, "names")) {
		/* The cached files have lines, so a file that replaces one must have them too. */
		if (entry->file.code || entry->gains_callers)
			take_ko_lines(entry);
		writes_elf = entry->file.dwarf || !had_code;
		writes_debug = entry->file.dwarf && entry->gains_callers;
	} else {
		if (is_worth_a_search(entry->span))
			take_ko_lines(entry);
		if (entry->file.dwarf && had_code && !entry->file.code)
			take_cached_code(entry);
		writes_debug = entry->file.dwarf || entry->gains_callers;
	}
	if (write_files(entry, writes_elf, writes_debug || !had_debug, error))
		return -EIO;
	if (!entry->fill->timeline->input.own_cache)
		return 0;
	return kmapx_cache_link_to_debug(entry->span->mapping.path, error);
}

static int fill_core(struct entry *entry, struct kmapx_error *error)
{
	const struct kmapx_cache_fill *fill = entry->fill;
	bool is_debug_current;

	if (!kmapx_id_is_derived(&entry->file.id))
		return kmapx_cache_put_vmlinux(fill->cache, fill->search->vmlinux.text,
					       !fill->timeline->input.own_cache, &entry->file,
					       error);

	if (entry->span == core_text(fill))
		entry->file.code = fill->core_code;
	/* perf takes the core's symbols from the file with the code, so that needs the callers. */
	if (!entry->file.code && entry->gains_callers)
		take_cached_code(entry);
	is_debug_current = !entry->gains_callers && has_section(fill->cache, &entry->file.id,
								"debug", KMAPX_MARKERS_SECTION);
	return write_files(entry, true, !is_debug_current, error);
}

int kmapx_cache_fill_run(const struct kmapx_cache_fill *fill, struct kmapx_error *error)
{
	KMAPX_CLEANUP(kmapx_span_index_deinit) struct kmapx_span_index index;
	const struct kmapx_span *span;

	kmapx_span_index_init(&index, fill->timeline);
	kmapx_array_for_each(span, &fill->timeline->spans) {
		KMAPX_CLEANUP(entry_deinit) struct entry entry = {
			.fill = fill,
			.span = span,
			.file.kernel = &fill->timeline->kernel,
			.file.region = &span->symbols,
			.file.is_core = span->mapping.is_core,
			.file.id = span->mapping.build_id,
		};
		int err;

		if (!span->is_first_use)
			continue;
		take_callers(&entry);
		if (span->mapping.is_core)
			err = fill_core(&entry, error);
		else
			err = fill_module(&entry, &index, error);
		if (err)
			return err;
	}
	return 0;
}
