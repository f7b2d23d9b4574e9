// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>

#include "dwarf/frames.h"
#include "dwarf/types.h"
#include "elf/kernel.h"
#include "marks.h"
#include "table/schema.h"
#include "table/table.h"
#include "table/title.h"

uint8_t kmapx_symbol_elf_info(const struct kmapx_symbol *symbol)
{
	unsigned int bind = kmapx_symbol_is_global(symbol) ? STB_GLOBAL : STB_LOCAL;
	unsigned int type = STT_NOTYPE;

	if (symbol->type == 'W' || symbol->type == 'w' || symbol->type == 'V' ||
	    symbol->type == 'v')
		bind = STB_WEAK;
	if (kmapx_symbol_is_code(symbol))
		type = STT_FUNC;
	else if (symbol->kind == KMAPX_OBJECT || symbol->kind == KMAPX_PERCPU)
		type = STT_OBJECT;
	return (uint8_t)GELF_ST_INFO(bind, type);
}

/* "$x" and "$d" would change how a disassembler reads the code after them. */
static bool belongs(const struct kmapx_symbol *symbol)
{
	/* ELF reserves this name for the file's own .got section. */
	if (strcmp(symbol->name, "_GLOBAL_OFFSET_TABLE_") == 0)
		return false;
	return symbol->kind != KMAPX_FREED && (symbol->size || !kmapx_name_is_label(symbol->name));
}

/* ".text" for the core, ".text.xfs" for a module. */
static char *section_name(const struct kmapx_map *map, const struct kmapx_region *region)
{
	const char *kind = kmapx_map_word_text(map, region->kind);
	bool core = region->owner->class == KMAPX_OWNER_VMLINUX;
	char *name;

	if (asprintf(&name, ".%s%s%s", kind, core ? "" : ".", core ? "" : region->owner->name) < 0)
		return NULL;
	return name;
}

static uint32_t add_region(struct kmapx_image *image, const struct kmapx_map *map,
			   struct kmapx_extras *extras, const struct kmapx_region *region)
{
	struct kmapx_bytes *code = extras->code ? &extras->code[region - map->regions.at] : NULL;
	struct kmapx_image_section section = {
		.type = SHT_NOBITS,
		.flags = SHF_ALLOC,
		.address = kmapx_extras_place(extras, region->start),
		.size = region->size,
	};
	char *name = section_name(map, region);
	uint32_t index;

	if (code && code->data.count) {
		section.type = SHT_PROGBITS;
		section.contents = *code;
		*code = (struct kmapx_bytes){ 0 };
	}
	if (kmapx_region_is_code(region))
		section.flags |= SHF_EXECINSTR;
	else if (region->kind == KMAPX_DATA)
		section.flags |= SHF_WRITE;
	index = kmapx_image_add_section(image, name, section);
	free(name);
	return index;
}

/*
 * gdb gives every address after a symbol of size 0 that symbol's name, holes
 * included, and NULL the name of a per-CPU variable at offset 0. As absolute
 * symbols they are found by name only.
 */
static uint32_t section_of(const struct kmapx_map *map, const uint32_t *sections,
			   const struct kmapx_symbol *symbol, const struct kmapx_region **last)
{
	if (!kmapx_symbol_is_placed(symbol) || (!symbol->size && symbol->kind != KMAPX_FUNC))
		return KMAPX_IMAGE_ABSOLUTE;
	if (!*last || (*last)->owner->index != symbol->owner ||
	    symbol->address - (*last)->start >= (*last)->size)
		*last = kmapx_map_region_of(map, symbol);
	return *last ? sections[*last - map->regions.at] : KMAPX_IMAGE_ABSOLUTE;
}

static void add_symbols(struct kmapx_image *image, const struct kmapx_map *map,
			const struct kmapx_extras *extras, const uint32_t *sections)
{
	const struct kmapx_region *last = NULL;
	const struct kmapx_symbol *symbol;

	kmapx_array_for_each(symbol, &map->symbols) {
		struct kmapx_image_symbol entry = {
			.name = symbol->name,
			.value = kmapx_extras_place(extras, symbol->address),
			.size = symbol->size,
			.section = section_of(map, sections, symbol, &last),
			.info = kmapx_symbol_elf_info(symbol),
		};

		if (belongs(symbol))
			kmapx_image_add_symbol(image, &entry);
	}
}

/*
 * Which boot and generation the file describes, as the title of an empty table.
 * It is a version note, whose text is its name: eu-elflint allows no other.
 */
static void add_origin(struct kmapx_image *image, const struct kmapx_map *map)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	if (stream)
		kmapx_title_print(stream, &map->kernel, "elf", KMAPX_FORMAT_VERSION, 0);
	if (stream && fclose(stream) == 0) {
		text[size - 1] = '\0';
		kmapx_image_add_note(image, KMAPX_NOTE_SECTION, text, NT_VERSION, NULL, 0);
	} else {
		image->failed = true;
	}
	free(text);
}

static void add_modules_table(struct kmapx_image *image, const struct kmapx_map *map)
{
	struct kmapx_image_section section = { .type = SHT_PROGBITS };
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	if (stream)
		kmapx_table_write(stream, map, KMAPX_MODULES);
	if (stream && fclose(stream) == 0)
		kmapx_bytes_put(&section.contents, text, size);
	else
		section.contents.failed = true;
	kmapx_image_add_section(image, KMAPX_MODULES_SECTION, section);
	free(text);
}

int kmapx_kernel_elf_write(const struct kmapx_map *map, struct kmapx_extras *extras, int fd,
			   struct kmapx_error *error)
{
	/* Each region's section. */
	uint32_t *sections = calloc(map->regions.count + 1, sizeof(*sections));
	struct kmapx_image image;
	int err;

	if (!sections)
		return kmapx_fail_memory(error);
	kmapx_image_init(&image, &map->kernel, ET_EXEC);
	for (size_t i = 0; i < map->regions.count; i++)
		if (map->regions.at[i].kind != KMAPX_PERCPU && map->regions.at[i].size)
			sections[i] = add_region(&image, map, extras, &map->regions.at[i]);
	kmapx_image_add_build_id(&image, &map->kernel.build_id);
	add_origin(&image, map);
	add_modules_table(&image, map);
	/* gdb ends a backtrace at the entry point, and takes a nameless frame to start at 0. */
	if (extras->orc.rows.count)
		image.entry = kmapx_extras_place(extras, extras->orc.rows.at[0].address);
	kmapx_frames_add(&image, extras);
	kmapx_types_add(&image, map, extras);
	add_symbols(&image, map, extras, sections);
	err = kmapx_image_write(&image, fd, error);
	kmapx_image_deinit(&image);
	free(sections);
	return err;
}
