// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads a file of kmapx-elf's back. It has the table of modules, a section for each region, and the
 * symbols. ELF has no place for a size's basis, so each of the core's sizes counts as a bound.
 */
#include <ctype.h>

#include "format/table.h"
#include "loader.h"
#include "sizes/sizes.h"

struct own_elf {
	struct kmapx_snapshot *draft;
	Elf *elf;
	struct kmapx_sizes symbols;
	/* By the linker's markers: where the core's per-CPU variables lie, and all else of it. */
	struct kmapx_part percpu, image;
};

static int read_modules_table(struct own_elf *file, struct kmapx_error *error)
{
	const Elf_Data *data = elf_getdata(kmapx_elf_section(file->elf, KMAPX_MODULES_SECTION),
					   NULL);
	struct kmapx_snapshot *draft = file->draft;
	struct kmapx_bytes text = { 0 };
	struct kmapx_stream stream;
	struct kmapx_lines lines;
	int err;

	if (!data || !data->d_buf)
		return kmapx_fail(error, EINVAL, "%s is cut short or corrupt", draft->origin);
	text.data.at = data->d_buf;
	text.data.count = data->d_size;
	err = kmapx_stream_open_memory(&stream, draft->origin, &text, KMAPX_PLAIN, error);
	if (err)
		return err;
	err = kmapx_lines_init(&lines, &stream, error);
	if (err)
		return err;

	/* The table's title has the last word on all of these. */
	draft->caps = (struct kmapx_capabilities){ 0 };
	draft->kernel.arch = NULL;
	draft->tables = 0;
	err = kmapx_tables_read(draft, &lines, NULL, error);
	kmapx_lines_close(&lines);
	draft->tables = KMAPX_ALL_TABLES;
	/* A file with no modules may be one for drgn, whose addresses are of no boot. */
	if (!draft->modules.count) {
		draft->caps.lists_modules = false;
		draft->kernel.boot_id = NULL;
	}
	return err;
}

/* Returns the owner of a section whose name ends in @suffix: "", or a dot and the owner's name. */
static struct kmapx_owner *find_owner(struct kmapx_snapshot *draft, const char *suffix)
{
	struct kmapx_owner *module;

	if (!*suffix)
		return kmapx_core(draft);
	module = kmapx_owner_find(draft, KMAPX_OWNER_MODULE, suffix + 1);
	if (module)
		return module;
	/* A file that was made from a list of symbols has modules that its table lacks. */
	if (suffix[1] != '[')
		return kmapx_draft_owner(draft, KMAPX_OWNER_MODULE, suffix + 1);
	return kmapx_draft_owner(draft, KMAPX_OWNER_GENERATED, suffix + 1);
}

/* A region's section is called ".KIND" or ".KIND.OWNER". Returns 0 or -ENOMEM. */
static int add_region(struct own_elf *file, Elf_Scn *scn)
{
	GElf_Shdr header;
	const char *name = kmapx_elf_section_name(file->elf, scn, &header);
	struct kmapx_region region = { .start = header.sh_addr, .size = header.sh_size };
	size_t length;

	if (!name || name[0] != '.' || !(header.sh_flags & SHF_ALLOC) ||
	    region.start + region.size < region.start)
		return 0;
	length = strcspn(++name, ".");
	while (kmapx_region_kinds[region.kind] &&
	       (strncmp(kmapx_region_kinds[region.kind], name, length) != 0 ||
		kmapx_region_kinds[region.kind][length]))
		region.kind++;
	if (!kmapx_region_kinds[region.kind] || strcmp(name + length, ".") == 0)
		return 0;
	region.owner = find_owner(file->draft, name + length);
	return region.owner ? kmapx_array_push(&file->draft->regions, region) : -ENOMEM;
}

static struct kmapx_part part_between(const struct own_elf *file, const char *first,
				      const char *last)
{
	struct kmapx_part part = { 0 };
	const struct kmapx_size *symbol;

	kmapx_array_for_each(symbol, &file->symbols.list) {
		if (symbol->is_global && strcmp(symbol->name, first) == 0)
			part.start = symbol->value;
		if (symbol->is_global && strcmp(symbol->name, last) == 0)
			part.end = symbol->value;
	}
	return part;
}

static uint8_t kind_of(const struct kmapx_size *symbol, const struct kmapx_region *region)
{
	if (symbol->type == STT_OBJECT)
		return region ? KMAPX_OBJECT : KMAPX_PERCPU;
	if (symbol->type != STT_FUNC || !region)
		return KMAPX_MARKER;
	if (strchr(symbol->name, '@') && !kmapx_owner_is_core(region->owner))
		return KMAPX_STUB;
	return kmapx_code_kind(symbol->name);
}

static char letter_of(const struct kmapx_size *symbol, const struct kmapx_region *region)
{
	char letter = 'd';

	if (region && kmapx_region_is_code(region))
		letter = 't';
	else if (region && region->kind == KMAPX_RODATA)
		letter = 'r';
	return (char)(symbol->is_global ? toupper(letter) : letter);
}

/* Nothing tells whose a symbol outside all regions is, so it is kept only if it is the core's. */
static bool is_unplaced_in_core(const struct own_elf *file, const struct kmapx_size *symbol)
{
	if (symbol->type == STT_OBJECT)
		return kmapx_part_holds(&file->percpu, symbol->value);
	return kmapx_edges_named(symbol->name) || kmapx_part_holds(&file->image, symbol->value);
}

/* Returns 0 or -ENOMEM. */
static int add_symbol(const struct own_elf *file, const struct kmapx_size *symbol)
{
	const struct kmapx_region *region = kmapx_region_find(file->draft, symbol->value);
	const struct kmapx_owner *owner = region ? region->owner : kmapx_core(file->draft);
	struct kmapx_entry entry = {
		.address = symbol->value,
		.type = letter_of(symbol, region),
		.kind = kind_of(symbol, region),
	};

	if (!region && !is_unplaced_in_core(file, symbol))
		return 0;
	if (entry.kind != KMAPX_MARKER) {
		uint64_t end = region ? region->start + region->size : file->percpu.end;

		entry.size = kmapx_min(symbol->size, end - symbol->value);
		entry.basis = KMAPX_BASIS_GAP;
		if (owner->type == KMAPX_OWNER_MODULE && file->draft->caps.has_module_sizes)
			entry.basis = entry.kind == KMAPX_STUB ? KMAPX_BASIS_KERNEL :
								 KMAPX_BASIS_ELF;
	}
	return kmapx_symtab_add(owner->symtab, entry, symbol->name, strlen(symbol->name) + 1);
}

/* Returns 0 or -ENOMEM. */
static int add_regions_and_symbols(struct own_elf *file)
{
	const char *const *edges = kmapx_part_edges[KMAPX_PART_PERCPU];
	Elf_Scn *scn = NULL;

	file->percpu = part_between(file, edges[0], edges[1]);
	file->image = part_between(file, "_stext", "_end");
	while ((scn = elf_nextscn(file->elf, scn)))
		if (add_region(file, scn))
			return -ENOMEM;
	if (kmapx_draft_sort(file->draft))
		return -ENOMEM;
	/*
	 * ELF has the local symbols first, but of two names for one place the global is the better.
	 */
	for (int is_global = 1; is_global >= 0; is_global--) {
		const struct kmapx_size *symbol;

		kmapx_array_for_each(symbol, &file->symbols.list)
			if (symbol->is_global == is_global && add_symbol(file, symbol))
				return -ENOMEM;
	}
	return 0;
}

int kmapx_loader_read_own_elf(struct kmapx_loader *loader, Elf *elf, struct kmapx_error *error)
{
	struct own_elf file = { .draft = loader->draft, .elf = elf };
	int err;

	/* A file for drgn may have a module's build-id. */
	file.draft->kernel.build_id.size = 0;
	err = read_modules_table(&file, error);
	if (err)
		return err;
	file.draft->caps.has_target = true;
	err = kmapx_sizes_read_elf(&file.symbols, elf, error);
	if (err)
		kmapx_error_prefix(error, "cannot read %s", file.draft->origin);
	else if (add_regions_and_symbols(&file))
		err = kmapx_fail_memory(error);
	free(file.symbols.list.at);
	return err;
}
