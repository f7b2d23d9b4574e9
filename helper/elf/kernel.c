// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes a snapshot as an ELF file: each region becomes a section, and each symbol an ELF symbol.
 * write_file(), near the end, lists all that goes into the file.
 */
#include "elf/kernel.h"
#include "format/table.h"
#include "model/copy.h"
#include "model/machine.h"

struct kernel_file {
	struct kmapx_image image;
	struct kmapx_snapshot *snap;
	/* In a file for drgn, the one owner that it describes. NULL stands for every owner. */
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

/*
 * The kernel keeps pointers to its init code, such as the caller of an early vmalloc(), and drgn's
 * helpers name them. That is safe where the freed pages come back only at other addresses.
 */
static bool includes_freed_symbols(const struct kernel_file *file)
{
	enum kmapx_isa isa = kmapx_machine_of(&file->snap->kernel)->isa;

	return file->only && kmapx_owner_is_core(file->only) &&
	       (isa == KMAPX_ISA_X86_64 || isa == KMAPX_ISA_ARM64);
}

static void add_owner_symbols(struct kernel_file *file, const struct kmapx_owner *owner)
{
	/* The symbols are sorted by address, so most lie in the region of the one before. */
	const struct kmapx_region *region = NULL;
	bool includes_freed = includes_freed_symbols(file);
	const struct kmapx_entry *entry;

	kmapx_array_for_each(entry, &owner->symtab->entries) {
		struct kmapx_image_symbol symbol = {
			.name = kmapx_entry_name(owner, entry),
			.value = kmapx_image_place(&file->image, entry->address),
			.size = entry->size,
			.section = KMAPX_IMAGE_ABSOLUTE,
			.info = kmapx_entry_elf_info(entry),
		};

		if (entry->kind == KMAPX_FREED && !includes_freed)
			continue;
		/* Labels such as "$x" would change how a disassembler reads what follows. */
		if (!entry->size && kmapx_name_is_label(symbol.name))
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

static void add_symbols(struct kernel_file *file)
{
	const struct kmapx_snapshot *snap = file->snap;
	size_t names_size = 0;
	size_t count = 0;

	for (size_t i = 0; i < snap->owners.count; i++) {
		if (!includes_owner(file, snap->owners.at[i]))
			continue;
		count += snap->owners.at[i]->symtab->entries.count;
		names_size += snap->owners.at[i]->symtab->names.count;
	}
	kmapx_image_reserve_symbols(&file->image, count, names_size);
	for (size_t i = 0; i < snap->owners.count; i++)
		if (includes_owner(file, snap->owners.at[i]))
			add_owner_symbols(file, snap->owners.at[i]);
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

/* Returns a reference to a snapshot that has the core and only the file's own modules. */
static struct kmapx_snapshot *select_modules(const struct kernel_file *file)
{
	char *names[] = { NULL, NULL };
	struct kmapx_snapshot *selected;
	struct kmapx_error error;

	if (!file->only)
		return kmapx_snapshot_ref(file->snap);
	if (!kmapx_owner_is_core(file->only))
		names[0] = xstrdup(file->only->name);
	xcheck(kmapx_snapshot_select(file->snap, names, &selected, &error));
	free(names[0]);
	return selected;
}

static void add_modules_table(struct kernel_file *file)
{
	struct kmapx_snapshot *selected = select_modules(file);
	struct kmapx_bytes table = { 0 };
	FILE *stream = xcheck_pointer(kmapx_bytes_open(&table));

	kmapx_table_write(stream, selected, KMAPX_MODULES);
	xcheck(kmapx_bytes_close(stream));
	kmapx_image_add_bytes(&file->image, KMAPX_MODULES_SECTION, table);
	kmapx_snapshot_unref(selected);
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

static void add_edge(struct kmapx_image *image, const char *name, uint64_t address)
{
	const struct kmapx_image_section section = {
		.type = SHT_NOBITS,
		.flags = SHF_ALLOC,
		.address = kmapx_image_place(image, address),
		.size = 1,
	};

	kmapx_image_add_section(image, name, section);
}

/*
 * Newer releases of drgn add the KASLR offset only to a symbol between the file's first segment and
 * its last. Symbols such as _end lie in no region, so the outermost get a section of one byte.
 */
static void enclose_moved_symbols(struct kernel_file *file)
{
	const struct kmapx_owner *core = kmapx_core(file->snap);
	const struct kmapx_entry *first = NULL;
	const struct kmapx_entry *last = NULL;
	const struct kmapx_entry *entry;

	if (!file->image.slide)
		return;
	kmapx_array_for_each(entry, &core->symtab->entries) {
		if (kmapx_image_place(&file->image, entry->address) == entry->address)
			continue;
		if (!first)
			first = entry;
		last = entry;
	}
	if (first && !kmapx_owner_region_at(core, first->address))
		add_edge(&file->image, ".first", first->address);
	if (last && !kmapx_owner_region_at(core, last->address))
		add_edge(&file->image, ".last", last->address);
}

/*
 * drgn adds the KASLR offset to every address in a file with the kernel's build-id, so a file with
 * run-time addresses would give it wrong values. It passes over the DWARF of a file whose
 * .gnu_debugaltlink is empty, and looks for another file. To other readers that is no link at all.
 */
static void hide_dwarf_from_drgn(struct kmapx_image *image)
{
	kmapx_image_add_bytes(image, ".gnu_debugaltlink", (struct kmapx_bytes){ 0 });
}

/* Those are an image's, unless --offset has moved it. */
static bool has_link_time_addresses(const struct kmapx_snapshot *snap)
{
	return snap->caps.has_module_files && !snap->moved_by;
}

/* @for_drgn and @has_unique_tag are NULL in a file for any other reader. */
static int write_file(const struct kmapx_debuginfo *debug, const struct kmapx_owner *for_drgn,
		      const bool *has_unique_tag, int fd, struct kmapx_error *error)
{
	struct kmapx_snapshot *snap = debug->snap;
	const struct kmapx_owner *main_owner = for_drgn ? for_drgn : kmapx_core(snap);
	/* Off x86-64, drgn follows frame records or the back chain itself, even past exceptions. */
	bool wants_frames = !for_drgn || kmapx_machine_of(&snap->kernel)->has_orc;
	struct kernel_file file = { .snap = snap, .only = for_drgn };
	int err;

	file.sections = xcalloc(snap->regions.count, sizeof(*file.sections));
	kmapx_image_init(&file.image, &snap->kernel, ET_EXEC);
	if (for_drgn && kmapx_owner_is_core(for_drgn))
		kmapx_image_undo_slide(&file.image, snap, debug->slide);

	for (size_t i = 0; i < snap->regions.count; i++) {
		const struct kmapx_region *region = &snap->regions.at[i];

		if (kmapx_region_is_placed(region) && includes_owner(&file, region->owner))
			file.sections[i] = add_region(&file.image, region, debug->code[i]);
	}
	enclose_moved_symbols(&file);
	kmapx_image_add_build_id(&file.image, kmapx_build_id_of(main_owner));
	add_origin_note(&file);
	add_modules_table(&file);
	if (wants_frames) {
		bool has_rows = kmapx_call_frames_add(&file.image, snap, debug->unwind, file.only,
						      for_drgn != NULL);

		if (has_rows && for_drgn)
			add_blank_orc(&file.image);
	}
	if (debug->types)
		kmapx_image_add_types(&file.image, debug->types, debug->unwind, file.only,
				      has_unique_tag);
	if (debug->types && !for_drgn && !has_link_time_addresses(snap))
		hide_dwarf_from_drgn(&file.image);
	add_symbols(&file);

	err = kmapx_image_write(&file.image, fd, error);
	kmapx_image_deinit(&file.image);
	free(file.sections);
	return err;
}

int kmapx_kernel_elf_write(const struct kmapx_debuginfo *debug, int fd, struct kmapx_error *error)
{
	return write_file(debug, NULL, NULL, fd, error);
}

void kmapx_drgn_writer_init(struct kmapx_drgn_writer *writer, const struct kmapx_debuginfo *debug)
{
	writer->debug = debug;
	writer->has_unique_tag = kmapx_find_unique_tags(debug->types);
}

void kmapx_drgn_writer_deinit(struct kmapx_drgn_writer *writer)
{
	free(writer->has_unique_tag);
}

int kmapx_drgn_writer_write(const struct kmapx_drgn_writer *writer, const struct kmapx_owner *owner,
			    int fd, struct kmapx_error *error)
{
	return write_file(writer->debug, owner, writer->has_unique_tag, fd, error);
}
