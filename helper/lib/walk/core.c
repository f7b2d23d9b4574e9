// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Describes the core from its symbols, by the rules in common/core.c, and tells which kernel it is.
 */
#include <ctype.h>

#include "walk/walk.h"

/* No kernel's code, or its read-only data, takes more than these. */
#define TEXT_SIZE_MAX ((uint64_t)1 << 30)
#define RODATA_SIZE_MAX ((uint64_t)64 << 20)
#define NOTES_SIZE_MAX 4096
#define BANNER_START "Linux version "
#define UUID_SIZE 16
#define PAGE_MASK_4K ((uint64_t)0xfff)

/* Returns 0 or -ENOMEM. */
static int classify_symbols(struct kmapx_core_image *image)
{
	size_t nr_candidates = kmapx_core_image_set_kinds(image);
	struct kmapx_marker *scratch = calloc(nr_candidates + 1, sizeof(*scratch));

	if (!scratch)
		return -ENOMEM;
	kmapx_core_image_pair_markers(image, scratch, nr_candidates);
	free(scratch);
	kmapx_core_image_set_gaps(image);
	return 0;
}

/* Passes over a region that is empty. Returns 0 or -ENOMEM. */
static int add_region(struct kmapx_snapshot *draft, const struct kmapx_part *range,
		      enum kmapx_region_kind kind)
{
	const struct kmapx_region region = {
		.start = range->start,
		.size = range->end - range->start,
		.owner = kmapx_core(draft),
		.kind = kind,
	};

	return region.size ? kmapx_array_push(&draft->regions, region) : 0;
}

static int add_regions(struct kmapx_snapshot *draft, const struct kmapx_core_image *image)
{
	struct kmapx_part range = { 0 };
	enum kmapx_region_kind kind;

	while (kmapx_core_image_next_region(image, &range, &kind))
		if (add_region(draft, &range, kind))
			return -ENOMEM;
	return add_region(draft, &image->parts[KMAPX_PART_PERCPU], KMAPX_PERCPU_AREA);
}

static int add_sections(struct kmapx_snapshot *draft, const struct kmapx_core_image *image)
{
	for (int id = 0; id < KMAPX_NR_PARTS; id++) {
		const struct kmapx_section section = {
			.start = image->parts[id].start,
			.size = image->parts[id].end - image->parts[id].start,
			.owner = kmapx_core(draft),
			.name = kmapx_core_image_section_name(image, (enum kmapx_part_id)id),
			.basis = KMAPX_BASIS_GAP,
		};

		if (section.name && kmapx_array_push(&draft->sections, section))
			return -ENOMEM;
	}
	return 0;
}

static bool has_sane_parts(const struct kmapx_core_image *image)
{
	for (int id = 0; id < KMAPX_NR_PARTS; id++)
		if (image->parts[id].end - image->parts[id].start > TEXT_SIZE_MAX)
			return false;
	return true;
}

int kmapx_walk_core(struct kmapx_walk *walk)
{
	struct kmapx_snapshot *draft = kmapx_walk_draft(walk);
	struct kmapx_symtab *symtab = kmapx_core(draft)->symtab;
	struct kmapx_core_image *image = &walk->image;

	if (kmapx_symtab_sort(symtab))
		return kmapx_fail_memory(walk->error);
	image->symbols = symtab->entries.at;
	image->nr_symbols = symtab->entries.count;
	image->names = symtab->names.at;
	if (!image->nr_symbols || !kmapx_core_image_find_parts(image) || !has_sane_parts(image))
		return kmapx_fail(
			walk->error, EINVAL,
			"%s is not a kernel: its symbols don't mark its text with _stext and _etext",
			draft->origin);
	image->kallsyms_all = image->parts[KMAPX_PART_BSS].end != 0;
	draft->kernel.kallsyms_all = image->kallsyms_all;

	if (classify_symbols(image) || add_regions(draft, image) || add_sections(draft, image) ||
	    kmapx_draft_sort(draft))
		return kmapx_fail_memory(walk->error);
	return 0;
}

int kmapx_walk_keep_init_code(struct kmapx_walk *walk)
{
	const struct kmapx_part *init = &walk->image.parts[KMAPX_PART_INIT_TEXT];
	struct kmapx_snapshot *draft = kmapx_walk_draft(walk);
	const struct kmapx_owner *core = kmapx_core(draft);
	struct kmapx_entry_run entries = kmapx_symtab_range(core->symtab, init->start,
							    init->end - init->start);
	struct kmapx_entry *entry;

	/* A marker has no size. */
	kmapx_array_for_each(entry, &entries)
		if (entry->kind == KMAPX_FREED && entry->size)
			entry->kind = kmapx_code_kind(kmapx_entry_name(core, entry));
	if (add_region(draft, init, KMAPX_INIT_TEXT) || kmapx_draft_sort(draft))
		return kmapx_fail_memory(walk->error);
	return 0;
}

/* Each linker script has the init code or the variables next. */
uint64_t kmapx_walk_rodata_limit(const struct kmapx_walk *walk)
{
	const uint64_t later[] = { walk->image.parts[KMAPX_PART_INIT_TEXT].start,
				   kmapx_target_number(walk->target, "SYMBOL(init_uts_ns)") };
	uint64_t limit = walk->tables.end + RODATA_SIZE_MAX;

	for (size_t i = 0; i < ARRAY_SIZE(later); i++)
		if (later[i] > walk->tables.end)
			limit = kmapx_min(limit, later[i]);
	return limit;
}

/* The build leaves an earlier banner in the kernel too, which has no number after its '#'. */
static bool read_banner_at(struct kmapx_walk *walk, uint64_t address)
{
	const char *number;

	if (!kmapx_walk_try(walk, address, walk->banner, sizeof(walk->banner) - 1))
		walk->banner[0] = '\0';
	number = strstr(walk->banner, " #");
	if (kmapx_starts_with(walk->banner, BANNER_START) && number &&
	    isdigit((unsigned char)number[2]))
		return true;
	walk->banner[0] = '\0';
	return false;
}

static void read_banner(struct kmapx_walk *walk)
{
	uint64_t address = kmapx_core_address(kmapx_walk_draft(walk), "linux_banner");
	uint64_t limit = kmapx_walk_rodata_limit(walk);

	if (address) {
		read_banner_at(walk, address);
		return;
	}
	address = walk->image.parts[KMAPX_PART_TEXT].end - 1;
	do
		address = kmapx_walk_search(walk, address + 1, limit, BANNER_START,
					    strlen(BANNER_START));
	while (address && !read_banner_at(walk, address));
}

static void take_release_from_banner(struct kmapx_walk *walk)
{
	struct kmapx_snapshot *draft = kmapx_walk_draft(walk);
	const char *release = walk->banner + strlen(BANNER_START);
	char copy[KMAPX_NAME_SIZE];

	snprintf(copy, sizeof(copy), "%.*s", (int)strcspn(release, " "), release);
	draft->kernel.release = kmapx_draft_string(draft, copy);
	if (!draft->kernel.release)
		kmapx_walk_fail_memory(walk);
}

static bool read_notes(struct kmapx_walk *walk, uint64_t address, uint64_t size)
{
	struct kmapx_kernel *kernel = &kmapx_walk_draft(walk)->kernel;
	uint8_t notes[NOTES_SIZE_MAX];

	size = kmapx_min(size, (uint64_t)sizeof(notes));
	return kmapx_walk_try(walk, address, notes, (size_t)size) &&
	       kmapx_build_id_from_notes(&kernel->build_id, notes, (size_t)size,
					 kernel->big_endian);
}

/* A vDSO has a build-id too, which lies in the same page as its ELF header. */
static void search_for_build_id(struct kmapx_walk *walk)
{
	const char *type_and_name = kmapx_walk_draft(walk)->kernel.big_endian ? "\0\0\0\3GNU" :
										"\3\0\0\0GNU";
	uint64_t limit = kmapx_walk_rodata_limit(walk);
	uint64_t address = walk->tables.end;

	while ((address = kmapx_walk_search(walk, address + 1, limit, type_and_name, 8))) {
		uint64_t note = address - offsetof(Elf64_Nhdr, n_type);
		char magic[SELFMAG];

		if (!kmapx_walk_try(walk, note & ~PAGE_MASK_4K, magic, sizeof(magic)) ||
		    memcmp(magic, ELFMAG, sizeof(magic)) == 0)
			continue;
		if (read_notes(walk, note, sizeof(Elf64_Nhdr) + sizeof("GNU") + KMAPX_BUILD_ID_MAX))
			return;
	}
}

static void read_build_id(struct kmapx_walk *walk)
{
	const struct kmapx_snapshot *draft = kmapx_walk_draft(walk);
	uint64_t start = kmapx_core_address(draft, "__start_notes");

	if (start)
		read_notes(walk, start, kmapx_core_address(draft, "__stop_notes") - start);
	else if (walk->tables.end)
		search_for_build_id(walk);
}

/* The kernel makes the id when someone first asks for it, and sets a bit of its ninth byte. */
static void read_boot_id(struct kmapx_walk *walk)
{
	struct kmapx_snapshot *draft = kmapx_walk_draft(walk);
	const struct kmapx_entry *variable = kmapx_only_variable(kmapx_core(draft), "sysctl_bootid",
								 false);
	char text[3 * UUID_SIZE];
	uint8_t uuid[UUID_SIZE];
	size_t length = 0;

	if (!variable || !kmapx_walk_try(walk, variable->address, uuid, sizeof(uuid)) || !uuid[8])
		return;
	for (size_t i = 0; i < sizeof(uuid); i++) {
		bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;

		length += (size_t)snprintf(text + length, sizeof(text) - length, "%s%02x",
					   starts_group ? "-" : "", uuid[i]);
	}
	draft->kernel.boot_id = kmapx_draft_string(draft, text);
	if (!draft->kernel.boot_id)
		kmapx_walk_fail_memory(walk);
}

int kmapx_walk_identity(struct kmapx_walk *walk)
{
	const struct kmapx_snapshot *draft = kmapx_walk_draft(walk);

	read_banner(walk);
	if (!draft->kernel.release && walk->banner[0])
		take_release_from_banner(walk);
	if (!draft->kernel.build_id.size)
		read_build_id(walk);
	if (draft->caps.is_dumped)
		read_boot_id(walk);
	return walk->err;
}
