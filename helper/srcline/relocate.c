// SPDX-License-Identifier: GPL-2.0-or-later
/* Has libdw apply the relocations of a .ko's DWARF, for sections at addresses of our choice. */
#include <fcntl.h>

#include "srcline/relocate.h"

/* No two sections may overlap, or one would get the other's lines. */
static void place_other_sections(struct kmapx_ko_layout *layout)
{
	GElf_Shdr header;

	for (size_t i = 0; i < layout->nr_sections; i++) {
		if (layout->addresses[i] != KMAPX_ELSEWHERE)
			continue;
		layout->addresses[i] = layout->end;
		if (gelf_getshdr(elf_getscn(layout->file->elf, i), &header) &&
		    (header.sh_flags & SHF_ALLOC))
			layout->end += header.sh_size;
	}
}

/* libdw asks where a section is only if its address is 0, so it gets a copy in which all are. */
static int find_elf(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
		    char **path, Elf **elf)
{
	const struct kmapx_ko_layout *layout = *context;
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
	const struct kmapx_ko_layout *layout = *context;

	if (index >= layout->nr_sections)
		return -1;
	*address = layout->addresses[index];
	return 0;
}

Dwarf *kmapx_ko_relocate(struct kmapx_ko_layout *layout, Dwfl **dwfl)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = find_elf,
		.find_debuginfo = find_no_debuginfo,
		.section_address = section_address,
	};
	Dwfl_Module *module;
	Dwarf_Addr bias;
	void **context;
	Dwarf *dwarf;

	place_other_sections(layout);
	*dwfl = dwfl_begin(&callbacks);
	if (!*dwfl)
		return NULL;
	module = dwfl_report_module(*dwfl, "module", 0, layout->end);
	if (!module || dwfl_report_end(*dwfl, NULL, NULL))
		return NULL;
	dwfl_module_info(module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
	*context = layout;
	dwarf = dwfl_module_getdwarf(module, &bias);
	*context = NULL;
	return dwarf;
}
