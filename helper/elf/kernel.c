// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes a snapshot as an ELF file: each region becomes a section, and each symbol an ELF symbol.
 * kmapx_kernel_elf_write(), at the end, lists all that goes into the file.
 */
#include "elf/kernel.h"
#include "format/table.h"
#include "model/machine.h"

struct kernel_file {
	struct kmapx_image image;
	const struct kmapx_snapshot *snap;
	/* The one module that the file describes, or NULL for every owner. */
	const struct kmapx_owner *only;
	/* By the index of a region: the index of its section. */
	uint32_t *sections;
};

static bool includes_owner(const struct kernel_file *file, const struct kmapx_owner *owner)
{
	return !file->only || owner == file->only;
}

void kmapx_image_undo_slide(struct kmapx_image *image, const struct kmapx_snapshot *snap,
			    uint64_t slide)
{
	const struct kmapx_owner *core = kmapx_core(snap);
	const struct kmapx_region *percpu = kmapx_owner_region(core, KMAPX_PERCPU_AREA);

	image->slide = slide;
	image->slide_from = slide;
	/* Per-CPU variables that are linked at 0 are offsets, which KASLR does not move. */
	if (percpu && !percpu->start && percpu->size >= slide)
		image->slide_from = percpu->size + 1;
}

/* Returns a name to free(), such as ".text" for the core and ".text.xfs" for a module. */
static char *section_name(const struct kmapx_region *region)
{
	if (kmapx_owner_is_core(region->owner))
		return xasprintf(".%s", kmapx_region_kind(region));
	return xasprintf(".%s.%s", kmapx_region_kind(region), region->owner->name);
}

/* @code is the region's bytes, or NULL. Returns the index of the new section. */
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

uint8_t kmapx_entry_elf_info(const struct kmapx_entry *symbol)
{
	unsigned int bind = STB_LOCAL;
	unsigned int type = STT_NOTYPE;
	char letter = symbol->type;

	/* These are the letters that nm and kallsyms give weak symbols. */
	if (letter == 'W' || letter == 'w' || letter == 'V' || letter == 'v')
		bind = STB_WEAK;
	else if (kmapx_entry_is_global(symbol))
		bind = STB_GLOBAL;

	if (kmapx_entry_is_code(symbol))
		type = STT_FUNC;
	else if (symbol->kind == KMAPX_OBJECT || symbol->kind == KMAPX_PERCPU)
		type = STT_OBJECT;
	return (uint8_t)GELF_ST_INFO(bind, type);
}

/*
 * gdb gives every address after a symbol of size 0 that symbol's name, holes included, and gives
 * NULL the name of a per-CPU variable at offset 0. As absolute symbols they are found by name only.
 */
static bool needs_section(const struct kmapx_entry *symbol)
{
	return kmapx_entry_is_placed(symbol) && (symbol->size || symbol->kind == KMAPX_FUNC);
}

static void add_owner_symbols(struct kernel_file *file, const struct kmapx_owner *owner)
{
	/* The symbols are sorted by address, so most lie in the region of the one before. */
	const struct kmapx_region *region = NULL;
	const struct kmapx_entry *entry;

	kmapx_array_for_each(entry, &owner->symtab->entries) {
		struct kmapx_image_symbol symbol = {
			.name = kmapx_entry_name(owner, entry),
			.value = kmapx_image_place(&file->image, entry->address),
			.size = entry->size,
			.section = KMAPX_IMAGE_ABSOLUTE,
			.info = kmapx_entry_elf_info(entry),
		};

		/* Labels such as "$x" would change how a disassembler reads what follows. */
		if (entry->kind == KMAPX_FREED ||
		    (!entry->size && kmapx_name_is_label(symbol.name)))
			continue;
		if (needs_section(entry)) {
			if (!region || !kmapx_region_holds(region, entry->address))
				region = kmapx_owner_region_at(owner, entry->address);
			if (region)
				symbol.section = file->sections[region - file->snap->regions.at];
		}
		kmapx_image_add_symbol(&file->image, &symbol);
	}
}

/*
 * Says which boot and generation the file describes, in the form of an empty table's title. The
 * note is an NT_VERSION, whose text is its name, because eu-elflint allows no other kind.
 */
static void add_origin_note(struct kernel_file *file)
{
	const struct kmapx_title title = kmapx_title_of(file->snap, "elf", 0);
	struct kmapx_bytes buffer = { 0 };
	FILE *stream = xcheck_pointer(kmapx_bytes_open(&buffer));
	char *line;

	kmapx_title_print(stream, &title);
	line = xcheck_pointer(kmapx_bytes_close_text(stream, &buffer));
	/* Drop the newline. */
	line[strlen(line) - 1] = '\0';
	kmapx_image_add_note(&file->image, KMAPX_NOTE_SECTION, line, NT_VERSION, NULL, 0);
	free(line);
}

static void add_modules_table(struct kernel_file *file)
{
	struct kmapx_bytes table = { 0 };
	FILE *stream = xcheck_pointer(kmapx_bytes_open(&table));

	kmapx_table_write(stream, file->snap, KMAPX_MODULES);
	xcheck(kmapx_bytes_close(stream));
	kmapx_image_add_bytes(&file->image, KMAPX_MODULES_SECTION, table);
}

/*
 * For a file with no ORC table drgn reads the kernel's own, and gives up the whole stack trace if
 * that is in a newer format than it knows. A table whose one entry says nothing leaves drgn with
 * .debug_frame.
 */
static void add_blank_orc(struct kmapx_image *image)
{
	struct kmapx_image_section ips = { .type = SHT_PROGBITS, .align = sizeof(int32_t) };
	struct kmapx_image_section entries = ips;

	kmapx_bytes_zeros(&ips.contents, sizeof(int32_t));
	kmapx_bytes_zeros(&entries.contents, KMAPX_ORC_ENTRY_SIZE);
	kmapx_image_add_section(image, ".orc_unwind_ip", ips);
	kmapx_image_add_section(image, ".orc_unwind", entries);
}

int kmapx_kernel_elf_write(const struct kmapx_debuginfo *debug, const struct kmapx_owner *for_drgn,
			   int fd, struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = debug->snap;
	const struct kmapx_owner *main_owner = for_drgn ? for_drgn : kmapx_core(snap);
	/* Off x86-64, drgn follows frame records or the back chain itself, even past exceptions. */
	bool wants_frames = !for_drgn || kmapx_machine_of(&snap->kernel)->has_orc;
	struct kernel_file file = { .snap = snap };
	int err;

	if (main_owner != kmapx_core(snap))
		file.only = main_owner;
	file.sections = xcalloc(snap->regions.count, sizeof(*file.sections));
	kmapx_image_init(&file.image, &snap->kernel, ET_EXEC);
	kmapx_image_undo_slide(&file.image, snap, debug->slide);

	for (size_t i = 0; i < snap->regions.count; i++) {
		const struct kmapx_region *region = &snap->regions.at[i];

		if (kmapx_region_is_placed(region) && includes_owner(&file, region->owner))
			file.sections[i] = add_region(&file.image, region, debug->code[i]);
	}
	kmapx_image_add_build_id(&file.image, kmapx_build_id_of(main_owner));
	add_origin_note(&file);
	add_modules_table(&file);
	if (wants_frames) {
		bool has_rows = kmapx_call_frames_add(&file.image, snap, debug->unwind, file.only);

		if (has_rows && for_drgn)
			add_blank_orc(&file.image);
	}
	if (debug->types)
		kmapx_image_add_types(&file.image, debug->types, debug->unwind, file.only);
	for (size_t i = 0; i < snap->owners.count; i++)
		if (includes_owner(&file, snap->owners.at[i]))
			add_owner_symbols(&file, snap->owners.at[i]);

	err = kmapx_image_write(&file.image, fd, error);
	kmapx_image_deinit(&file.image);
	free(file.sections);
	return err;
}
