// SPDX-License-Identifier: GPL-2.0-or-later
/* Collects the sections, symbols and notes of an ELF file in memory. */
#include <stdlib.h>
#include <string.h>

#include "elf/image.h"

void kmapx_image_init(struct kmapx_image *image, const struct kmapx_kernel *kernel, uint16_t type)
{
	*image = (struct kmapx_image){ .kernel = kernel, .type = type, .symtab_name = ".symtab" };
	image->locals.indexes = image->globals.indexes = kmapx_image_bytes(image);
	kmapx_image_add_symbol(image, &(struct kmapx_image_symbol){ .name = "" });
}

static void section_deinit(struct kmapx_image_section *section)
{
	free(section->name);
	kmapx_bytes_deinit(&section->contents);
}

static void symbols_deinit(struct kmapx_image_symbols *symbols)
{
	kmapx_bytes_deinit(&symbols->entries);
	kmapx_bytes_deinit(&symbols->indexes);
}

void kmapx_image_deinit(struct kmapx_image *image)
{
	struct kmapx_image_section *section;

	kmapx_array_for_each(section, &image->sections)
		section_deinit(section);
	free(image->sections.at);
	symbols_deinit(&image->locals);
	symbols_deinit(&image->globals);
	kmapx_bytes_deinit(&image->names);
}

/* Takes over @section's contents, and returns its index in the file. */
uint32_t kmapx_image_add_section(struct kmapx_image *image, const char *name,
				 struct kmapx_image_section section)
{
	section.name = xstrdup(name);
	if (section.type != SHT_NOBITS && !section.borrowed)
		section.size = section.contents.data.count;
	if (!section.align)
		section.align = 1;
	xcheck(section.contents.failed);
	xarray_push(&image->sections, section);
	return (uint32_t)image->sections.count;
}

/* The value of st_shndx for the next of @symbols. */
static uint16_t short_index(struct kmapx_image_symbols *symbols, uint32_t section)
{
	if (section == KMAPX_IMAGE_ABSOLUTE)
		return SHN_ABS;
	if (section < SHN_LORESERVE)
		return (uint16_t)section;
	kmapx_bytes_zeros(&symbols->indexes, symbols->count * 4 - symbols->indexes.data.count);
	kmapx_bytes_number(&symbols->indexes, section, 4);
	return SHN_XINDEX;
}

static void put_symbol(struct kmapx_image *image, const struct kmapx_image_symbol *symbol)
{
	bool local = GELF_ST_BIND(symbol->info) == STB_LOCAL;
	struct kmapx_image_symbols *to = local ? &image->locals : &image->globals;
	const Elf64_Sym wide = {
		.st_name = (uint32_t)image->names.data.count,
		.st_info = symbol->info,
		.st_shndx = short_index(to, symbol->section),
		.st_value = symbol->value,
		.st_size = symbol->size,
	};
	const Elf32_Sym narrow = {
		.st_name = wide.st_name,
		.st_info = wide.st_info,
		.st_shndx = wide.st_shndx,
		.st_value = (uint32_t)wide.st_value,
		.st_size = (uint32_t)wide.st_size,
	};

	if (image->kernel->bits == 32)
		kmapx_bytes_put(&to->entries, &narrow, sizeof(narrow));
	else
		kmapx_bytes_put(&to->entries, &wide, sizeof(wide));
	kmapx_bytes_put(&image->names, symbol->name, strlen(symbol->name) + 1);
	to->count++;
}

void kmapx_image_add_symbol(struct kmapx_image *image, const struct kmapx_image_symbol *symbol)
{
	/* ELF reserves this name for the file's own .got section. */
	if (strcmp(symbol->name, "_GLOBAL_OFFSET_TABLE_") != 0)
		put_symbol(image, symbol);
}

void kmapx_image_add_note(struct kmapx_image *image, const char *section, const char *vendor,
			  uint32_t type, const void *contents, size_t size)
{
	struct kmapx_image_section note = { .type = SHT_NOTE,
					    .align = 4,
					    .contents = kmapx_image_bytes(image) };

	kmapx_bytes_number(&note.contents, strlen(vendor) + 1, 4);
	kmapx_bytes_number(&note.contents, size, 4);
	kmapx_bytes_number(&note.contents, type, 4);
	kmapx_bytes_string(&note.contents, vendor, 4);
	kmapx_bytes_put(&note.contents, contents, size);
	kmapx_bytes_zeros(&note.contents, kmapx_align(size, 4) - size);
	kmapx_image_add_section(image, section, note);
}

void kmapx_image_add_build_id(struct kmapx_image *image, const struct kmapx_build_id *id)
{
	if (id->size)
		kmapx_image_add_note(image, ".note.gnu.build-id", ELF_NOTE_GNU, NT_GNU_BUILD_ID,
				     id->bytes, id->size);
}
