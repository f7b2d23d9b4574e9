// SPDX-License-Identifier: GPL-2.0-or-later
/* Lays out a .ko's code and DWARF as the kernel did in one region. */
#include "alloc/alloc.h"
#include "perf/symfile.h"
#include "srcline/functions.h"
#include "srcline/relocate.h"

/*
 * Gives each section that is known to be in @region its offset there for an address. Returns false
 * if @file can't be read. Otherwise the caller frees the addresses.
 */
static bool layout_init(struct kmapx_ko_layout *layout, const struct kmapx_elf_file *file,
			const struct kmapx_region *region)
{
	struct kmapx_functions functions;
	struct kmapx_error ignored;

	if (kmapx_functions_init(&functions, file->elf, &ignored))
		return false;
	*layout = (struct kmapx_ko_layout){
		.file = file,
		.addresses = xcalloc(functions.nr_sections, sizeof(*layout->addresses)),
		.nr_sections = functions.nr_sections,
		.end = region->size,
	};
	for (size_t i = 0; i < layout->nr_sections; i++) {
		uint64_t address;

		layout->addresses[i] = KMAPX_ELSEWHERE;
		if (kmapx_functions_place_section(&functions, i, region->owner, &address) &&
		    kmapx_region_holds(region, address))
			layout->addresses[i] = address - region->start;
	}
	kmapx_functions_deinit(&functions);
	return true;
}

uint8_t *kmapx_ko_code(const struct kmapx_elf_file *file, const struct kmapx_region *region)
{
	struct kmapx_ko_layout layout;
	uint8_t *code;

	if (!layout_init(&layout, file, region))
		return NULL;
	/* A saved file may give a region any size, and the names are of use without the code. */
	code = calloc(1, region->size);
	for (size_t i = 0; i < layout.nr_sections; i++) {
		const uint64_t offset = layout.addresses[i];
		const Elf_Data *data;

		if (!code || offset >= region->size)
			continue;
		data = elf_getdata(elf_getscn(file->elf, i), NULL);
		if (data && data->d_buf && data->d_size <= region->size - offset)
			memcpy(code + offset, data->d_buf, data->d_size);
	}
	free(layout.addresses);
	return code;
}

Elf *kmapx_ko_dwarf(const struct kmapx_elf_file *file, const struct kmapx_region *region,
		    Dwfl **dwfl)
{
	struct kmapx_ko_layout layout;
	struct kmapx_error ignored;
	Dwarf *dwarf;

	*dwfl = NULL;
	if (kmapx_dlopen(KMAPX_LIBDW, &ignored) || !layout_init(&layout, file, region))
		return NULL;
	dwarf = kmapx_ko_relocate(&layout, dwfl);
	free(layout.addresses);
	return dwarf ? dwarf_getelf(dwarf) : NULL;
}
