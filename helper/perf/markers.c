// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * perf must find a mark by its name, but never name an address after it. It keeps one symbol for
 * each address, so a mark that shares one moves down by a byte. It would stretch a size of 0, so
 * each gets -1, and ends before it starts.
 */
#include <fnmatch.h>

#include "perf/markers.h"

/* An Elf64_Sym. */
static void put_symbol(struct kmapx_bytes *to, size_t name, uint64_t value, uint16_t section)
{
	kmapx_bytes_number(to, name, 4);
	kmapx_bytes_number(to, GELF_ST_INFO(STB_GLOBAL, STT_NOTYPE), 1);
	kmapx_bytes_zeros(to, 1);
	kmapx_bytes_number(to, section, 2);
	kmapx_bytes_number(to, value, 8);
	kmapx_bytes_number(to, UINT64_MAX, 8);
}

static bool starts_symbol(const struct kmapx_owner *core, uint64_t address)
{
	struct kmapx_entry_run run = kmapx_symtab_range(core->symtab, address, 1);
	const struct kmapx_entry *symbol;

	kmapx_array_for_each(symbol, &run)
		if (symbol->size)
			return true;
	return false;
}

void kmapx_markers_add(struct kmapx_image *image, const struct kmapx_region *text, uint16_t section)
{
	const struct kmapx_entry_run run = kmapx_symtab_range(text->owner->symtab, text->start,
							      text->size + 1);
	struct kmapx_image_section names = { .type = SHT_STRTAB }, table = {
		.type = SHT_DYNSYM, .info = 1, .align = 8, .contents = kmapx_image_bytes(image)
	};
	/* They are taken from the top down, and this is the lowest address so far. */
	uint64_t taken = text->start + text->size;

	kmapx_bytes_string(&names.contents, "", 1);
	table.entry_size = image->kernel->bits == 32 ? sizeof(Elf32_Sym) : sizeof(Elf64_Sym);
	kmapx_bytes_zeros(&table.contents, table.entry_size);
	/* perf adds up in 64 bits, where a 32-bit -1 is a huge size, so such a kernel gets none. */
	for (size_t i = image->kernel->bits == 32 ? 0 : run.count; i-- > 0;) {
		const char *name = kmapx_entry_name(text->owner, &run.at[i]);
		uint64_t address = run.at[i].address;

		if (run.at[i].kind != KMAPX_MARKER ||
		    (fnmatch("*_text_start", name, 0) && fnmatch("*_text_end", name, 0)))
			continue;
		while (address > text->start &&
		       (address >= taken || starts_symbol(text->owner, address)))
			address--;
		if (address == text->start)
			break;
		taken = address;
		put_symbol(&table.contents, names.contents.data.count, address, section);
		kmapx_bytes_string(&names.contents, name, 1);
	}
	table.link = kmapx_image_add_section(image, ".dynstr", names);
	kmapx_image_add_section(image, KMAPX_MARKERS_SECTION, table);
}
