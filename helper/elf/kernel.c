// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes a section of each region of a snapshot, and an ELF symbol of each symbol. */
#include <stdlib.h>
#include <string.h>

#include "elf/call_frames.h"
#include "elf/kernel.h"
#include "elf/types.h"
#include "format/table.h"
#include "model/machine.h"
#include "unwind/unwind.h"

uint8_t kmapx_entry_elf_info(const struct kmapx_entry *symbol)
{
	unsigned int bind = kmapx_entry_is_global(symbol) ? STB_GLOBAL : STB_LOCAL;
	unsigned int type = STT_NOTYPE;

	if (symbol->type == 'W' || symbol->type == 'w' || symbol->type == 'V' ||
	    symbol->type == 'v')
		bind = STB_WEAK;
	if (kmapx_entry_is_code(symbol))
		type = STT_FUNC;
	else if (symbol->kind == KMAPX_OBJECT || symbol->kind == KMAPX_PERCPU)
		type = STT_OBJECT;
	return (uint8_t)GELF_ST_INFO(bind, type);
}

/* "$x" and "$d" would change how a disassembler reads the code after them. */
static bool belongs(const struct kmapx_entry *symbol, const char *name)
{
	return symbol->kind != KMAPX_FREED && (symbol->size || !kmapx_name_is_label(name));
}

/* ".text" for the core, ".text.xfs" for a module. */
static char *section_name(const struct kmapx_region *region)
{
	const char *kind = kmapx_region_kind(region);
	bool core = region->owner->type == KMAPX_OWNER_CORE;
	char *name;

	if (asprintf(&name, ".%s%s%s", kind, core ? "" : ".", core ? "" : region->owner->name) < 0)
		die_out_of_memory();
	return name;
}

static uint32_t add_region(struct kmapx_image *image, const struct kmapx_region *region,
			   uint8_t *code)
{
	struct kmapx_image_section section = {
		.type = code ? SHT_PROGBITS : SHT_NOBITS,
		.flags = SHF_ALLOC,
		.address = kmapx_image_place(image, region->start),
		.size = region->size,
		.borrowed = code,
	};
	char *name = section_name(region);
	uint32_t index;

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
static bool needs_section(const struct kmapx_entry *symbol)
{
	return kmapx_entry_is_placed(symbol) && (symbol->size || symbol->kind == KMAPX_FUNC);
}

static void add_symbols(struct kmapx_image *image, const struct kmapx_owner *owner,
			const uint32_t *sections)
{
	const struct kmapx_region *region = NULL;
	const struct kmapx_entry *symbol;

	kmapx_array_for_each(symbol, &owner->symtab->entries) {
		struct kmapx_image_symbol entry = {
			.name = kmapx_entry_name(owner, symbol),
			.value = kmapx_image_place(image, symbol->address),
			.size = symbol->size,
			.section = KMAPX_IMAGE_ABSOLUTE,
			.info = kmapx_entry_elf_info(symbol),
		};

		if (needs_section(symbol) &&
		    !(region && kmapx_region_holds(region, symbol->address)))
			region = kmapx_owner_region_at(owner, symbol->address);
		if (needs_section(symbol) && region)
			entry.section = sections[region - owner->snapshot->regions.at];
		if (belongs(symbol, entry.name))
			kmapx_image_add_symbol(image, &entry);
	}
}

/* Per-CPU variables that are linked at 0 are offsets, which KASLR does not move. */
static void undo_slide(struct kmapx_image *image, const struct kmapx_snapshot *snap, uint64_t slide)
{
	const struct kmapx_region *percpu = kmapx_owner_region(kmapx_core(snap), KMAPX_PERCPU_AREA);

	image->slide = image->slide_from = slide;
	if (percpu && !percpu->start && percpu->size >= slide)
		image->slide_from = percpu->size + 1;
}

/*
 * Which boot and generation the file describes, as the title of an empty table.
 * It is a version note, whose text is its name: eu-elflint allows no other.
 */
static void add_origin(struct kmapx_image *image, const struct kmapx_snapshot *snap)
{
	const struct kmapx_title title = kmapx_title_of(snap, "elf", 0);
	struct kmapx_bytes line = { 0 };
	FILE *stream = kmapx_bytes_open(&line);
	char *text;

	if (stream)
		kmapx_title_print(stream, &title);
	text = kmapx_bytes_close_text(stream, &line);
	if (text) {
		text[strlen(text) - 1] = '\0';
		kmapx_image_add_note(image, KMAPX_NOTE_SECTION, text, NT_VERSION, NULL, 0);
	} else {
		die_out_of_memory();
	}
	free(text);
}

static void add_modules_table(struct kmapx_image *image, const struct kmapx_snapshot *snap)
{
	struct kmapx_image_section section = { .type = SHT_PROGBITS };
	FILE *stream = kmapx_bytes_open(&section.contents);

	if (stream)
		kmapx_table_write(stream, snap, KMAPX_MODULES);
	if (!stream || kmapx_bytes_close(stream))
		section.contents.failed = true;
	kmapx_image_add_section(image, KMAPX_MODULES_SECTION, section);
}

/*
 * For a file with no ORC table drgn reads the kernel's own, and gives up the whole stack trace if
 * that is in a newer format than it knows. A table whose one entry says nothing leaves it
 * with .debug_frame.
 */
static void add_blank_orc(struct kmapx_image *image)
{
	struct kmapx_image_section ips = { .type = SHT_PROGBITS, .align = 4 }, entries = ips;

	kmapx_bytes_zeros(&ips.contents, sizeof(int32_t));
	kmapx_bytes_zeros(&entries.contents, KMAPX_ORC_ENTRY_SIZE);
	kmapx_image_add_section(image, ".orc_unwind_ip", ips);
	kmapx_image_add_section(image, ".orc_unwind", entries);
}

int kmapx_kernel_elf_write(const struct kmapx_debuginfo *debug, const struct kmapx_owner *for_drgn,
			   int fd, struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = debug->snap;
	const struct kmapx_owner *only = for_drgn == kmapx_core(snap) ? NULL : for_drgn;
	/* Each region's section. */
	uint32_t *sections = calloc(snap->regions.count + 1, sizeof(*sections));
	struct kmapx_image image;
	int err;

	if (!sections)
		return kmapx_fail_memory(error);
	kmapx_image_init(&image, &snap->kernel, ET_EXEC);
	undo_slide(&image, snap, debug->slide);
	for (size_t i = 0; i < snap->regions.count; i++)
		if (kmapx_region_is_placed(&snap->regions.at[i]) &&
		    (!only || snap->regions.at[i].owner == only))
			sections[i] = add_region(&image, &snap->regions.at[i], debug->code[i]);
	kmapx_image_add_build_id(&image, kmapx_build_id_of(only ? only : kmapx_core(snap)));
	add_origin(&image, snap);
	add_modules_table(&image, snap);
	/* Elsewhere drgn follows frame records or the back chain by itself, also through
	 * exceptions. */
	if ((!for_drgn || kmapx_machine_is(&snap->kernel, EM_X86_64)) &&
	    kmapx_call_frames_add(&image, snap, debug->unwind, only) && for_drgn)
		add_blank_orc(&image);
	if (debug->types)
		kmapx_types_add(&image, debug->types, only);
	for (size_t i = 0; i < snap->owners.count; i++)
		if (!only || snap->owners.at[i] == only)
			add_symbols(&image, snap->owners.at[i], sections);
	err = kmapx_image_write(&image, fd, error);
	kmapx_image_deinit(&image);
	free(sections);
	return err;
}
