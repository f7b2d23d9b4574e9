// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An id stands for a region's symbols alone, so its files can gain code and lines later, for every
 * recording that uses them. They never lose any.
 */
#include "perf/supply.h"
#include "perf/callees.h"
#include "perf/ko_layout.h"
#include "perf/markers.h"

/* One id's files while they are made, and what those borrow from. */
struct entry {
	const struct kmapx_supply *supply;
	struct kmapx_symfile file;
	struct kmapx_elf_file cached;
	bool is_cached_open, gains_callers;
	uint8_t *ko_code;
	Dwfl *dwfl;
};

static bool has_section(const char *cache, const struct kmapx_build_id *id, const char *name,
			const char *section)
{
	struct kmapx_elf_file file;
	struct kmapx_error ignored;
	bool has;

	if (kmapx_elf_file_open(&file, kmapx_cache_path(cache, id, name).text, &ignored))
		return false;
	has = kmapx_elf_file_section(&file, section);
	kmapx_elf_file_close(&file);
	return has;
}

/* Whether the cached code is from the running kernel, and has its callees or markers. */
static bool has_best_code(const char *cache, const struct kmapx_build_id *id, bool is_core)
{
	return kmapx_cache_has_code(cache, id) &&
	       has_section(cache, id, "elf", is_core ? KMAPX_MARKERS_SECTION : KMAPX_LIVE_SECTION);
}

/* The span that has the core's samples. In a cache of our own, that is the one after the core's
 * record. */
static const struct kmapx_span *core_text(const struct kmapx_supply *supply)
{
	const struct kmapx_span *core = supply->timeline->spans.at;

	return supply->is_own_cache && kmapx_symfile_is_derived(&core->mapping.build_id) ?
		       core + 1 :
		       core;
}

bool kmapx_supply_lacks_core_code(const struct kmapx_supply *supply)
{
	const struct kmapx_mapping *text = &core_text(supply)->mapping;

	return kmapx_symfile_is_derived(&text->build_id) &&
	       !has_best_code(supply->cache, &text->build_id, text->is_core);
}

static int merge_callers(struct entry *e, const struct kmapx_span *span)
{
	const char *name = kmapx_symfile_is_derived(&e->file.id) ? "debug" : "names";
	struct kmapx_callers *all = &e->file.callers;
	struct kmapx_elf_file cached;
	struct kmapx_error ignored;
	size_t nr_cached;
	int err = 0;

	if (kmapx_elf_file_open(&cached, kmapx_cache_path(e->supply->cache, &e->file.id, name).text,
				&ignored) == 0) {
		err = kmapx_callers_read(all, &cached);
		kmapx_elf_file_close(&cached);
	}
	nr_cached = all->offsets.count;
	for (size_t i = 0; !err && i < span->callers.offsets.count; i++)
		err = kmapx_callers_add(all, span->callers.offsets.at[i]);
	e->gains_callers = all->offsets.count > nr_cached;
	return err;
}

static int take_captured_code(struct entry *e, struct kmapx_span_index *index)
{
	const struct kmapx_capture *capture = kmapx_captures_find(e->supply->captures,
								  e->file.region);
	const struct kmapx_span *span;

	if (!capture)
		return 0;
	e->file.code = capture->bytes;
	e->file.code_is_live = true;
	/* Its relative addresses hold for the load that it was copied from. */
	kmapx_array_for_each(span, &e->supply->timeline->spans)
		if (span->region.owner->has_load_id &&
		    span->region.owner->load_id == capture->load_id &&
		    span->region.kind == capture->kind && span->region.size == capture->size) {
			kmapx_callees_find(&e->file.callees, capture->bytes, span, index,
					   e->supply->search->snap);
			break;
		}
	return 0;
}

static int take_cached_code(struct entry *e)
{
	struct kmapx_sizes symbols = { 0 };
	const struct kmapx_size *symbol;
	struct kmapx_error ignored;
	const Elf_Data *text;
	int err = 0;

	e->is_cached_open =
		kmapx_elf_file_open(&e->cached,
				    kmapx_cache_path(e->supply->cache, &e->file.id, "elf").text,
				    &ignored) == 0;
	text = e->is_cached_open ? elf_getdata(kmapx_elf_file_section(&e->cached, ".text"), NULL) :
				   NULL;
	if (!text || text->d_size != e->file.region->size)
		return 0;
	e->file.code = text->d_buf;
	e->file.code_is_live = kmapx_elf_file_section(&e->cached, KMAPX_LIVE_SECTION);
	kmapx_sizes_read_elf(&symbols, e->cached.elf, &ignored);
	kmapx_array_for_each(symbol, &symbols.list)
		if (!err && symbol->section == SHN_ABS && symbol->is_global)
			err = kmapx_array_push(&e->file.callees.list,
					       ((struct kmapx_callee){ symbol->name, symbol->value,
								       symbol->size }));
	free(symbols.list.at);
	return err;
}

static void take_ko_code(struct entry *e)
{
	struct kmapx_elf_file ko;

	if (!kmapx_debug_search_module(e->supply->search, e->file.region->owner,
				       kmapx_elf_file_has_code, &ko))
		return;
	e->file.code = e->ko_code = kmapx_ko_code(&ko, e->file.region);
	kmapx_elf_file_close(&ko);
}

static void take_ko_lines(struct entry *e)
{
	struct kmapx_elf_file ko;

	if (!kmapx_debug_search_module(e->supply->search, e->file.region->owner,
				       kmapx_elf_file_has_lines, &ko))
		return;
	e->file.dwarf = kmapx_ko_dwarf(&ko, e->file.region, &e->dwfl);
	kmapx_elf_file_close(&ko);
}

static int put(const struct entry *e, bool with_code, struct kmapx_error *error)
{
	struct kmapx_symfile file = e->file;

	if (!with_code)
		file.code = NULL;
	return kmapx_cache_put(e->supply->cache, &file, &e->supply->search->snap->kernel, error);
}

/* The file with the code goes first: the others tell a later run that nothing is left to do. */
static int put_both(const struct entry *e, bool with_code, bool without, struct kmapx_error *error)
{
	int err = with_code && e->file.code ? put(e, true, error) : 0;

	return err || !without ? err : put(e, false, error);
}

/*
 * Code comes from a capture, or else stays as it is, or else comes from the .ko. Lines are looked
 * for if the cache has none, and again whenever a file that has them must be rewritten; if they are
 * not found then, it stays as it is. A debug file may be tens of megabytes, so only code with
 * samples gets one.
 */
static int fill_module(struct entry *e, const struct kmapx_span *span,
		       struct kmapx_span_index *index, struct kmapx_error *error)
{
	const char *cache = e->supply->cache;
	const struct kmapx_build_id *id = &e->file.id;
	bool has_lines = kmapx_cache_has(cache, id, "names"),
	     has_code = kmapx_cache_has_code(cache, id);
	bool may_search = span->is_sampled && kmapx_symfile_is_for_code(id) &&
			  span->region.kind < KMAPX_TRAMPOLINES;
	bool gains_lines, keeps_lines;

	if (span == core_text(e->supply)) {
		e->file.code = e->supply->core_code;
		e->file.code_is_live = true;
	} else if (!has_best_code(cache, id, false) && take_captured_code(e, index)) {
		return kmapx_fail_memory(error);
	}
	if (may_search && !has_code && !e->file.code)
		take_ko_code(e);
	if (has_lines ? e->file.code || e->gains_callers : may_search)
		take_ko_lines(e);
	gains_lines = e->file.dwarf && !has_lines;
	keeps_lines = e->file.dwarf || !has_lines;
	if (gains_lines && has_code && !e->file.code && take_cached_code(e))
		return kmapx_fail_memory(error);
	return put_both(e, keeps_lines || !has_code,
			gains_lines || (e->gains_callers && keeps_lines) ||
				!kmapx_cache_has(cache, id, "debug"),
			error);
}

static int fill_core(struct entry *e, const struct kmapx_span *span, struct kmapx_error *error)
{
	const struct kmapx_supply *supply = e->supply;

	if (!kmapx_symfile_is_derived(&e->file.id))
		return kmapx_cache_put_vmlinux(supply->cache, supply->search->vmlinux.text,
					       !supply->is_own_cache, &e->file, error);
	/* perf takes the core's symbols from the file with the code. */
	e->file.code = span == core_text(supply) ? supply->core_code : NULL;
	if (!e->file.code && e->gains_callers && take_cached_code(e))
		return kmapx_fail_memory(error);
	return put_both(e, true,
			e->gains_callers || !has_section(supply->cache, &e->file.id, "debug",
							 KMAPX_MARKERS_SECTION),
			error);
}

static int fill(const struct kmapx_supply *supply, const struct kmapx_span *span,
		struct kmapx_span_index *index, struct kmapx_error *error)
{
	struct entry e = { supply, .file = { &span->named, span->mapping.is_core,
					     .id = span->mapping.build_id } };
	int err = merge_callers(&e, span) ? kmapx_fail_memory(error) : 0;

	if (!err)
		err = e.file.is_core ? fill_core(&e, span, error) :
				       fill_module(&e, span, index, error);
	if (!err && supply->is_own_cache && !e.file.is_core)
		err = kmapx_cache_link(span->mapping.path, error);
	if (e.is_cached_open)
		kmapx_elf_file_close(&e.cached);
	dwfl_end(e.dwfl);
	free(e.ko_code);
	free(e.file.callers.offsets.at);
	free(e.file.callees.list.at);
	return err;
}

int kmapx_supply_fill(const struct kmapx_supply *supply, struct kmapx_error *error)
{
	struct kmapx_span_index index;
	const struct kmapx_span *span;
	int err = kmapx_span_index_init(&index, supply->timeline) ? kmapx_fail_memory(error) : 0;

	kmapx_array_for_each(span, &supply->timeline->spans)
		if (!err && span->is_first_use)
			err = fill(supply, span, &index, error);
	free(index.slots.at);
	return err;
}
