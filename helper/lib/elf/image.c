// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>

#include "elf/image.h"

void kmapx_image_init(struct kmapx_image *image, const struct kmapx_kernel *kernel, uint16_t type)
{
	*image = (struct kmapx_image){ .kernel = kernel, .type = type, .symtab_name = ".symtab" };
}

static void section_deinit(struct kmapx_image_section *section)
{
	free(section->name);
	kmapx_bytes_deinit(&section->contents);
}

void kmapx_image_deinit(struct kmapx_image *image)
{
	struct kmapx_image_section *section;

	kmapx_array_for_each(section, &image->sections)
		section_deinit(section);
	free(image->sections.at);
	free(image->symbols.at);
}

/* Takes over @section's contents, and returns its index in the file. */
uint32_t kmapx_image_add_section(struct kmapx_image *image, const char *name,
				 struct kmapx_image_section section)
{
	section.name = name ? strdup(name) : NULL;
	if (section.type != SHT_NOBITS)
		section.size = section.contents.data.count;
	if (!section.align)
		section.align = 1;
	if (!section.name || section.contents.failed ||
	    kmapx_array_push(&image->sections, section)) {
		section_deinit(&section);
		image->failed = true;
	}
	return (uint32_t)image->sections.count;
}

/* The symbol's name must outlive the image. */
void kmapx_image_add_symbol(struct kmapx_image *image, struct kmapx_image_symbol symbol)
{
	if (kmapx_array_push(&image->symbols, symbol))
		image->failed = true;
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
