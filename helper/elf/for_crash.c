// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes the file that the crash utility takes in place of a debug vmlinux.
 *
 * crash looks up markers and freed symbols too, and tells code from data by a symbol's letter,
 * which it derives from the flags of the symbol's section. So each run of symbols that have one
 * letter in kallsyms becomes a section. Only a section with contents gives the letters 'd' and 'r',
 * but crash reads nothing from the file except linux_banner. All else is zeros.
 *
 * crash finds the modules and their symbols by itself.
 */
#include <ctype.h>

#include "elf/for_crash.h"
#include "elf/kernel.h"
#include "format/table.h"

#define BANNER_PREFIX "Linux version "
#define BANNER_SIZE_MAX 1024
/* No kernel has as much as this, leaving aside .bss. */
#define CONTENTS_MAX ((uint64_t)1 << 30)

enum section_class {
	CODE,
	INIT_CODE,
	RODATA,
	DATA,
	BSS,
	NR_CLASSES
};

static const struct {
	const char *name;
	uint32_t type;
	uint64_t flags;
} classes[NR_CLASSES] = {
	[CODE] = { ".other.text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR },
	[INIT_CODE] = { ".init.text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR },
	[RODATA] = { ".other.rodata", SHT_PROGBITS, SHF_ALLOC },
	[DATA] = { ".data", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE },
	[BSS] = { ".bss", SHT_NOBITS, SHF_ALLOC | SHF_WRITE },
};

struct crash_file {
	struct kmapx_image image;
	const struct kmapx_snapshot *snap;
	/* The index of each class's newest section, or 0. */
	uint32_t newest[NR_CLASSES];
	/* The index of the section that is growing, or 0. */
	uint32_t current;
};

static struct kmapx_image_section *section_at(const struct crash_file *file, uint32_t index)
{
	return &file->image.sections.at[index - 1];
}

/* A weak symbol's letter tells nothing of its section, and a per-CPU one's may be 'A'. */
static enum section_class class_of(const struct kmapx_entry *entry)
{
	switch (tolower(entry->type)) {
	case 't':
		return CODE;
	case 'w':
		return kmapx_entry_is_variable(entry) ? DATA : CODE;
	case 'r':
		return RODATA;
	case 'b':
		return BSS;
	default:
		return DATA;
	}
}

static uint32_t start_section(struct crash_file *file, enum section_class class, uint64_t address)
{
	const struct kmapx_image_section section = {
		.type = classes[class].type,
		.flags = classes[class].flags,
		.address = address,
	};

	file->newest[class] = kmapx_image_add_section(&file->image, classes[class].name, section);
	return file->newest[class];
}

/* Returns the index of a section of @class for the symbol. Symbols come in order of address. */
static uint32_t place_symbol(struct crash_file *file, enum section_class class,
			     const struct kmapx_image_symbol *symbol)
{
	uint32_t index = file->newest[class];
	struct kmapx_image_section *section = index ? section_at(file, index) : NULL;
	bool continues = section && (index == file->current ||
				     section->address + section->size == symbol->value);

	if (!continues)
		index = start_section(file, class, symbol->value);
	/* Where two sections meet, the markers of both come in any order. */
	if (index != file->current && !symbol->size)
		return index;

	if (file->current && index != file->current) {
		section = section_at(file, file->current);
		section->size = kmapx_min(section->size, symbol->value - section->address);
	}
	file->current = index;
	section = section_at(file, index);
	section->size = kmapx_max(section->size, symbol->value + symbol->size - section->address);
	return index;
}

static void add_symbols(struct crash_file *file)
{
	const struct kmapx_owner *core = kmapx_core(file->snap);
	const struct kmapx_part init_text = { .start = kmapx_core_address(file->snap, "_sinittext"),
					      .end = kmapx_core_address(file->snap, "_einittext") };
	const struct kmapx_entry *entry;

	kmapx_array_for_each(entry, &core->symtab->entries) {
		struct kmapx_image_symbol symbol = {
			.name = kmapx_entry_name(core, entry),
			.value = kmapx_image_place(&file->image, entry->address),
			.size = entry->size,
			.info = kmapx_entry_elf_info(entry),
		};
		enum section_class class = class_of(entry);

		if (class == CODE && kmapx_part_holds(&init_text, entry->address))
			class = INIT_CODE;
		if (!entry->size && kmapx_name_is_label(symbol.name))
			continue;
		symbol.section = place_symbol(file, class, &symbol);
		kmapx_image_add_symbol(&file->image, &symbol);
	}
}

/* Gives @name to the section that holds the core's @symbol. Returns that section, or NULL. */
static struct kmapx_image_section *name_section(struct crash_file *file, const char *symbol,
						const char *name)
{
	uint64_t address = kmapx_image_place(&file->image, kmapx_core_address(file->snap, symbol));
	struct kmapx_image_section *section;

	if (!kmapx_core_entry(file->snap, symbol))
		return NULL;
	kmapx_array_for_each(section, &file->image.sections) {
		if (address - section->address >= section->size)
			continue;
		free(section->name);
		section->name = xstrdup(name);
		return section;
	}
	return NULL;
}

static int fill_with_zeros(struct crash_file *file, struct kmapx_error *error)
{
	struct kmapx_image_section *section;
	uint64_t room = CONTENTS_MAX;

	kmapx_array_for_each(section, &file->image.sections) {
		if (section->type == SHT_NOBITS)
			continue;
		if (section->size > room)
			return kmapx_fail(error, EBADMSG,
					  "%s is corrupt: its kernel has over 1 GiB",
					  file->snap->origin);
		room -= section->size;
		kmapx_bytes_zeros(&section->contents, section->size);
		xcheck(section->contents.failed);
	}
	return 0;
}

/* crash holds the banner to the dump's, and so tells a file that is of another kernel. */
static int copy_banner(struct crash_file *file, const struct kmapx_target *target,
		       struct kmapx_error *error)
{
	struct kmapx_image_section *rodata = name_section(file, "linux_banner", ".rodata");
	uint64_t address = kmapx_core_address(file->snap, "linux_banner");
	char banner[BANNER_SIZE_MAX] = { 0 };
	uint64_t offset;

	if (!rodata || rodata->type == SHT_NOBITS)
		return kmapx_fail(
			error, ENODATA,
			"crash needs the kernel's variables, and only CONFIG_KALLSYMS_ALL lists them");
	kmapx_target_read_some(target, address, banner, sizeof(banner) - 1);
	if (!kmapx_starts_with(banner, BANNER_PREFIX))
		return kmapx_fail(
			error, ENODATA,
			"crash needs linux_banner, which %s lacks: give --from the dump itself",
			file->snap->origin);

	offset = kmapx_image_place(&file->image, address) - rodata->address;
	memcpy(rodata->contents.data.at + offset, banner,
	       kmapx_min(strlen(banner), rodata->size - offset));
	return 0;
}

int kmapx_crash_elf_write(struct kmapx_debuginfo *debug, int fd, struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = debug->snap;
	const struct kmapx_owner *core = kmapx_core(snap);
	struct crash_file file = { .snap = snap };
	struct kmapx_target *target;
	int err = kmapx_target_open_with_memory(snap, &target, error);

	if (err)
		return err;
	kmapx_image_init(&file.image, &snap->kernel, ET_EXEC);
	kmapx_image_undo_slide(&file.image, snap, debug->slide);
	add_symbols(&file);
	/* crash applies KASLR's offset from the start of .text on. */
	name_section(&file, "_stext", ".text");
	err = fill_with_zeros(&file, error);
	if (err)
		goto out;
	err = copy_banner(&file, target, error);
	if (err)
		goto out;

	kmapx_image_add_build_id(&file.image, kmapx_build_id_of(core));
	/* The note keeps kmapx from taking the file for the linker's vmlinux. */
	kmapx_image_add_note(&file.image, KMAPX_NOTE_SECTION, "kmapx, for crash", NT_VERSION, NULL,
			     0);
	kmapx_call_frames_add(&file.image, snap, debug->unwind, core, false);
	kmapx_crash_amend_types(debug->types, target);
	kmapx_image_add_types(&file.image, debug->types, NULL, core, NULL);
	err = kmapx_image_write(&file.image, fd, error);
out:
	kmapx_image_deinit(&file.image);
	kmapx_target_close(target);
	return err;
}
