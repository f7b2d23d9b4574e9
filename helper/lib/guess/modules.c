// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Modules' regions and kinds. The kernel tells only points: a base, sections'
 * starts and symbols. A run of one module's code, or data, is taken for a
 * region, which ends where the next begins or where the module's size runs out.
 */
#include "guess/guess.h"

#define EITHER KMAPX_NR_WORDS

struct point {
	/* The size is 0 unless the list of symbols gave one. */
	uint64_t address, size;
	struct kmapx_owner *owner;
	uint8_t kind;
};

struct points {
	KMAPX_ARRAY(struct point) list;
};

static int add_point(struct points *points, uint64_t address, uint64_t size,
		     struct kmapx_owner *owner, uint8_t kind)
{
	const struct point point = { address, size, owner, kind };

	return kmapx_array_push(&points->list, point);
}

static bool holds_data(const char *section)
{
	return kmapx_starts_with(section, ".rodata") || kmapx_starts_with(section, ".data") ||
	       kmapx_starts_with(section, ".bss") || kmapx_starts_with(section, ".note");
}

struct kmapx_section_run kmapx_guess_sections_of(const struct kmapx_map *map,
						 const struct kmapx_owner *owner)
{
	size_t low = 0, high = map->sections.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (map->sections.at[middle].owner->index < owner->index)
			low = middle + 1;
		else
			high = middle;
	}
	while (high < map->sections.count && map->sections.at[high].owner == owner)
		high++;
	return (struct kmapx_section_run){ high > low ? map->sections.at + low : NULL, high - low };
}

static const struct kmapx_section *find_section(const struct kmapx_map *map,
						const struct kmapx_owner *module, const char *name)
{
	struct kmapx_section_run sections = kmapx_guess_sections_of(map, module);
	const struct kmapx_section *section;

	kmapx_array_for_each(section, &sections)
		if (strcmp(section->name, name) == 0)
			return section;
	return NULL;
}

/* ppc64 keeps init sections in a module's core. */
static bool frees_init(const struct kmapx_map *map)
{
	return !map->kernel.arch || !kmapx_starts_with(map->kernel.arch, "ppc64");
}

/*
 * kallsyms goes on listing init functions that a tracer has seen, though
 * another module may be there by now.
 */
static void mark_freed(const struct kmapx_map *map, const struct kmapx_owner *module,
		       struct kmapx_symbol_run symbols, uint64_t end)
{
	const struct kmapx_section *init = frees_init(map) ?
						   find_section(map, module, ".init.text") :
						   NULL;
	struct kmapx_symbol *symbol;

	if (init && init->start > module->base && init->start < end)
		end = init->start;
	kmapx_array_for_each(symbol, &symbols)
		if (kmapx_symbol_is_code(symbol) &&
		    (symbol->address < module->base || symbol->address >= end))
			symbol->kind = KMAPX_FREED;
}

/* Between the core's first and last byte. Its regions are the only ones yet. */
static bool is_within_core(const struct kmapx_map *map, uint64_t address)
{
	const struct kmapx_region *region;
	bool above = false, below = false;

	kmapx_array_for_each(region, &map->regions) {
		above |= region->kind != KMAPX_PERCPU && address >= region->start;
		below |= region->kind != KMAPX_PERCPU && address < region->start + region->size;
	}
	return above && below;
}

static uint8_t kind_of(const struct kmapx_map *map, const struct kmapx_symbol *symbol)
{
	/* A livepatch lists other owners' addresses. */
	if (kmapx_name_is_label(symbol->name) || kmapx_starts_with(symbol->name, ".klp.sym.") ||
	    strchr("UuNn?", symbol->type))
		return KMAPX_MARKER;
	/*
	 * On s390 a per-CPU variable is weak, and shows only by having an
	 * address like the core's.
	 */
	if (symbol->type == 'a' || symbol->type == 'A' ||
	    (!kmapx_type_is_code(symbol->type) && is_within_core(map, symbol->address)))
		return KMAPX_PERCPU;
	return kmapx_type_is_code(symbol->type) ? kmapx_guess_code_kind(symbol->name) :
						  KMAPX_OBJECT;
}

/* Its text ends at @end or before, if it has a base. */
static int add_module(struct points *points, struct kmapx_map *map, struct kmapx_owner *module,
		      uint64_t end)
{
	struct kmapx_symbol_run symbols = kmapx_map_symbols_in(map, module, 0, UINT64_MAX);
	const struct kmapx_section *text = find_section(map, module, ".text");
	struct kmapx_symbol *symbol;
	int err = 0;

	kmapx_array_for_each(symbol, &symbols)
		symbol->kind = kind_of(map, symbol);
	if (module->has_base) {
		mark_freed(map, module, symbols, end);
		module->has_text = text && text->start >= module->base && text->start < end;
		module->text_start = module->has_text ? text->start : 0;
		module->text_size = module->has_text ? end - text->start : 0;
		err = add_point(points, module->base, 0, module, KMAPX_TEXT);
	}
	kmapx_array_for_each(symbol, &symbols)
		if (!err && kmapx_symbol_is_placed(symbol))
			err = add_point(points, symbol->address, symbol->size, module,
					kmapx_symbol_is_code(symbol) ? KMAPX_TEXT : KMAPX_DATA);
	if (!err && !module->listed) {
		module->listed = true;
		module->state = KMAPX_LIVE;
		err = kmapx_array_push(&map->modules, module);
	}
	return err;
}

/* sysfs goes on listing the sections that are freed after init. */
static int add_sections(struct points *points, struct kmapx_map *map)
{
	size_t kept = 0;

	for (size_t i = 0; i < map->sections.count; i++) {
		struct kmapx_section section = map->sections.at[i];
		uint8_t kind = holds_data(section.name) ? KMAPX_DATA : EITHER;

		if ((frees_init(map) && kmapx_starts_with(section.name, ".init")) ||
		    strcmp(section.name, ".symtab") == 0 || strcmp(section.name, ".strtab") == 0)
			continue;
		map->sections.at[kept++] = section;
		if (add_point(points, section.start, 0, section.owner, kind))
			return -ENOMEM;
	}
	map->sections.count = kept;
	return 0;
}

static int compare_points(const void *left, const void *right)
{
	const struct point *a = left, *b = right;

	if (a->address != b->address)
		return KMAPX_COMPARE(a->address, b->address);
	return a->owner != b->owner ? KMAPX_COMPARE(a->owner->index, b->owner->index) :
				      KMAPX_COMPARE(a->kind, b->kind);
}

/* How far a region that starts at @point can go; 0 if its module's size is not known. */
static uint64_t room_at(const struct point *point)
{
	const struct kmapx_owner *module = point->owner;
	uint64_t offset = point->address - module->base;

	if (module->has_base && offset < module->core_size)
		return module->core_size - offset;
	return module->core_size < UINT64_MAX - point->address ? module->core_size :
								 UINT64_MAX - point->address;
}

static int add_regions(struct kmapx_map *map, const struct points *points)
{
	const struct point *first = points->list.at, *end = first + points->list.count, *next;
	size_t nr_core = map->regions.count;

	for (; first < end; first = next) {
		struct kmapx_region region = { first->address, room_at(first), first->owner,
					       first->kind == EITHER ? KMAPX_DATA : first->kind };

		for (next = first + 1;
		     next < end && next->owner == first->owner &&
		     (next->kind == region.kind || next->kind == EITHER) &&
		     (region.size ? next->address - region.start < region.size :
				    next->address - next[-1].address <= KMAPX_HOLE_SIZE);)
			next++;
		/* With no size for the module, only its own bounds the last symbol. */
		if (!region.size)
			region.size = next[-1].address + next[-1].size - region.start;
		if (next < end && next->address - region.start < region.size)
			region.size = next->address - region.start;
		for (size_t i = 0; i < nr_core; i++)
			if (map->regions.at[i].kind != KMAPX_PERCPU &&
			    map->regions.at[i].start - region.start < region.size)
				region.size = map->regions.at[i].start - region.start;
		if (region.size && kmapx_array_push(&map->regions, region))
			return -ENOMEM;
	}
	return 0;
}

static int compare_sections(const void *left, const void *right)
{
	const struct kmapx_section *a = left, *b = right;

	if (a->owner != b->owner)
		return KMAPX_COMPARE(a->owner->index, b->owner->index);
	return a->start != b->start ? KMAPX_COMPARE(a->start, b->start) : strcmp(a->name, b->name);
}

static int compare_bases(const void *left, const void *right)
{
	const struct kmapx_owner *a = *(struct kmapx_owner *const *)left,
				 *b = *(struct kmapx_owner *const *)right;

	return a->base != b->base ? KMAPX_COMPARE(a->base, b->base) :
				    KMAPX_COMPARE(a->index, b->index);
}

/* A module's text ends where its size runs out, or at the next module's base. */
static int add_modules(struct points *points, struct kmapx_map *map)
{
	size_t count = map->owners.count, above = 0;
	struct kmapx_owner **by_base = (struct kmapx_owner **)calloc(count, sizeof(*by_base));
	int err = 0;

	if (!by_base)
		return -ENOMEM;
	memcpy((void *)by_base, (void *)map->owners.at, count * sizeof(*by_base));
	qsort((void *)by_base, count, sizeof(*by_base), compare_bases);
	for (size_t i = 0; !err && i < count; i++) {
		struct kmapx_owner *module = by_base[i];
		uint64_t end = module->base + module->core_size;

		while (above < count && by_base[above]->base <= module->base)
			above++;
		if (above < count && by_base[above]->base < end)
			end = by_base[above]->base;
		if (module->class == KMAPX_OWNER_MODULE && !module->is_built_in)
			err = add_module(points, map, module, end);
	}
	free((void *)by_base);
	return err;
}

int kmapx_guess_modules(struct kmapx_map *map)
{
	struct points points = { 0 };
	int err = add_modules(&points, map);

	if (!err)
		err = add_sections(&points, map);
	kmapx_array_sort(&map->sections, compare_sections);
	kmapx_array_sort(&points.list, compare_points);
	if (!err && points.list.count)
		err = add_regions(map, &points);
	free(points.list.at);
	return err;
}
