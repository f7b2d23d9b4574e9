// SPDX-License-Identifier: LGPL-2.1-or-later
/* Where a module lies: its regions, its sections and its build-id. */
#include <inttypes.h>

#include "walk/module.h"

/* No module is larger, or has more pages of thunks, or more sections. */
#define REGION_SIZE_MAX ((uint64_t)1 << 31)
#define ITS_PAGES_MAX 4096
#define SECTIONS_MAX UINT16_MAX
#define X86_PAGE_SIZE 4096
/* More than a note with the longest build-id takes. */
#define BUILD_ID_NOTE_MAX 64
#define MODULE_NAME_SIZE 64

const struct kmapx_region *kmapx_module_region_at(const struct kmapx_module_walk *module,
						  uint64_t address, bool or_percpu)
{
	const struct kmapx_region *region;

	kmapx_array_for_each(region, &module->regions)
		if (kmapx_region_holds(region, address) &&
		    (or_percpu || region->kind != KMAPX_PERCPU_AREA))
			return region;
	return NULL;
}

uint64_t kmapx_module_bytes_from(const struct kmapx_module_walk *module, uint64_t address)
{
	const struct kmapx_region *region = kmapx_module_region_at(module, address, false);

	return region ? region->start + region->size - address : 0;
}

const struct kmapx_section *kmapx_module_section(const struct kmapx_module_walk *module,
						 const char *name)
{
	const struct kmapx_section *section;

	kmapx_array_for_each(section, &module->sections)
		if (strcmp(section->name, name) == 0)
			return section;
	return NULL;
}

/* Passes over a region that is empty. */
static void add_region(struct kmapx_module_walk *module, enum kmapx_region_kind kind,
		       uint64_t start, uint64_t size)
{
	const struct kmapx_region region = { .start = start, .size = size, .kind = kind };

	if (!size)
		return;
	if (size > REGION_SIZE_MAX || start + size < start)
		kmapx_walk_fail_corrupt(module->walk,
					"the module at 0x%" PRIx64 " has a region of 0x%" PRIx64
					" bytes",
					module->address, size);
	else if (kmapx_array_push(&module->regions, region))
		kmapx_walk_fail_memory(module->walk);
}

static void add_memory(struct kmapx_module_walk *module, enum kmapx_region_kind kind)
{
	const struct kmapx_module_fields *fields = module->fields;
	uint64_t memory = module->address + fields->memories.offset +
			  (uint64_t)fields->memory_types[kind] * fields->memory.size;
	uint64_t base = kmapx_walk_field(module->walk, memory, fields->memory_base);

	add_region(module, kind, base, kmapx_walk_field(module->walk, memory, fields->memory_size));
}

/* Before Linux 6.4, the four kinds follow each other in one block. */
static void add_part_of_layout(struct kmapx_module_walk *module, enum kmapx_region_kind kind)
{
	const struct kmapx_module_fields *fields = module->fields;
	uint64_t layout = module->address + fields->core_layout.offset;
	enum kmapx_region_kind part = kind;
	uint64_t base, end, start = 0;

	if (kind == KMAPX_INIT_TEXT) {
		layout = module->address + fields->init_layout.offset;
		part = KMAPX_TEXT;
	}
	base = kmapx_walk_field(module->walk, layout, fields->layout_base);
	if (part != KMAPX_TEXT)
		start = kmapx_walk_field(module->walk, layout, fields->layout_ends[part - 1]);
	end = kmapx_walk_field(module->walk, layout, fields->layout_ends[part]);
	add_region(module, kind, base + start, end - start);
}

/* Reads all that struct module itself tells. The per-CPU area comes first, as symbols need. */
static void read_regions(struct kmapx_module_walk *module)
{
	const struct kmapx_module_fields *fields = module->fields;
	enum kmapx_region_kind last = module->has_init ? KMAPX_INIT_TEXT : KMAPX_DATA;
	uint64_t start = kmapx_module_field(module, fields->percpu);

	add_region(module, KMAPX_PERCPU_AREA, start,
		   kmapx_module_field(module, fields->percpu_size));
	for (enum kmapx_region_kind kind = KMAPX_TEXT; kind <= last; kind++) {
		if (fields->core_layout.size)
			add_part_of_layout(module, kind);
		else
			add_memory(module, kind);
	}
	start = kmapx_module_field(module, fields->trampolines);
	add_region(module, KMAPX_TRAMPOLINES, start,
		   kmapx_module_field(module, fields->trampolines_end) - start);
}

/* x86's loader adds pages of thunks against Indirect Target Selection. */
static void read_thunks(struct kmapx_module_walk *module)
{
	uint64_t pages = kmapx_module_field(module, module->fields->its_pages);
	uint64_t count = kmapx_module_field(module, module->fields->nr_its_pages);

	for (uint64_t i = 0; pages && i < count && i < ITS_PAGES_MAX; i++) {
		uint64_t page = kmapx_walk_number(module->walk, pages + i * KMAPX_WORD_SIZE,
						  KMAPX_WORD_SIZE);

		if (page)
			add_region(module, KMAPX_THUNKS, page, X86_PAGE_SIZE);
	}
}

/* Init sections stay listed once they are freed, so one counts only if it lies in the module. */
static void add_section(struct kmapx_module_walk *module, const char *name, uint64_t start,
			uint64_t size)
{
	struct kmapx_section section = {
		.start = start,
		.size = kmapx_min(size, kmapx_module_bytes_from(module, start)),
		.owner = module->owner,
		.basis = size ? KMAPX_BASIS_KERNEL : KMAPX_BASIS_GAP,
	};

	if (!*name || !kmapx_module_region_at(module, start, false))
		return;
	section.name = kmapx_draft_string(kmapx_walk_draft(module->walk), name);
	if (!section.name || kmapx_array_push(&module->sections, section))
		kmapx_walk_fail_memory(module->walk);
}

/* s390's loader puts a GOT and a PLT before .text, and lists neither. */
static void add_unlisted_section(struct kmapx_module_walk *module, const char *name,
				 struct kmapx_field offset_field, struct kmapx_field size_field)
{
	uint64_t offset = kmapx_module_field(module, offset_field);
	uint64_t size = kmapx_module_field(module, size_field);

	if (size && !module->walk->err)
		add_section(module, name, module->owner->base + offset, size);
}

/*
 * Reads the attributes behind /sys/module/NAME/sections. A module gets them just before its init.
 */
static void read_section_attributes(struct kmapx_module_walk *module)
{
	const struct kmapx_module_fields *fields = module->fields;
	struct kmapx_walk *walk = module->walk;
	uint64_t group = kmapx_module_field(module, fields->sections);
	uint64_t array = group ? kmapx_walk_field(walk, group, fields->attributes) : 0;

	for (uint64_t i = 0; array && !walk->err; i++) {
		uint64_t attribute = kmapx_walk_number(walk, array + i * KMAPX_WORD_SIZE,
						       KMAPX_WORD_SIZE);
		char name[KMAPX_NAME_SIZE];

		if (!attribute)
			return;
		if (i > SECTIONS_MAX)
			kmapx_walk_fail_corrupt(walk, "the sections of %s have no end",
						module->owner->name);
		kmapx_walk_string(walk, kmapx_walk_field(walk, attribute, fields->section_name),
				  name, sizeof(name));
		add_section(module, name,
			    kmapx_walk_field(walk, attribute, fields->section_address), 0);
	}
}

static int compare_sections(const void *left, const void *right)
{
	const struct kmapx_section *a = left;
	const struct kmapx_section *b = right;

	return KMAPX_COMPARE(a->start, b->start);
}

/* The kernel keeps no sizes for sections, so each runs to the next one or to its region's end. */
static void bound_sections(struct kmapx_module_walk *module)
{
	kmapx_array_sort(&module->sections, compare_sections);
	for (size_t i = 0; i < module->sections.count; i++) {
		struct kmapx_section *section = &module->sections.at[i];

		if (section->basis != KMAPX_BASIS_GAP)
			continue;
		section->size = kmapx_module_bytes_from(module, section->start);
		if (i + 1 < module->sections.count)
			section->size = kmapx_min(section->size, section[1].start - section->start);
	}
}

static void read_sections(struct kmapx_module_walk *module)
{
	const struct kmapx_module_fields *fields = module->fields;
	const struct kmapx_section *section;
	size_t nr_unlisted;

	add_unlisted_section(module, ".got", fields->got_offset, fields->got_size);
	add_unlisted_section(module, ".plt", fields->plt_offset, fields->plt_size);
	nr_unlisted = module->sections.count;
	if (module->listed) {
		kmapx_owner_for_each_section(section, module->listed)
			add_section(module, section->name, section->start, 0);
	} else {
		read_section_attributes(module);
	}
	/* With a part of the list, a section would seem to run over the missing ones. */
	if (module->walk->err)
		module->sections.count = nr_unlisted;
	bound_sections(module);
}

static void read_build_id(struct kmapx_module_walk *module)
{
	const struct kmapx_section *note = kmapx_module_section(module, ".note.gnu.build-id");
	uint8_t copy[BUILD_ID_NOTE_MAX];
	size_t size;

	if (!note)
		return;
	size = (size_t)kmapx_min(note->size, (uint64_t)sizeof(copy));
	if (kmapx_walk_read(module->walk, note->start, copy, size))
		kmapx_build_id_from_notes(&module->owner->build_id, copy, size,
					  module->owner->snapshot->kernel.big_endian);
}

/* Returns an enum kmapx_state, or -1 for a module that is not formed yet, or not any more. */
static int read_state(struct kmapx_module_walk *module)
{
	int value = (int)kmapx_module_field(module, module->fields->state);

	for (size_t state = 0; state < ARRAY_SIZE(module->fields->states); state++)
		if (module->fields->states[state] == value)
			return (int)state;
	return -1;
}

/* Makes the module's owner and its row, but for .text and the build-id. */
static void add_owner(struct kmapx_module_walk *module, const char *name, int state)
{
	struct kmapx_snapshot *draft = kmapx_walk_draft(module->walk);
	struct kmapx_owner *owner = kmapx_draft_owner(draft, KMAPX_OWNER_MODULE, name);
	const struct kmapx_region *region;

	if (!owner || kmapx_array_push(&draft->modules, owner)) {
		kmapx_walk_fail_memory(module->walk);
		return;
	}
	if (owner->listed)
		kmapx_walk_fail_corrupt(module->walk, "two modules are called %s", name);
	module->owner = owner;
	owner->listed = true;
	owner->state = (uint8_t)state;
	owner->has_core_size = true;
	kmapx_array_for_each(region, &module->regions) {
		if (region->kind <= KMAPX_DATA)
			owner->core_size += region->size;
		if (region->kind == KMAPX_TEXT) {
			owner->has_base = true;
			owner->base = region->start;
		}
	}
}

/* Sets ->owner, unless the module is unformed or its struct can't be read. */
static void read_struct(struct kmapx_module_walk *module)
{
	const struct kmapx_module_fields *fields = module->fields;
	struct kmapx_walk *walk = module->walk;
	int state = read_state(module);
	char name[MODULE_NAME_SIZE];

	if (state < 0)
		return;
	kmapx_walk_string(walk, module->address + fields->name.offset, name, sizeof(name));
	/* A live module may still have the table in init memory, but only for a moment. */
	module->has_init = state != KMAPX_LIVE &&
			   kmapx_module_field(module, fields->symbols) !=
				   module->address + fields->core_symbols.offset;
	read_regions(module);
	if (!name[0] || !kmapx_module_region_at(module, module->address, false))
		kmapx_walk_fail_corrupt(walk, "there is no module at 0x%" PRIx64, module->address);
	if (!walk->err)
		add_owner(module, name, state);
}

/* Gives the draft the module's regions and sections, and the rest of its row. */
static void commit_layout(struct kmapx_module_walk *module)
{
	const struct kmapx_section *text = kmapx_module_section(module, ".text");
	struct kmapx_snapshot *draft = kmapx_walk_draft(module->walk);
	struct kmapx_owner *owner = module->owner;
	const struct kmapx_section *section;
	struct kmapx_region *region;

	kmapx_array_for_each(region, &module->regions) {
		region->owner = owner;
		if (kmapx_array_push(&draft->regions, *region))
			kmapx_walk_fail_memory(module->walk);
		if (region->kind == KMAPX_TEXT && text && kmapx_region_holds(region, text->start)) {
			owner->has_text = true;
			owner->text_start = text->start;
			owner->text_size = region->start + region->size - text->start;
		}
	}
	kmapx_array_for_each(section, &module->sections)
		if (kmapx_array_push(&draft->sections, *section))
			kmapx_walk_fail_memory(module->walk);
}

/* Each of these may be missing by itself. */
static const struct {
	void (*read)(struct kmapx_module_walk *module);
	const char *name;
	bool is_symbols;
} parts[] = {
	{ .read = read_thunks, .name = "thunks" },
	{ .read = read_sections, .name = "sections" },
	{ .read = read_build_id, .name = "build-id" },
	{ .read = commit_layout, .name = "layout" },
	{ .read = kmapx_module_read_symbols, .name = "symbols", .is_symbols = true },
	{ .read = kmapx_module_find_stubs, .name = "stubs", .is_symbols = true },
};

int kmapx_walk_module(struct kmapx_module_walk *module)
{
	struct kmapx_walk *walk = module->walk;

	read_struct(module);
	kmapx_walk_end_part(walk, "module at 0x%" PRIx64, module->address);
	for (size_t i = 0; module->owner && !walk->err && i < ARRAY_SIZE(parts); i++) {
		if (parts[i].is_symbols && !module->wants_symbols)
			break;
		parts[i].read(module);
		kmapx_walk_end_part(walk, "%s for %s", parts[i].name, module->owner->name);
	}
	free(module->regions.at);
	free(module->sections.at);
	return walk->err;
}
