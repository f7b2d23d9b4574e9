// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Lays out a .ko's code and DWARF as the kernel did in one region. The history has no table of
 * sections, so each section is placed by the address of a function in it.
 */
#include <fcntl.h>

#include "alloc/alloc.h"
#include "perf/symfile.h"
#include "sizes/sizes.h"

/* The offset of a section that is not known to be in the region. */
#define ELSEWHERE UINT64_MAX

struct layout {
	const struct kmapx_elf_file *file;
	/* Each section's offset in the region, by its index. */
	uint64_t *offsets;
	size_t nr_sections;
};

static int compare_names(const void *left, const void *right)
{
	const struct kmapx_size *a = left, *b = right;

	return strcmp(a->name, b->name);
}

/* @symbols must be sorted by name. */
static bool has_unique_name(const struct kmapx_sizes *symbols, size_t index)
{
	const struct kmapx_size *symbol = &symbols->list.at[index];

	if (index > 0 && compare_names(symbol - 1, symbol) == 0)
		return false;
	return index + 1 == symbols->list.count || compare_names(symbol, symbol + 1) != 0;
}

/* Places the section of the file's @symbol, if the module has one function of that name. */
static void place_section(struct layout *layout, const struct kmapx_region *region,
			  const struct kmapx_size *symbol)
{
	const struct kmapx_entry *entry;
	uint64_t offset;

	if (symbol->type != STT_FUNC || symbol->section >= layout->nr_sections)
		return;
	entry = kmapx_only_entry(region->owner, symbol->name);
	if (!entry || !kmapx_region_holds(region, entry->address))
		return;
	offset = entry->address - region->start;
	if (offset >= symbol->value)
		layout->offsets[symbol->section] = offset - symbol->value;
}

/* Returns false if @file can't be read. Otherwise the caller frees the offsets. */
static bool layout_init(struct layout *layout, const struct kmapx_elf_file *file,
			const struct kmapx_region *region)
{
	struct kmapx_sizes symbols = { 0 };
	struct kmapx_error ignored;

	*layout = (struct layout){ .file = file };
	if (elf_getshdrnum(file->elf, &layout->nr_sections) ||
	    kmapx_sizes_read_elf(&symbols, file->elf, &ignored)) {
		free(symbols.list.at);
		return false;
	}
	layout->offsets = xcalloc(layout->nr_sections, sizeof(*layout->offsets));
	for (size_t i = 0; i < layout->nr_sections; i++)
		layout->offsets[i] = ELSEWHERE;

	/* A name must be unique in the file too: a namesake may be in code that was freed. */
	kmapx_array_sort(&symbols.list, compare_names);
	for (size_t i = 0; i < symbols.list.count; i++)
		if (has_unique_name(&symbols, i))
			place_section(layout, region, &symbols.list.at[i]);
	free(symbols.list.at);
	return true;
}

uint8_t *kmapx_ko_code(const struct kmapx_elf_file *file, const struct kmapx_region *region)
{
	struct layout layout;
	uint8_t *code;

	if (!layout_init(&layout, file, region))
		return NULL;
	/* A saved file may give a region any size, and the names are of use without the code. */
	code = calloc(1, region->size);
	for (size_t i = 0; i < layout.nr_sections; i++) {
		const uint64_t offset = layout.offsets[i];
		const Elf_Data *data;

		if (!code || offset >= region->size)
			continue;
		data = elf_getdata(elf_getscn(file->elf, i), NULL);
		if (data && data->d_buf && data->d_size <= region->size - offset)
			memcpy(code + offset, data->d_buf, data->d_size);
	}
	free(layout.offsets);
	return code;
}

/* The other sections follow the region, one by one, so that none of their lines falls within it. */
static void place_other_sections(struct layout *layout, uint64_t region_size)
{
	uint64_t next = region_size;
	GElf_Shdr header;

	for (size_t i = 0; i < layout->nr_sections; i++) {
		if (layout->offsets[i] != ELSEWHERE)
			continue;
		layout->offsets[i] = next;
		if (gelf_getshdr(elf_getscn(layout->file->elf, i), &header) &&
		    (header.sh_flags & SHF_ALLOC))
			next += header.sh_size;
	}
}

/* libdw asks where a section is only if its address is 0, so it gets a copy in which all are. */
static int find_elf(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
		    char **path, Elf **elf)
{
	const struct layout *layout = *context;
	const struct kmapx_elf_file *file = layout->file;
	const int plain_fd = file->unpacked_fd >= 0 ? file->unpacked_fd : file->fd;
	const int fd = fcntl(plain_fd, F_DUPFD_CLOEXEC, 0);
	Elf_Scn *scn = NULL;
	GElf_Shdr header;

	*elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	while ((scn = elf_nextscn(*elf, scn))) {
		if (!gelf_getshdr(scn, &header))
			break;
		header.sh_addr = 0;
		gelf_update_shdr(scn, &header);
	}
	return fd;
}

static int find_no_debuginfo(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
			     const char *path, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

static int section_address(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
			   const char *section, GElf_Word index, const GElf_Shdr *header,
			   Dwarf_Addr *address)
{
	const struct layout *layout = *context;

	if (index >= layout->nr_sections)
		return -1;
	*address = layout->offsets[index];
	return 0;
}

/* Has libdw apply the relocations of the file's DWARF. Returns NULL if it can't. */
static Elf *relocate_dwarf(Dwfl *dwfl, struct layout *layout, const struct kmapx_region *region)
{
	Dwfl_Module *module = dwfl_report_module(dwfl, region->owner->name, 0, region->size);
	Dwarf_Addr bias;
	void **context;
	Dwarf *dwarf;

	if (!module || dwfl_report_end(dwfl, NULL, NULL))
		return NULL;
	dwfl_module_info(module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
	*context = layout;
	dwarf = dwfl_module_getdwarf(module, &bias);
	*context = NULL;
	return dwarf ? dwarf_getelf(dwarf) : NULL;
}

Elf *kmapx_ko_dwarf(const struct kmapx_elf_file *file, const struct kmapx_region *region,
		    Dwfl **dwfl)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = find_elf,
		.find_debuginfo = find_no_debuginfo,
		.section_address = section_address,
	};
	struct kmapx_error ignored;
	struct layout layout;
	Elf *elf = NULL;

	*dwfl = NULL;
	if (kmapx_dlopen(KMAPX_LIBDW, &ignored) || !layout_init(&layout, file, region))
		return NULL;
	place_other_sections(&layout, region->size);
	*dwfl = dwfl_begin(&callbacks);
	if (*dwfl)
		elf = relocate_dwarf(*dwfl, &layout, region);
	free(layout.offsets);
	return elf;
}
