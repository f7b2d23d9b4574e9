// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Infers the core's regions and kinds from a list of symbols.
 *
 * The parts, areas and names are those of common/core.c, which the module uses too. But the module
 * sees only a running kernel's whole kallsyms. A saved list may be an excerpt, a System.map with
 * the linker's constants, or from a far older kernel, so the type letters have a say here.
 */
#include "procfs/system.h"

/* No image is this large, so edges further apart don't belong together. */
#define PART_SIZE_MAX ((uint64_t)1 << 30)

/* Type letters, as nm has them. */
#define ADDRESS_TYPES "tTWdDbBrR"
#define DATA_TYPES "rRdD"
#define NO_ADDRESS_TYPES "aANnUu?"

struct core_layout {
	struct kmapx_part parts[KMAPX_NR_PARTS];
	/* Where the image starts. A hole parts it from what lies below, such as ARM's vectors. */
	uint64_t start;
};

static bool is_certain_marker(const char *name, bool in_code)
{
	struct kmapx_marker marker;

	return kmapx_marker_parse(&marker, name, in_code) && marker.is_certain;
}

bool kmapx_infer_is_constant(const struct kmapx_owner *core, const struct kmapx_entry *symbol)
{
	const char *name = kmapx_entry_name(core, symbol);

	if (!kmapx_entry_is_absolute(symbol))
		return false;
	/* Older linkers make absolute symbols of the markers between sections too. */
	return !kmapx_edges_named(name) && !is_certain_marker(name, false);
}

static bool has_symbol_in(const struct kmapx_owner *core, uint64_t start, uint64_t size)
{
	struct kmapx_entry_run run = kmapx_symtab_range(core->symtab, start, size);

	for (size_t i = 0; i < run.count; i++)
		if (!kmapx_infer_is_constant(core, &run.at[i]))
			return true;
	return false;
}

static bool lies_among_core_symbols(const struct kmapx_owner *core, uint64_t address)
{
	uint64_t below = kmapx_min(address, KMAPX_HOLE_SIZE);

	return has_symbol_in(core, address, KMAPX_HOLE_SIZE) &&
	       has_symbol_in(core, address - below, below + 1);
}

/*
 * Oracle's /proc/kallmodsyms tags the core's symbols with the modules that are built into it. Only
 * their addresses tell them from loaded modules. Some of a loaded module's symbols may lie among
 * the core's too, such as per-CPU ones, but never all.
 */
static bool is_built_in(const struct kmapx_owner *core, const struct kmapx_owner *module)
{
	const struct kmapx_entry *symbol;
	bool has_address = false;

	if (module->listed)
		return false;

	kmapx_array_for_each(symbol, &module->symtab->entries) {
		if (!strchr(ADDRESS_TYPES, symbol->type))
			continue;
		if (!lies_among_core_symbols(core, symbol->address))
			return false;
		has_address = true;
	}
	return has_address;
}

static int merge_built_in_modules(struct kmapx_snapshot *draft)
{
	struct kmapx_owner *core = kmapx_core(draft);

	/* Moving symbols unsorts the core, so every module is judged before any is moved. */
	for (size_t i = 1; i < draft->owners.count; i++)
		draft->owners.at[i]->is_built_in = is_built_in(core, draft->owners.at[i]);

	for (size_t i = 1; i < draft->owners.count; i++) {
		struct kmapx_owner *module = draft->owners.at[i];
		const struct kmapx_entry *symbol;

		if (!module->is_built_in)
			continue;
		kmapx_array_for_each(symbol, &module->symtab->entries) {
			const char *name = kmapx_entry_name(module, symbol);

			if (kmapx_symtab_add(core->symtab, *symbol, name, strlen(name) + 1))
				return -ENOMEM;
		}
		module->symtab->entries.count = 0;
		module->symtab->by_name.count = 0;
	}
	return kmapx_draft_sort(draft);
}

static void find_parts(struct kmapx_part *parts, const struct kmapx_snapshot *draft)
{
	for (size_t id = 0; id < KMAPX_NR_PARTS; id++) {
		const struct kmapx_entry *start = kmapx_core_entry(draft, kmapx_part_edges[id][0]);
		const struct kmapx_entry *end = kmapx_core_entry(draft, kmapx_part_edges[id][1]);

		/* A list's regions don't tell ro_after_init from what surrounds it. */
		if (id == KMAPX_PART_RO_AFTER_INIT || !start || !end)
			continue;
		if (end->address <= start->address ||
		    end->address - start->address >= PART_SIZE_MAX)
			continue;
		parts[id].start = start->address;
		parts[id].end = end->address;
	}
}

/* Goes down from the text's start, from symbol to symbol, until there is a hole. */
static uint64_t find_image_start(const struct kmapx_symtab *symtab, uint64_t text_start)
{
	uint64_t start = text_start;
	size_t i = symtab->entries.count;

	while (i--) {
		const struct kmapx_entry *symbol = &symtab->entries.at[i];

		if (symbol->address >= start || kmapx_entry_is_absolute(symbol))
			continue;
		if (start - symbol->address > KMAPX_HOLE_SIZE)
			break;
		start = symbol->address;
	}
	return start;
}

static uint8_t area_of(const struct core_layout *layout, const struct kmapx_entry *symbol)
{
	const struct kmapx_part *text = &layout->parts[KMAPX_PART_TEXT];
	unsigned int area = kmapx_area_at(layout->parts, symbol->address);

	/* ARM and others have had read-only data before _etext, not all of it between edges. */
	if (area == KMAPX_TEXT && strchr(DATA_TYPES, symbol->type))
		return KMAPX_RODATA;
	if (area != KMAPX_AREA_NONE)
		return (uint8_t)area;

	if (strchr(NO_ADDRESS_TYPES, symbol->type) || symbol->address < layout->start)
		return KMAPX_AREA_NONE;
	if (kmapx_ends_init_text(layout->parts, symbol->address))
		return KMAPX_AREA_NONE;

	/* Entry code may precede _stext. Where the edges are not listed, the letter has to do. */
	if (kmapx_entry_has_code_letter(symbol)) {
		if (!text->end || symbol->address < text->start)
			return KMAPX_TEXT;
	} else if (!layout->parts[KMAPX_PART_ALL_DATA].end) {
		return KMAPX_DATA;
	}
	return KMAPX_AREA_NONE;
}

static bool is_marker(const char *name, const struct kmapx_entry *symbol, uint8_t area)
{
	/* In code, a local name such as "_end" is some function's own. */
	if (kmapx_edges_named(name))
		return kmapx_entry_is_global(symbol) || area != KMAPX_TEXT || strstr(name, "text");
	return kmapx_name_is_label(name) || is_certain_marker(name, area == KMAPX_TEXT);
}

static uint8_t kind_of(const struct kmapx_owner *core, const struct kmapx_entry *symbol,
		       uint8_t area)
{
	const char *name = kmapx_entry_name(core, symbol);

	if (area != KMAPX_AREA_FREED && is_marker(name, symbol, area))
		return KMAPX_MARKER;
	return kmapx_kind_in(area, name);
}

static bool is_real_symbol_at(const struct kmapx_entry *symbol, uint64_t address)
{
	return symbol->address == address && !kmapx_entry_is_absolute(symbol);
}

/* A linker script gives a variable a second name by an absolute symbol. */
static bool is_alias(const struct kmapx_symtab *symtab, size_t index)
{
	const struct kmapx_entry *symbol = &symtab->entries.at[index];

	if (index > 0 && is_real_symbol_at(symbol - 1, symbol->address))
		return true;
	return index + 1 < symtab->entries.count && is_real_symbol_at(symbol + 1, symbol->address);
}

/* Consecutive symbols of one area. They become a region if that area is a kind of region. */
struct symbol_run {
	uint8_t area;
	/* The addresses of its first and last symbols. */
	uint64_t start, last;
	/* The furthest end of a symbol, by the sizes that the list gave. */
	uint64_t end;
};

static int add_region(struct kmapx_snapshot *draft, const struct symbol_run *run)
{
	const struct kmapx_region region = {
		.start = run->start,
		.size = run->end - run->start,
		.owner = kmapx_core(draft),
		.kind = run->area,
	};

	if (!region.size || run->area == KMAPX_AREA_FREED || run->area == KMAPX_AREA_NONE)
		return 0;
	return kmapx_array_push(&draft->regions, region);
}

/* A long distance between two symbols is a hole only if no part vouches for it. */
static bool follows_hole(const struct core_layout *layout, const struct symbol_run *run,
			 uint64_t address)
{
	if (address <= run->end || address - run->end <= KMAPX_HOLE_SIZE)
		return false;
	return kmapx_area_at(layout->parts, run->last) == KMAPX_AREA_NONE;
}

static int set_kinds_and_regions(struct kmapx_snapshot *draft, const struct core_layout *layout)
{
	const struct kmapx_owner *core = kmapx_core(draft);
	struct symbol_run run = { .area = KMAPX_AREA_NONE };

	for (size_t i = 0; i < core->symtab->entries.count; i++) {
		struct kmapx_entry *symbol = &core->symtab->entries.at[i];
		uint8_t area = area_of(layout, symbol);
		bool after_hole;

		/* A constant stays a marker, unless it is an alias, and it shapes no region. */
		if (area != KMAPX_PERCPU_AREA && kmapx_infer_is_constant(core, symbol)) {
			if (is_alias(core->symtab, i))
				symbol->kind = kind_of(core, symbol, area);
			continue;
		}
		symbol->kind = kind_of(core, symbol, area);

		after_hole = follows_hole(layout, &run, symbol->address);
		if (area != run.area || after_hole) {
			/* Before a hole, only its own size bounds the last symbol. */
			if (!after_hole)
				run.end = symbol->address;
			if (add_region(draft, &run))
				return -ENOMEM;
			run.area = area;
			run.start = symbol->address;
			run.end = symbol->address;
		}
		run.last = symbol->address;
		run.end = kmapx_max(run.end, symbol->address + symbol->size);
	}
	return add_region(draft, &run);
}

int kmapx_infer_core(struct kmapx_snapshot *draft)
{
	struct core_layout layout = { 0 };

	if (merge_built_in_modules(draft))
		return -ENOMEM;

	find_parts(layout.parts, draft);
	layout.start = find_image_start(kmapx_core(draft)->symtab,
					layout.parts[KMAPX_PART_TEXT].start);
	return set_kinds_and_regions(draft, &layout);
}
