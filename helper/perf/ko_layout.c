// SPDX-License-Identifier: GPL-2.0-or-later
/* Places a .ko's sections by their functions, since the history has no table of sections. */
#include <fcntl.h>

#include "perf/ko_layout.h"
#include "sizes/sizes.h"

#define ELSEWHERE UINT64_MAX

struct layout {
	const struct kmapx_elf_file *file;
	/* For each section: its offset in the region, or ELSEWHERE. */
	uint64_t *offsets;
	size_t nr_sections;
};

/* NULL if several of the module's symbols have that name, as static functions may. */
static int compare_names(const void *left, const void *right)
{
	return strcmp(((const struct kmapx_size *)left)->name,
		      ((const struct kmapx_size *)right)->name);
}

static void place(struct layout *layout, const struct kmapx_region *region,
		  const struct kmapx_size *symbol)
{
	const struct kmapx_entry *entry = kmapx_only_entry(region->owner, symbol->name);

	if (entry && symbol->type == STT_FUNC && symbol->section < layout->nr_sections &&
	    kmapx_region_holds(region, entry->address) &&
	    entry->address - region->start >= symbol->value)
		layout->offsets[symbol->section] = entry->address - region->start - symbol->value;
}

/* Free ->offsets when done, also if it returns false. */
static bool lay_out(struct layout *layout, const struct kmapx_region *region)
{
	struct kmapx_sizes symbols = { 0 };
	struct kmapx_error ignored;
	bool is_read = elf_getshdrnum(layout->file->elf, &layout->nr_sections) == 0 &&
		       kmapx_sizes_read_elf(&symbols, layout->file->elf, &ignored) == 0;
	const struct kmapx_size *at = symbols.list.at;

	layout->offsets = is_read ? calloc(layout->nr_sections + 1, sizeof(*layout->offsets)) :
				    NULL;
	for (size_t i = 0; layout->offsets && i < layout->nr_sections; i++)
		layout->offsets[i] = ELSEWHERE;
	/* The name must be the file's only one too: its twin may be in code that has been freed. */
	kmapx_array_sort(&symbols.list, compare_names);
	for (size_t i = 0; layout->offsets && i < symbols.list.count; i++)
		if ((i == 0 || compare_names(&at[i - 1], &at[i])) &&
		    (i + 1 == symbols.list.count || compare_names(&at[i], &at[i + 1])))
			place(layout, region, &at[i]);
	free(symbols.list.at);
	return layout->offsets;
}

uint8_t *kmapx_ko_code(const struct kmapx_elf_file *file, const struct kmapx_region *region)
{
	struct layout layout = { .file = file };
	uint8_t *code = lay_out(&layout, region) ? calloc(1, region->size) : NULL;

	for (size_t i = 0; code && i < layout.nr_sections; i++) {
		uint64_t offset = layout.offsets[i];
		const Elf_Data *data = offset < region->size ?
					       elf_getdata(elf_getscn(file->elf, i), NULL) :
					       NULL;

		if (data && data->d_buf && data->d_size <= region->size - offset)
			memcpy(code + offset, data->d_buf, data->d_size);
	}
	free(layout.offsets);
	return code;
}

/* libdw asks where a section is only if its address is 0, so it gets a private copy in which all
 * are. */
static int give_file(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
		     char **path, Elf **elf)
{
	const struct kmapx_elf_file *file = ((const struct layout *)*context)->file;
	int fd = fcntl(file->unpacked_fd < 0 ? file->fd : file->unpacked_fd, F_DUPFD_CLOEXEC, 0);
	GElf_Shdr header;

	*elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(*elf, scn)) && gelf_getshdr(scn, &header);) {
		header.sh_addr = 0;
		gelf_update_shdr(scn, &header);
	}
	return fd;
}

static int give_no_other_file(Dwfl_Module *module, void **context, const char *name,
			      Dwarf_Addr base, const char *path, const char *link, GElf_Word crc,
			      char **found)
{
	return -1;
}

static int give_address(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
			const char *section, GElf_Word index, const GElf_Shdr *header,
			Dwarf_Addr *address)
{
	const struct layout *layout = *context;

	if (index >= layout->nr_sections)
		return -1;
	*address = layout->offsets[index];
	return 0;
}

/* The other sections go after the region, one by one, so that none of their lines falls within it.
 */
static void place_the_rest(struct layout *layout, uint64_t next)
{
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

Elf *kmapx_ko_dwarf(const struct kmapx_elf_file *file, const struct kmapx_region *region,
		    Dwfl **owner)
{
	static const Dwfl_Callbacks callbacks = { give_file, give_no_other_file, give_address,
						  NULL };
	struct layout layout = { .file = file };
	Dwarf *dwarf = NULL;
	Dwfl_Module *module;
	Dwarf_Addr bias;
	struct kmapx_error ignored;
	void **context;

	*owner = NULL;
	if (kmapx_dlopen(KMAPX_LIBDW, &ignored))
		return NULL;
	*owner = lay_out(&layout, region) ? dwfl_begin(&callbacks) : NULL;
	module = *owner ? dwfl_report_module(*owner, region->owner->name, 0, region->size) : NULL;
	if (module && dwfl_report_end(*owner, NULL, NULL) == 0) {
		place_the_rest(&layout, region->size);
		dwfl_module_info(module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
		*context = &layout;
		/* This is when it applies the relocations. */
		dwarf = dwfl_module_getdwarf(module, &bias);
		*context = NULL;
	}
	free(layout.offsets);
	return dwarf ? dwarf_getelf(dwarf) : NULL;
}
