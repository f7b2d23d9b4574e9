// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Infers where modules and symbols end: the modules' regions and kinds, and then every owner's
 * gaps.
 *
 * The kernel tells only points: a module's base, its sections' starts and its symbols. A run of one
 * module's code, or data, is taken for a region. That ends at the next region, at generated code,
 * or where the module's size runs out.
 */
#include "model/machine.h"
#include "procfs/system.h"

/* The kind of a point that may be code or data. It sorts after both. */
#define TEXT_OR_DATA KMAPX_AREA_NONE

/* The type letters of undefined, debugging and unknown symbols. */
#define NO_ADDRESS_TYPES "UuNn?"

struct point {
	uint64_t address;
	/* 0 unless the list of symbols gave a size. */
	uint64_t size;
	struct kmapx_owner *owner;
	uint8_t kind;
};

typedef KMAPX_ARRAY(struct point) point_list;

/* Returns 0 or -ENOMEM. */
static int add_point(point_list *points, struct kmapx_owner *owner, uint8_t kind, uint64_t address,
		     uint64_t size)
{
	const struct point point = {
		.address = address, .size = size, .owner = owner, .kind = kind
	};

	return kmapx_array_push(points, point);
}

struct section_run {
	struct kmapx_section *at;
	size_t count;
};

/* The draft's sections are in the order of their owners, as they were read from sysfs. */
static struct section_run sections_of(const struct kmapx_owner *owner)
{
	const struct kmapx_snapshot *draft = owner->snapshot;
	size_t first, end;

	kmapx_array_bisect(first, &draft->sections,
			   draft->sections.at[first].owner->index < owner->index);
	kmapx_array_bisect(end, &draft->sections,
			   draft->sections.at[end].owner->index <= owner->index);
	if (first == end)
		return (struct section_run){ 0 };
	return (struct section_run){ .at = draft->sections.at + first, .count = end - first };
}

static bool frees_init_sections(const struct kmapx_snapshot *draft)
{
	return !kmapx_machine_of(&draft->kernel)->keeps_init_sections;
}

/* Whether @address is between the core's first and last byte. Only the core has regions yet. */
static bool is_within_core(const struct kmapx_snapshot *draft, uint64_t address)
{
	const struct kmapx_region *region;
	bool is_above_start = false;
	bool is_below_end = false;

	kmapx_array_for_each(region, &draft->regions) {
		if (region->kind == KMAPX_PERCPU_AREA)
			continue;
		if (address >= region->start)
			is_above_start = true;
		if (address < region->start + region->size)
			is_below_end = true;
	}
	return is_above_start && is_below_end;
}

static uint8_t kind_of(const struct kmapx_owner *module, const struct kmapx_entry *symbol)
{
	const char *name = kmapx_entry_name(module, symbol);

	if (kmapx_name_is_label(name) || strchr(NO_ADDRESS_TYPES, symbol->type))
		return KMAPX_MARKER;
	/* A livepatch lists other owners' addresses. */
	if (kmapx_starts_with(name, ".klp.sym."))
		return KMAPX_MARKER;
	if (kmapx_entry_has_code_letter(symbol))
		return kmapx_code_kind(name);
	if (symbol->type == 'a' || symbol->type == 'A')
		return KMAPX_PERCPU;
	/* On s390 a per-CPU variable is weak, and shows only by an address like the core's. */
	if (is_within_core(module->snapshot, symbol->address))
		return KMAPX_PERCPU;
	return KMAPX_OBJECT;
}

/*
 * kallsyms goes on listing init functions that a tracer has seen, though another module may be
 * there by now.
 */
static void mark_freed_code(const struct kmapx_owner *module, uint64_t text_end)
{
	struct kmapx_entry *symbol;

	if (frees_init_sections(module->snapshot)) {
		const struct kmapx_section *init = kmapx_owner_section(module, ".init.text");

		if (init && init->start > module->base)
			text_end = kmapx_min(text_end, init->start);
	}

	kmapx_array_for_each(symbol, &module->symtab->entries) {
		bool is_in_text = symbol->address >= module->base && symbol->address < text_end;

		if (kmapx_entry_is_code(symbol) && !is_in_text)
			symbol->kind = KMAPX_FREED;
	}
}

static void set_text(struct kmapx_owner *module, uint64_t text_end)
{
	const struct kmapx_section *text = kmapx_owner_section(module, ".text");

	if (!text || text->start < module->base || text->start >= text_end)
		return;
	module->has_text = true;
	module->text_start = text->start;
	module->text_size = text_end - text->start;
}

/* If the module has a base, its text ends at @text_end or before. */
static int infer_module(point_list *points, struct kmapx_snapshot *draft,
			struct kmapx_owner *module, uint64_t text_end)
{
	struct kmapx_entry *symbol;

	kmapx_array_for_each(symbol, &module->symtab->entries)
		symbol->kind = kind_of(module, symbol);
	if (module->has_base) {
		mark_freed_code(module, text_end);
		set_text(module, text_end);
		if (add_point(points, module, KMAPX_TEXT, module->base, 0))
			return -ENOMEM;
	}
	kmapx_array_for_each(symbol, &module->symtab->entries) {
		uint8_t kind = kmapx_entry_is_code(symbol) ? KMAPX_TEXT : KMAPX_DATA;

		if (kmapx_entry_is_placed(symbol) &&
		    add_point(points, module, kind, symbol->address, symbol->size))
			return -ENOMEM;
	}

	if (module->listed)
		return 0;
	/* Only the list of symbols names this module. */
	module->listed = true;
	module->state = KMAPX_LIVE;
	return kmapx_array_push(&draft->modules, module);
}

static int compare_bases(const void *left, const void *right)
{
	const struct kmapx_owner *a = *(struct kmapx_owner *const *)left;
	const struct kmapx_owner *b = *(struct kmapx_owner *const *)right;

	if (a->base != b->base)
		return KMAPX_COMPARE(a->base, b->base);
	return KMAPX_COMPARE(a->index, b->index);
}

static int infer_each_module(point_list *points, struct kmapx_snapshot *draft)
{
	size_t count = draft->owners.count;
	struct kmapx_owner **by_base = (struct kmapx_owner **)calloc(count, sizeof(*by_base));
	/* The first owner with a higher base than the current one's. */
	size_t above = 0;
	int err = 0;

	if (!by_base)
		return -ENOMEM;
	memcpy((void *)by_base, (void *)draft->owners.at, count * sizeof(*by_base));
	qsort((void *)by_base, count, sizeof(*by_base), compare_bases);

	for (size_t i = 0; i < count; i++) {
		struct kmapx_owner *module = by_base[i];
		uint64_t text_end = module->base + module->core_size;

		if (module->type != KMAPX_OWNER_MODULE || module->is_built_in)
			continue;
		/* A module's text ends where its size runs out, or at the next module's base. */
		while (above < count && by_base[above]->base <= module->base)
			above++;
		if (above < count)
			text_end = kmapx_min(text_end, by_base[above]->base);

		err = infer_module(points, draft, module, text_end);
		if (err)
			break;
	}

	free((void *)by_base);
	return err;
}

static bool is_freed_section(const struct kmapx_snapshot *draft, const char *name)
{
	if (kmapx_starts_with(name, ".init"))
		return frees_init_sections(draft);
	return strcmp(name, ".symtab") == 0 || strcmp(name, ".strtab") == 0;
}

static bool is_data_section(const char *name)
{
	return kmapx_starts_with(name, ".rodata") || kmapx_starts_with(name, ".data") ||
	       kmapx_starts_with(name, ".bss") || kmapx_starts_with(name, ".note");
}

static int compare_sections(const void *left, const void *right)
{
	const struct kmapx_section *a = left;
	const struct kmapx_section *b = right;

	if (a->owner != b->owner)
		return KMAPX_COMPARE(a->owner->index, b->owner->index);
	if (a->start != b->start)
		return KMAPX_COMPARE(a->start, b->start);
	return strcmp(a->name, b->name);
}

/* Also sorts the sections, and drops those that sysfs goes on listing though they are freed. */
static int add_section_points(point_list *points, struct kmapx_snapshot *draft)
{
	const struct kmapx_section *section;
	size_t kept = 0;

	kmapx_array_for_each(section, &draft->sections) {
		uint8_t kind = is_data_section(section->name) ? KMAPX_DATA : TEXT_OR_DATA;

		if (is_freed_section(draft, section->name))
			continue;
		if (add_point(points, section->owner, kind, section->start, 0))
			return -ENOMEM;
		draft->sections.at[kept++] = *section;
	}
	draft->sections.count = kept;
	kmapx_array_sort(&draft->sections, compare_sections);
	return 0;
}

/* Generated code gets its regions elsewhere. Here it only ends the modules' regions. */
static int add_generated_points(point_list *points, const struct kmapx_generated *generated)
{
	const struct kmapx_piece *piece;

	kmapx_array_for_each(piece, &generated->pieces)
		if (add_point(points, piece->owner, KMAPX_TEXT, piece->entry.address, 0))
			return -ENOMEM;
	return 0;
}

/* Returns how far a region that starts at @point can go, or 0 if its module's size is unknown. */
static uint64_t room_at(const struct point *point)
{
	const struct kmapx_owner *module = point->owner;
	uint64_t offset = point->address - module->base;

	if (module->has_base && offset < module->core_size)
		return module->core_size - offset;
	return kmapx_min(module->core_size, UINT64_MAX - point->address);
}

/* Whether @point belongs to @region, as the point before it does. */
static bool continues_region(const struct kmapx_region *region, const struct point *point)
{
	if (point->owner != region->owner)
		return false;
	if (point->kind != region->kind && point->kind != TEXT_OR_DATA)
		return false;
	if (region->size)
		return kmapx_region_holds(region, point->address);
	return point->address - point[-1].address <= KMAPX_HOLE_SIZE;
}

static void cut_region_at(struct kmapx_region *region, uint64_t address)
{
	if (kmapx_region_holds(region, address))
		region->size = address - region->start;
}

/* Makes a region of the run of points that starts at @first. Returns the point after that run. */
static const struct point *take_region(struct kmapx_region *region, const struct point *first,
				       const struct point *end)
{
	const struct point *next = first + 1;

	*region = (struct kmapx_region){
		.start = first->address,
		.size = room_at(first),
		.owner = first->owner,
		.kind = first->kind == TEXT_OR_DATA ? KMAPX_DATA : first->kind,
	};
	while (next < end && continues_region(region, next))
		next++;

	/* With no size for the module, only its own bounds the last symbol. */
	if (!region->size)
		region->size = next[-1].address + next[-1].size - region->start;
	if (next < end)
		cut_region_at(region, next->address);
	return next;
}

static int compare_points(const void *left, const void *right)
{
	const struct point *a = left;
	const struct point *b = right;

	if (a->address != b->address)
		return KMAPX_COMPARE(a->address, b->address);
	if (a->owner != b->owner)
		return KMAPX_COMPARE(a->owner->index, b->owner->index);
	return KMAPX_COMPARE(a->kind, b->kind);
}

static int add_regions(struct kmapx_snapshot *draft, point_list *points)
{
	size_t nr_core_regions = draft->regions.count;
	const struct point *point, *end;

	if (!points->count)
		return 0;
	kmapx_array_sort(points, compare_points);
	point = points->at;
	end = point + points->count;

	while (point < end) {
		struct kmapx_region region;

		point = take_region(&region, point, end);
		for (size_t i = 0; i < nr_core_regions; i++)
			if (draft->regions.at[i].kind != KMAPX_PERCPU_AREA)
				cut_region_at(&region, draft->regions.at[i].start);

		if (!region.size || region.owner->type == KMAPX_OWNER_GENERATED)
			continue;
		if (kmapx_array_push(&draft->regions, region))
			return -ENOMEM;
	}
	return 0;
}

int kmapx_infer_modules(struct kmapx_snapshot *draft, const struct kmapx_generated *generated)
{
	point_list points = { 0 };
	int err = 0;

	/* The first step needs the address of .init.text, which the second drops. */
	if (infer_each_module(&points, draft) || add_section_points(&points, draft) ||
	    add_generated_points(&points, generated) || add_regions(draft, &points))
		err = -ENOMEM;
	free(points.at);
	return err;
}

static uint64_t room_in_region(const struct kmapx_owner *owner, uint64_t address)
{
	const struct kmapx_region *region = kmapx_owner_region_at(owner, address);

	return region ? region->start + region->size - address : 0;
}

/* Returns the largest size that @symbol can have, or 0 if nothing bounds it. */
static uint64_t room_for_symbol(const struct kmapx_owner *owner, const struct kmapx_entry *symbol,
				uint64_t gap)
{
	if (kmapx_entry_is_placed(symbol))
		return room_in_region(owner, symbol->address);
	/* Only in the core do per-CPU variables and freed code have neighbours to go by. */
	if (symbol->kind != KMAPX_MARKER && kmapx_owner_is_core(owner) && gap <= KMAPX_HOLE_SIZE)
		return gap;
	return 0;
}

static void size_symbol(const struct kmapx_owner *owner, struct kmapx_entry *symbol, uint64_t gap)
{
	uint64_t room = room_for_symbol(owner, symbol, gap);
	bool overflows = kmapx_entry_is_placed(symbol) && room && symbol->size > room;

	if (symbol->basis == KMAPX_BASIS_ELF && symbol->kind != KMAPX_MARKER && !overflows)
		return;

	/* Any other size that the list gave is one more bound. */
	if (symbol->size)
		room = kmapx_min(room, symbol->size);
	symbol->size = kmapx_min(gap, room);
	symbol->basis = symbol->size ? KMAPX_BASIS_GAP : KMAPX_BASIS_NONE;
}

/* A label or a constant may lie within a function, and so doesn't end it. */
static bool ends_gaps(const struct kmapx_owner *owner, const struct kmapx_entry *symbol)
{
	if (kmapx_name_is_label(kmapx_entry_name(owner, symbol)))
		return false;
	return symbol->kind != KMAPX_MARKER || !kmapx_infer_is_constant(owner, symbol);
}

void kmapx_infer_gaps(const struct kmapx_owner *owner)
{
	struct kmapx_gap_walk walk = { .address = UINT64_MAX, .next = UINT64_MAX };
	struct section_run sections = sections_of(owner);
	size_t i = owner->symtab->entries.count;

	for (size_t n = 0; n < sections.count; n++) {
		struct kmapx_section *section = &sections.at[n];

		section->size = room_in_region(owner, section->start);
		if (n + 1 < sections.count)
			section->size = kmapx_min(section->size, section[1].start - section->start);
	}

	while (i--) {
		struct kmapx_entry *symbol = &owner->symtab->entries.at[i];
		uint64_t gap = UINT64_MAX;

		if (!ends_gaps(owner, symbol)) {
			size_symbol(owner, symbol, 0);
			continue;
		}

		kmapx_gap_walk_step(&walk, symbol->address);
		/* The start of a section ends a gap too. */
		while (sections.count && sections.at[sections.count - 1].start > symbol->address) {
			sections.count--;
			walk.next = kmapx_min(walk.next, sections.at[sections.count].start);
		}
		if (walk.next != UINT64_MAX)
			gap = walk.next - symbol->address;
		size_symbol(owner, symbol, gap);
	}
}
