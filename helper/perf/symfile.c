// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the symbols of one region as a file for perf, and derives its build-id. */
#include "perf/symfile.h"
#include "elf/image.h"
#include "elf/kernel.h"
#include "lacking.h"
#include "perf/markers.h"
#include "util/dlopen.h"

/* Every derived id starts with one of these. */
#define CODE_PREFIX "kmpx"
#define OTHER_PREFIX "kmpd"
#define PREFIX_SIZE 4

/* The region is the first section of its file. */
#define TEXT_SECTION 1

/* What objdump calls an address that is outside the region, and in no callee. */
#define UNKNOWN_NAME "[unknown]"

/* A module's values are offsets, so that one file serves wherever it is loaded. */
static uint64_t base_of(const struct kmapx_symfile *file)
{
	return file->is_core ? 0 : file->region->start;
}

/* perf would stretch a symbol of size 0 over whatever follows it. */
bool kmapx_symfile_wants(const struct kmapx_entry *symbol)
{
	return symbol->size && kmapx_entry_is_placed(symbol);
}

#ifdef KMAPX_LACKS_LIBMD
int kmapx_symfile_derive_id(struct kmapx_symfile *file, struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, KMAPX_LACKS_LIBMD);
}
#else
static void hash_entry(SHA1_CTX *hash, const char *name, uint64_t value, uint64_t size)
{
	uint8_t numbers[16];

	kmapx_store(numbers, value, 8, false);
	kmapx_store(numbers + 8, size, 8, false);
	SHA1Update(hash, numbers, sizeof(numbers));
	SHA1Update(hash, (const uint8_t *)name, strlen(name) + 1);
}

int kmapx_symfile_derive_id(struct kmapx_symfile *file, struct kmapx_error *error)
{
	const struct kmapx_region *region = file->region;
	struct kmapx_entry_run symbols = kmapx_region_entries(region);
	bool is_code = kmapx_owner_is_core(region->owner) ? file->is_core :
							    kmapx_region_is_code(region);
	/* Ids are in saved recordings, and were first made with these numbers for the kinds. */
	unsigned int kind = region->kind <= KMAPX_DATA ? KMAPX_DATA - region->kind : region->kind;
	const struct kmapx_entry *symbol;
	SHA1_CTX hash;
	int err = kmapx_dlopen(KMAPX_LIBMD, error);

	if (err)
		return err;
	SHA1Init(&hash);
	hash_entry(&hash, region->owner->name, region->start - base_of(file), region->size);
	hash_entry(&hash, kmapx_build_id_format(kmapx_build_id_of(region->owner)).text, kind, 0);
	kmapx_array_for_each(symbol, &symbols)
		if (kmapx_symfile_wants(symbol))
			hash_entry(&hash, kmapx_entry_name(region->owner, symbol),
				   symbol->address - base_of(file), symbol->size);
	SHA1Final(file->id.bytes, &hash);
	memcpy(file->id.bytes, is_code ? CODE_PREFIX : OTHER_PREFIX, PREFIX_SIZE);
	file->id.size = SHA1_DIGEST_LENGTH;
	return 0;
}
#endif

static bool has_prefix(const struct kmapx_build_id *id, const char *prefix)
{
	return id->size == KMAPX_BUILD_ID_MAX && memcmp(id->bytes, prefix, PREFIX_SIZE) == 0;
}

bool kmapx_symfile_is_for_code(const struct kmapx_build_id *id)
{
	return has_prefix(id, CODE_PREFIX);
}

bool kmapx_symfile_is_for_data(const struct kmapx_build_id *id)
{
	return has_prefix(id, OTHER_PREFIX);
}

static void add_symbol(struct kmapx_image *image, const char *name, uint64_t value, uint64_t size,
		       uint32_t section, uint8_t info)
{
	kmapx_image_add_symbol(image,
			       &(struct kmapx_image_symbol){ name, value, size, section, info });
}

static bool is_caller(const struct kmapx_symfile *file, const struct kmapx_entry *symbol)
{
	return kmapx_callers_has(&file->callers, symbol->address - file->region->start);
}

/*
 * Of aliases in kallsyms, stock perf shows the last. In an ELF file it prefers one that is not
 * weak.
 * @end is that of the run that @symbol is in.
 */
static uint8_t info_of(const struct kmapx_owner *owner, const struct kmapx_entry *symbol,
		       const struct kmapx_entry *end)
{
	uint8_t info = kmapx_entry_elf_info(symbol);

	if (!kmapx_owner_is_core(owner))
		return info;
	for (const struct kmapx_entry *next = symbol + 1;
	     next < end && next->address == symbol->address; next++)
		if (kmapx_symfile_wants(next) && next->kind == symbol->kind &&
		    next->size >= symbol->size)
			return GELF_ST_INFO(STB_WEAK, GELF_ST_TYPE(info));
	return GELF_ST_BIND(info) == STB_WEAK ? GELF_ST_INFO(STB_GLOBAL, GELF_ST_TYPE(info)) : info;
}

static void add_region(struct kmapx_image *image, const struct kmapx_symfile *file,
		       const struct kmapx_region *region)
{
	struct kmapx_entry_run symbols = kmapx_region_entries(region);
	const uint8_t *code = region == file->region ? file->code : NULL;
	const struct kmapx_entry *symbol;
	char name[32] = ".text";
	uint32_t section;

	/* perf makes one map for each name. */
	if (region != file->region)
		snprintf(name, sizeof(name), ".data.%zu", image->sections.count);
	section = kmapx_image_add_section(
		image, name,
		(struct kmapx_image_section){
			.type = code ? SHT_PROGBITS : SHT_NOBITS,
			.flags = SHF_ALLOC | (region == file->region ? SHF_EXECINSTR : 0),
			.address = region->start - base_of(file),
			.size = region->size,
			.borrowed = (uint8_t *)code,
		});
	kmapx_array_for_each(symbol, &symbols)
		if (kmapx_symfile_wants(symbol))
			add_symbol(image, kmapx_entry_name(region->owner, symbol),
				   symbol->address - base_of(file),
				   symbol->size + is_caller(file, symbol), section,
				   info_of(region->owner, symbol, symbols.at + symbols.count));
	/* Trampolines and thunks have no symbols, and take the region's name. */
	if (!symbols.count && region->kind >= KMAPX_TRAMPOLINES)
		add_symbol(image, kmapx_region_kind(region), 0, region->size, section,
			   GELF_ST_INFO(STB_LOCAL, STT_FUNC));
}

/*
 * objdump names an address after the nearest symbol below it, however far away. So another symbol
 * ends the region and each callee. Where two coincide, it prefers the global one.
 */
static void add_unknown(struct kmapx_image *image, uint64_t address, uint32_t section)
{
	add_symbol(image, UNKNOWN_NAME, address, 0, section, GELF_ST_INFO(STB_LOCAL, STT_NOTYPE));
}

/* perf maps the section, so it spans no more than they do. */
static void add_freed_callers(struct kmapx_image *image, const struct kmapx_symfile *file)
{
	const struct kmapx_owner *core = file->region->owner;
	const struct kmapx_entry *symbol;
	uint32_t section = 0;

	kmapx_array_for_each(symbol, &core->symtab->entries) {
		struct kmapx_image_section *text;

		if (symbol->kind != KMAPX_FREED || !symbol->size || !is_caller(file, symbol))
			continue;
		if (!section)
			section = kmapx_image_add_section(
				image, ".init.text",
				(struct kmapx_image_section){ .type = SHT_NOBITS,
							      .flags = SHF_ALLOC,
							      .address = symbol->address });
		text = &image->sections.at[section - 1];
		text->size = symbol->address + symbol->size + 1 - text->address;
		add_symbol(image, kmapx_entry_name(core, symbol), symbol->address, symbol->size + 1,
			   section, GELF_ST_INFO(STB_LOCAL, STT_FUNC));
		if (file->code)
			add_unknown(image, symbol->address + symbol->size + 1,
				    KMAPX_IMAGE_ABSOLUTE);
	}
}

static void add_rest_of_core(struct kmapx_image *image, const struct kmapx_symfile *file)
{
	const struct kmapx_region *region, *text = file->region;
	const struct kmapx_entry *reference = kmapx_core_reference(text->owner->snapshot);

	/* A recording that names the real vmlinux has no other file for the core's data. */
	kmapx_array_for_each(region, &text->owner->snapshot->regions)
		if (!kmapx_symfile_is_derived(&file->id) && region->owner == text->owner &&
		    kmapx_region_is_placed(region) && region->start >= text->start + text->size)
			add_region(image, file, region);
	if (file->code) {
		add_unknown(image, 0, KMAPX_IMAGE_ABSOLUTE);
		add_unknown(image, text->start + text->size, KMAPX_IMAGE_ABSOLUTE);
	}
	add_freed_callers(image, file);
	kmapx_markers_add(image, text, TEXT_SECTION);
	if (reference)
		add_symbol(image, kmapx_entry_name(text->owner, reference), reference->address, 0,
			   KMAPX_IMAGE_ABSOLUTE, GELF_ST_INFO(STB_GLOBAL, STT_NOTYPE));
}

static void add_callees(struct kmapx_image *image, const struct kmapx_symfile *file)
{
	const struct kmapx_callee *callee;

	/* Before the first symbol, as in s390's GOT, it would count backwards from that. */
	if (!kmapx_symtab_range(file->region->owner->symtab, file->region->start, 1).count)
		add_unknown(image, 0, TEXT_SECTION);
	add_unknown(image, file->region->size, KMAPX_IMAGE_ABSOLUTE);
	kmapx_array_for_each(callee, &file->callees.list) {
		add_symbol(image, callee->name, callee->offset, callee->size, KMAPX_IMAGE_ABSOLUTE,
			   GELF_ST_INFO(STB_GLOBAL, STT_FUNC));
		add_unknown(image, callee->offset + callee->size, KMAPX_IMAGE_ABSOLUTE);
	}
	if (file->code_is_live)
		kmapx_image_add_section(image, KMAPX_LIVE_SECTION,
					(struct kmapx_image_section){ .type = SHT_PROGBITS });
}

/*
 * perf 6.1 ends each question to addr2line with one about address 0, and waits for ever if that has
 * an answer. addr2line answers only within a section, and perf needs no size for the symbols' one.
 */
static void hide_first_byte(struct kmapx_image *image, uint64_t size)
{
	image->sections.at[TEXT_SECTION - 1].size = 0;
	kmapx_image_add_section(
		image, ".text.lines",
		(struct kmapx_image_section){
			.type = SHT_NOBITS, .flags = SHF_ALLOC, .address = 1, .size = size - 1 });
}

static void add_dwarf(struct kmapx_image *image, Elf *from)
{
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(from, scn));) {
		GElf_Shdr header;
		const char *name = kmapx_elf_section_name(from, scn, &header);
		const Elf_Data *data = name && kmapx_starts_with(name, ".debug_") ?
					       elf_getdata(scn, NULL) :
					       NULL;

		/* libdw has unpacked those that it knows. */
		if (data && data->d_buf && !(header.sh_flags & SHF_COMPRESSED))
			kmapx_image_add_section(
				image, name,
				(struct kmapx_image_section){ .type = SHT_PROGBITS,
							      .size = data->d_size,
							      .borrowed = data->d_buf });
	}
}

static void list_callers(struct kmapx_image *image, const struct kmapx_callers *callers)
{
	struct kmapx_image_section list = { .type = SHT_PROGBITS };
	const uint64_t *offset;

	kmapx_array_for_each(offset, &callers->offsets)
		kmapx_bytes_number(&list.contents, *offset, 8);
	kmapx_image_add_section(image, KMAPX_CALLERS_SECTION, list);
}

int kmapx_symfile_write(const struct kmapx_symfile *file, const struct kmapx_kernel *kernel, int fd,
			struct kmapx_error *error)
{
	struct kmapx_image image;
	int err;

	kmapx_image_init(&image, kernel, file->is_core ? ET_EXEC : ET_REL);
	add_region(&image, file, file->region);
	if (file->is_core) {
		add_rest_of_core(&image, file);
	} else if (file->code) {
		/*
		 * perf gets a module's second mapping wrong unless .text is at file offset 0, where
		 * no code can be. So it must take names from the file without code. It looks for
		 * ".symtab" by name, and objdump by type.
		 */
		image.symtab_name = ".symbols";
		add_callees(&image, file);
	} else {
		hide_first_byte(&image, file->region->size);
	}
	if (file->dwarf)
		add_dwarf(&image, file->dwarf);
	if (file->callers.offsets.count)
		list_callers(&image, &file->callers);
	kmapx_image_add_build_id(&image, &file->id);
	err = kmapx_image_write(&image, fd, error);
	kmapx_image_deinit(&image);
	return err;
}
