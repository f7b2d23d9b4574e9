// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Modules' regions and kinds. The kernel tells only points: a base, sections'
 * starts and symbols. A run of one module's code, or data, is taken for a
 * region, which ends at the next region, at generated code, or where the module's size runs out.
 */
#include "model/machine.h"
#include "procfs/guess.h"

#define EITHER KMAPX_AREA_NONE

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

struct kmapx_section_run kmapx_guess_sections_of(const struct kmapx_owner *owner)
{
	const struct kmapx_snapshot *draft = owner->snapshot;
	size_t first, end;

	kmapx_array_bisect(first, &draft->sections,
			   draft->sections.at[first].owner->index < owner->index);
	kmapx_array_bisect(end, &draft->sections,
			   draft->sections.at[end].owner->index <= owner->index);
	return (struct kmapx_section_run){ end > first ? draft->sections.at + first : NULL,
					   end - first };
}

static const struct kmapx_section *find_section(const struct kmapx_owner *module, const char *name)
{
	struct kmapx_section_run sections = kmapx_guess_sections_of(module);
	const struct kmapx_section *section;

	kmapx_array_for_each(section, &sections)
		if (strcmp(section->name, name) == 0)
			return section;
	return NULL;
}

/* ppc64 keeps init sections in a module's core. */
static bool frees_init(const struct kmapx_snapshot *draft)
{
	return !kmapx_machine_is(&draft->kernel, EM_PPC64);
}

/*
 * kallsyms goes on listing init functions that a tracer has seen, though
 * another module may be there by now.
 */
static void mark_freed(const struct kmapx_snapshot *draft, const struct kmapx_owner *module,
		       uint64_t end)
{
	const struct kmapx_section *init = frees_init(draft) ? find_section(module, ".init.text") :
							       NULL;
	struct kmapx_entry *symbol;

	if (init && init->start > module->base && init->start < end)
		end = init->start;
	kmapx_array_for_each(symbol, &module->symtab->entries)
		if (kmapx_entry_is_code(symbol) &&
		    (symbol->address < module->base || symbol->address >= end))
			symbol->kind = KMAPX_FREED;
}

/* Between the core's first and last byte. Its regions are the only ones yet. */
static bool is_within_core(const struct kmapx_snapshot *draft, uint64_t address)
{
	const struct kmapx_region *region;
	bool above = false, below = false;

	kmapx_array_for_each(region, &draft->regions) {
		above |= region->kind != KMAPX_PERCPU_AREA && address >= region->start;
		below |= region->kind != KMAPX_PERCPU_AREA &&
			 address < region->start + region->size;
	}
	return above && below;
}

static uint8_t kind_of(const struct kmapx_owner *module, const struct kmapx_entry *symbol)
{
	const char *name = kmapx_entry_name(module, symbol);

	/* A livepatch lists other owners' addresses. */
	if (kmapx_name_is_label(name) || kmapx_starts_with(name, ".klp.sym.") ||
	    strchr("UuNn?", symbol->type))
		return KMAPX_MARKER;
	/*
	 * On s390 a per-CPU variable is weak, and shows only by having an
	 * address like the core's.
	 */
	if (symbol->type == 'a' || symbol->type == 'A' ||
	    (!kmapx_entry_has_code_letter(symbol) &&
	     is_within_core(module->snapshot, symbol->address)))
		return KMAPX_PERCPU;
	return kmapx_entry_has_code_letter(symbol) ? kmapx_code_kind(name) : KMAPX_OBJECT;
}

/* Its text ends at @end or before, if it has a base. */
static int add_module(struct points *points, struct kmapx_snapshot *draft,
		      struct kmapx_owner *module, uint64_t end)
{
	const struct kmapx_section *text = find_section(module, ".text");
	struct kmapx_entry *symbol;
	int err = 0;

	kmapx_array_for_each(symbol, &module->symtab->entries)
		symbol->kind = kind_of(module, symbol);
	if (module->has_base) {
		mark_freed(draft, module, end);
		module->has_text = text && text->start >= module->base && text->start < end;
		module->text_start = module->has_text ? text->start : 0;
		module->text_size = module->has_text ? end - text->start : 0;
		err = add_point(points, module->base, 0, module, KMAPX_TEXT);
	}
	kmapx_array_for_each(symbol, &module->symtab->entries)
		if (!err && kmapx_entry_is_placed(symbol))
			err = add_point(points, symbol->address, symbol->size, module,
					kmapx_entry_is_code(symbol) ? KMAPX_TEXT : KMAPX_DATA);
	if (!err && !module->listed) {
		module->listed = true;
		module->state = KMAPX_LIVE;
		err = kmapx_array_push(&draft->modules, module);
	}
	return err;
}

/* sysfs goes on listing the sections that are freed after init. */
static int add_sections(struct points *points, struct kmapx_snapshot *draft)
{
	size_t kept = 0;

	for (size_t i = 0; i < draft->sections.count; i++) {
		struct kmapx_section section = draft->sections.at[i];
		uint8_t kind = holds_data(section.name) ? KMAPX_DATA : EITHER;

		if ((frees_init(draft) && kmapx_starts_with(section.name, ".init")) ||
		    strcmp(section.name, ".symtab") == 0 || strcmp(section.name, ".strtab") == 0)
			continue;
		draft->sections.at[kept++] = section;
		if (add_point(points, section.start, 0, section.owner, kind))
			return -ENOMEM;
	}
	draft->sections.count = kept;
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

static int add_regions(struct kmapx_snapshot *draft, const struct points *points)
{
	const struct point *first = points->list.at, *end = first + points->list.count, *next;
	size_t nr_core = draft->regions.count;

	for (; first < end; first = next) {
		struct kmapx_region region = { .start = first->address,
					       .size = room_at(first),
					       .owner = first->owner,
					       .kind = first->kind == EITHER ? KMAPX_DATA :
									       first->kind };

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
			if (draft->regions.at[i].kind != KMAPX_PERCPU_AREA &&
			    draft->regions.at[i].start - region.start < region.size)
				region.size = draft->regions.at[i].start - region.start;
		if (region.size && region.owner->type != KMAPX_OWNER_GENERATED &&
		    kmapx_array_push(&draft->regions, region))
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
static int add_modules(struct points *points, struct kmapx_snapshot *draft)
{
	size_t count = draft->owners.count, above = 0;
	struct kmapx_owner **by_base = (struct kmapx_owner **)calloc(count, sizeof(*by_base));
	int err = 0;

	if (!by_base)
		return -ENOMEM;
	memcpy((void *)by_base, (void *)draft->owners.at, count * sizeof(*by_base));
	qsort((void *)by_base, count, sizeof(*by_base), compare_bases);
	for (size_t i = 0; !err && i < count; i++) {
		struct kmapx_owner *module = by_base[i];
		uint64_t end = module->base + module->core_size;

		while (above < count && by_base[above]->base <= module->base)
			above++;
		if (above < count && by_base[above]->base < end)
			end = by_base[above]->base;
		if (module->type == KMAPX_OWNER_MODULE && !module->is_built_in)
			err = add_module(points, draft, module, end);
	}
	free((void *)by_base);
	return err;
}

int kmapx_guess_modules(struct kmapx_snapshot *draft, const struct kmapx_generated *generated)
{
	const struct kmapx_piece *piece;
	struct points points = { 0 };
	int err = add_modules(&points, draft);

	if (!err)
		err = add_sections(&points, draft);
	kmapx_array_for_each(piece, &generated->pieces)
		if (!err)
			err = add_point(&points, piece->entry.address, 0, piece->owner, KMAPX_TEXT);
	kmapx_array_sort(&draft->sections, compare_sections);
	kmapx_array_sort(&points.list, compare_points);
	if (!err && points.list.count)
		err = add_regions(draft, &points);
	free(points.list.at);
	return err;
}
