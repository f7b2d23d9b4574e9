// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the symbols of one region as an ELF file for perf, and derives that file's build-id. */
#include <fnmatch.h>

#include "elf/kernel.h"
#include "lacking.h"
#include "perf/symfile.h"

/* Every derived id starts with one of these. */
#define CODE_PREFIX "kmpx"
#define DATA_PREFIX "kmpd"
#define PREFIX_SIZE 4

/* The region is the first section of its file. */
#define TEXT_SECTION 1
/* Lists a file's callers, as 64-bit little-endian offsets. */
#define CALLERS_SECTION ".kmapx.callers"

/* A module's symbols have offsets for values, so that one file serves wherever it is loaded. */
static uint64_t base_of(const struct kmapx_region *region, bool is_core)
{
	return is_core ? 0 : region->start;
}

/* perf would stretch a symbol of size 0 over whatever follows it. */
bool kmapx_symfile_wants(const struct kmapx_entry *symbol)
{
	return symbol->size && kmapx_entry_is_placed(symbol);
}

#ifdef KMAPX_LACKS_LIBMD
int kmapx_id_derive(struct kmapx_build_id *id, const struct kmapx_region *region, bool is_core,
		    struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, KMAPX_LACKS_LIBMD);
}
#else
static void hash_entry(SHA1_CTX *hash, const char *name, uint64_t value, uint64_t size)
{
	const uint64_t numbers[] = { htole64(value), htole64(size) };

	SHA1Update(hash, (const uint8_t *)numbers, sizeof(numbers));
	SHA1Update(hash, (const uint8_t *)name, strlen(name) + 1);
}

int kmapx_id_derive(struct kmapx_build_id *id, const struct kmapx_region *region, bool is_core,
		    struct kmapx_error *error)
{
	const struct kmapx_entry_run symbols = kmapx_region_entries(region);
	const struct kmapx_owner *owner = region->owner;
	const uint64_t base = base_of(region, is_core);
	const bool is_code = kmapx_owner_is_core(owner) ? is_core : kmapx_region_is_code(region);
	/* Saved recordings have ids that were made with the first kinds numbered in reverse. */
	const int kind = region->kind <= KMAPX_DATA ? KMAPX_DATA - region->kind : region->kind;
	const struct kmapx_entry *symbol;
	SHA1_CTX hash;
	int err = kmapx_dlopen(KMAPX_LIBMD, error);

	if (err)
		return err;
	SHA1Init(&hash);
	hash_entry(&hash, owner->name, region->start - base, region->size);
	hash_entry(&hash, kmapx_build_id_format(kmapx_build_id_of(owner)).text, kind, 0);
	kmapx_array_for_each(symbol, &symbols)
		if (kmapx_symfile_wants(symbol))
			hash_entry(&hash, kmapx_entry_name(owner, symbol), symbol->address - base,
				   symbol->size);

	*id = (struct kmapx_build_id){ .size = SHA1_DIGEST_LENGTH };
	SHA1Final(id->bytes, &hash);
	memcpy(id->bytes, is_code ? CODE_PREFIX : DATA_PREFIX, PREFIX_SIZE);
	return 0;
}
#endif

bool kmapx_id_is_for_code(const struct kmapx_build_id *id)
{
	return id->size == KMAPX_BUILD_ID_MAX && memcmp(id->bytes, CODE_PREFIX, PREFIX_SIZE) == 0;
}

bool kmapx_id_is_for_data(const struct kmapx_build_id *id)
{
	return id->size == KMAPX_BUILD_ID_MAX && memcmp(id->bytes, DATA_PREFIX, PREFIX_SIZE) == 0;
}

bool kmapx_id_is_derived(const struct kmapx_build_id *id)
{
	return kmapx_id_is_for_code(id) || kmapx_id_is_for_data(id);
}

static bool has_caller(const struct kmapx_callers *callers, uint64_t offset)
{
	const uint64_t *listed;

	kmapx_array_for_each(listed, &callers->offsets)
		if (*listed == offset)
			return true;
	return false;
}

void kmapx_callers_add(struct kmapx_callers *callers, uint64_t offset)
{
	if (!has_caller(callers, offset))
		xarray_push(&callers->offsets, offset);
}

/* Returns the freed function that held the byte before @address, or NULL. */
static const struct kmapx_entry *find_freed_caller(const struct kmapx_symtab *symtab,
						   uint64_t address)
{
	const struct kmapx_entry *entries = symtab->entries.at;
	size_t nr_below;

	kmapx_array_bisect(nr_below, &symtab->entries, entries[nr_below].address < address);
	/* Only the nearest symbol below, and its aliases, can be the one. */
	for (size_t i = nr_below; i-- > 0;) {
		const struct kmapx_entry *entry = &entries[i];

		if (entry->address != entries[nr_below - 1].address)
			break;
		if (entry->kind == KMAPX_FREED && kmapx_entry_has_code_letter(entry) &&
		    address - entry->address <= entry->size)
			return entry;
	}
	return NULL;
}

/* Returns NULL if the return address lies in a function, or has none just before it. */
static const struct kmapx_entry *find_caller(const struct kmapx_region *region, uint64_t address)
{
	const struct kmapx_snapshot *snap = region->owner->snapshot;
	struct kmapx_symbol symbol;

	if (kmapx_lookup(snap, address, &symbol))
		return NULL;
	/* The address lies in no region at all. */
	if (!symbol.owner)
		return find_freed_caller(region->owner->symtab, address);
	if (kmapx_region_holds(region, address - 1) && kmapx_lookup(snap, address - 1, &symbol))
		return symbol.entry;
	return NULL;
}

void kmapx_callers_note(struct kmapx_callers *callers, const struct kmapx_region *region,
			uint64_t address)
{
	const struct kmapx_entry *caller = find_caller(region, address);

	if (caller)
		kmapx_callers_add(callers, caller->address - region->start);
}

void kmapx_callers_read(struct kmapx_callers *callers, const struct kmapx_elf_file *file)
{
	const Elf_Data *data = elf_getdata(kmapx_elf_section(file->elf, CALLERS_SECTION), NULL);
	const uint8_t *bytes;

	if (!data || !data->d_buf)
		return;
	bytes = data->d_buf;
	for (size_t at = 0; at + sizeof(uint64_t) <= data->d_size; at += sizeof(uint64_t))
		kmapx_callers_add(callers, kmapx_load(bytes + at, sizeof(uint64_t), false));
}

static void add_callers_section(struct kmapx_image *image, const struct kmapx_callers *callers)
{
	struct kmapx_bytes list = { .big_endian = false };
	const uint64_t *offset;

	kmapx_array_for_each(offset, &callers->offsets)
		kmapx_bytes_number(&list, *offset, sizeof(uint64_t));
	kmapx_image_add_bytes(image, CALLERS_SECTION, list);
}

static bool is_caller(const struct kmapx_symfile *file, const struct kmapx_entry *symbol)
{
	return has_caller(&file->callers, symbol->address - file->region->start);
}

static void add_symbol(struct kmapx_image *image, const char *name, uint64_t value, uint64_t size,
		       uint32_t section, uint8_t info)
{
	const struct kmapx_image_symbol symbol = {
		.name = name,
		.value = value,
		.size = size,
		.section = section,
		.info = info,
	};

	kmapx_image_add_symbol(image, &symbol);
}

/*
 * objdump names an address after the nearest symbol below it, however far away. So one of these
 * ends the region and each callee. Where two symbols coincide, objdump prefers the global one.
 */
static void add_unknown(struct kmapx_image *image, uint64_t address, uint32_t section)
{
	add_symbol(image, "[unknown]", address, 0, section, GELF_ST_INFO(STB_LOCAL, STT_NOTYPE));
}

/* @symbol is one of @symbols. */
static bool has_later_alias(const struct kmapx_entry *symbol, struct kmapx_entry_run symbols)
{
	for (const struct kmapx_entry *next = symbol + 1; next < symbols.at + symbols.count;
	     next++) {
		if (next->address != symbol->address)
			break;
		if (kmapx_symfile_wants(next) && next->kind == symbol->kind &&
		    next->size >= symbol->size)
			return true;
	}
	return false;
}

/*
 * Returns @symbol's st_info. Of the core's aliases in kallsyms, stock perf shows the last. In an
 * ELF file it prefers one that is not weak, so all but the last are made weak.
 */
static uint8_t symbol_info(const struct kmapx_owner *owner, const struct kmapx_entry *symbol,
			   struct kmapx_entry_run symbols)
{
	const uint8_t info = kmapx_entry_elf_info(symbol);

	if (!kmapx_owner_is_core(owner))
		return info;
	if (has_later_alias(symbol, symbols))
		return GELF_ST_INFO(STB_WEAK, GELF_ST_TYPE(info));
	if (GELF_ST_BIND(info) == STB_WEAK)
		return GELF_ST_INFO(STB_GLOBAL, GELF_ST_TYPE(info));
	return info;
}

/* The file's own region becomes ".text", even if it is data. Returns the section's index. */
static uint32_t add_region_section(struct kmapx_image *image, const struct kmapx_symfile *file,
				   const struct kmapx_region *region)
{
	struct kmapx_image_section section = {
		.type = SHT_NOBITS,
		.flags = SHF_ALLOC,
		.address = region->start - base_of(file->region, file->is_core),
		.size = region->size,
	};
	char name[32];

	if (region != file->region) {
		/* perf makes one map for each name. */
		snprintf(name, sizeof(name), ".data.%zu", image->sections.count);
		return kmapx_image_add_section(image, name, section);
	}
	section.flags |= SHF_EXECINSTR;
	if (file->code) {
		section.type = SHT_PROGBITS;
		section.borrowed = (uint8_t *)file->code;
	}
	return kmapx_image_add_section(image, ".text", section);
}

static void add_region(struct kmapx_image *image, const struct kmapx_symfile *file,
		       const struct kmapx_region *region)
{
	const struct kmapx_entry_run symbols = kmapx_region_entries(region);
	const uint64_t base = base_of(file->region, file->is_core);
	const uint32_t section = add_region_section(image, file, region);
	const struct kmapx_entry *symbol;

	kmapx_array_for_each(symbol, &symbols) {
		uint64_t size = symbol->size;

		if (!kmapx_symfile_wants(symbol))
			continue;
		if (is_caller(file, symbol))
			size++;
		add_symbol(image, kmapx_entry_name(region->owner, symbol), symbol->address - base,
			   size, section, symbol_info(region->owner, symbol, symbols));
	}
	/* Trampolines and thunks have no symbols, and take the region's name. */
	if (!symbols.count && region->kind >= KMAPX_TRAMPOLINES)
		add_symbol(image, kmapx_region_kind(region), 0, region->size, section,
			   GELF_ST_INFO(STB_LOCAL, STT_FUNC));
}

/* perf maps their section, so that spans no more than the callers do. */
static void add_freed_callers(struct kmapx_image *image, const struct kmapx_symfile *file)
{
	const struct kmapx_owner *core = file->region->owner;
	struct kmapx_image_section init_text = { .type = SHT_NOBITS, .flags = SHF_ALLOC };
	const struct kmapx_entry *symbol;
	uint32_t section = 0;

	kmapx_array_for_each(symbol, &core->symtab->entries) {
		const uint64_t end = symbol->address + symbol->size + 1;

		if (symbol->kind != KMAPX_FREED || !symbol->size || !is_caller(file, symbol))
			continue;
		if (!section) {
			init_text.address = symbol->address;
			section = kmapx_image_add_section(image, ".init.text", init_text);
		}
		image->sections.at[section - 1].size = end - init_text.address;
		add_symbol(image, kmapx_entry_name(core, symbol), symbol->address,
			   end - symbol->address, section, GELF_ST_INFO(STB_LOCAL, STT_FUNC));
		if (file->code)
			add_unknown(image, end, KMAPX_IMAGE_ABSOLUTE);
	}
}

/* By markers such as __lock_text_start, "perf lock" tells a lock's caller from its code. */
static bool is_text_marker(const struct kmapx_owner *core, const struct kmapx_entry *symbol)
{
	const char *name = kmapx_entry_name(core, symbol);

	return symbol->kind == KMAPX_MARKER &&
	       (fnmatch("*_text_start", name, 0) == 0 || fnmatch("*_text_end", name, 0) == 0);
}

static bool starts_symbol(const struct kmapx_owner *core, uint64_t address)
{
	const struct kmapx_entry_run symbols = kmapx_symtab_range(core->symtab, address, 1);
	const struct kmapx_entry *symbol;

	kmapx_array_for_each(symbol, &symbols)
		if (symbol->size)
			return true;
	return false;
}

/* Appends an Elf64_Sym. perf would stretch a size of 0, so it has -1, and ends before it starts. */
static void put_marker(struct kmapx_bytes *table, size_t name, uint64_t address)
{
	kmapx_bytes_number(table, name, sizeof(Elf64_Word));
	kmapx_bytes_number(table, GELF_ST_INFO(STB_GLOBAL, STT_NOTYPE), sizeof(uint8_t));
	kmapx_bytes_number(table, STV_DEFAULT, sizeof(uint8_t));
	kmapx_bytes_number(table, TEXT_SECTION, sizeof(Elf64_Section));
	kmapx_bytes_number(table, address, sizeof(Elf64_Addr));
	kmapx_bytes_number(table, UINT64_MAX, sizeof(Elf64_Xword));
}

/*
 * perf must find a marker by its name, but never name an address after it. It keeps one symbol for
 * each address, so a marker that shares one moves down, a byte at a time.
 */
static void put_markers(struct kmapx_bytes *table, struct kmapx_bytes *names,
			const struct kmapx_region *text)
{
	const struct kmapx_owner *core = text->owner;
	const struct kmapx_entry_run symbols = kmapx_symtab_range(core->symtab, text->start,
								  text->size + 1);
	/* The markers are placed from the top down. */
	uint64_t lowest_used = text->start + text->size;

	for (size_t i = symbols.count; i-- > 0;) {
		const struct kmapx_entry *symbol = &symbols.at[i];
		uint64_t address = kmapx_min(symbol->address, lowest_used - 1);

		if (!is_text_marker(core, symbol))
			continue;
		while (address > text->start && starts_symbol(core, address))
			address--;
		if (address == text->start)
			break;
		lowest_used = address;
		put_marker(table, names->data.count, address);
		kmapx_bytes_string(names, kmapx_entry_name(core, symbol), 1);
	}
}

static void add_markers(struct kmapx_image *image, const struct kmapx_region *text)
{
	const bool is_32_bit = image->kernel->bits == 32;
	struct kmapx_image_section names = { .type = SHT_STRTAB };
	struct kmapx_image_section table = {
		.type = SHT_DYNSYM,
		.info = 1,
		.align = sizeof(Elf64_Addr),
		.entry_size = is_32_bit ? sizeof(Elf32_Sym) : sizeof(Elf64_Sym),
		.contents = kmapx_image_bytes(image),
	};

	kmapx_bytes_string(&names.contents, "", 1);
	kmapx_bytes_zeros(&table.contents, table.entry_size);
	/* perf adds up in 64 bits, where a 32-bit -1 is a huge size, so such a kernel gets none. */
	if (!is_32_bit)
		put_markers(&table.contents, &names.contents, text);
	table.link = kmapx_image_add_section(image, ".dynstr", names);
	kmapx_image_add_section(image, KMAPX_MARKERS_SECTION, table);
}

static void add_rest_of_core(struct kmapx_image *image, const struct kmapx_symfile *file)
{
	const struct kmapx_region *text = file->region;
	const struct kmapx_entry *reference = kmapx_core_reference(text->owner->snapshot);
	const struct kmapx_region *region;

	/* A recording that names the real vmlinux has no other file for the core's data. */
	if (!kmapx_id_is_derived(&file->id))
		kmapx_owner_for_each_region(region, text->owner)
			if (kmapx_region_is_placed(region) &&
			    region->start >= text->start + text->size)
				add_region(image, file, region);
	if (file->code) {
		add_unknown(image, 0, KMAPX_IMAGE_ABSOLUTE);
		add_unknown(image, text->start + text->size, KMAPX_IMAGE_ABSOLUTE);
	}
	add_freed_callers(image, file);
	add_markers(image, text);
	/* perf finds the KASLR slide by this symbol. */
	if (reference)
		add_symbol(image, kmapx_entry_name(text->owner, reference), reference->address, 0,
			   KMAPX_IMAGE_ABSOLUTE, GELF_ST_INFO(STB_GLOBAL, STT_NOTYPE));
}

/* Completes the module's file that "perf annotate" hands to objdump. */
static void add_rest_for_objdump(struct kmapx_image *image, const struct kmapx_symfile *file)
{
	const struct kmapx_region *region = file->region;
	const struct kmapx_callee *callee;

	/*
	 * perf gets a module's second mapping wrong unless .text is at file offset 0, where no code
	 * can be. So perf must take its names from the file without code. It looks for ".symtab" by
	 * name, and objdump by type.
	 */
	image->symtab_name = ".symbols";

	/* Before the first symbol, as in s390's GOT, objdump would count backwards from that. */
	if (!kmapx_symtab_range(region->owner->symtab, region->start, 1).count)
		add_unknown(image, 0, TEXT_SECTION);
	add_unknown(image, region->size, KMAPX_IMAGE_ABSOLUTE);
	kmapx_array_for_each(callee, &file->callees.list) {
		add_symbol(image, callee->name, callee->offset, callee->size, KMAPX_IMAGE_ABSOLUTE,
			   GELF_ST_INFO(STB_GLOBAL, STT_FUNC));
		add_unknown(image, callee->offset + callee->size, KMAPX_IMAGE_ABSOLUTE);
	}
	if (file->code_is_live)
		kmapx_image_add_bytes(image, KMAPX_LIVE_SECTION, (struct kmapx_bytes){ 0 });
}

/*
 * perf 6.1 ends each question to addr2line with one about address 0, and waits for ever if that has
 * an answer. addr2line answers only within a section, and perf needs no size for .text. So .text
 * becomes empty, and another section covers all but the first byte.
 */
static void hide_first_byte(struct kmapx_image *image, uint64_t size)
{
	const struct kmapx_image_section rest = {
		.type = SHT_NOBITS,
		.flags = SHF_ALLOC,
		.address = 1,
		.size = size - 1,
	};

	image->sections.at[TEXT_SECTION - 1].size = 0;
	kmapx_image_add_section(image, ".text.lines", rest);
}

static void add_dwarf(struct kmapx_image *image, Elf *from)
{
	Elf_Scn *scn = NULL;

	while ((scn = elf_nextscn(from, scn))) {
		struct kmapx_image_section section = { .type = SHT_PROGBITS };
		GElf_Shdr header;
		const char *name = kmapx_elf_section_name(from, scn, &header);
		const Elf_Data *data;

		/* libdw has unpacked the compressed sections that it knows. */
		if (!name || !kmapx_starts_with(name, ".debug_") ||
		    (header.sh_flags & SHF_COMPRESSED))
			continue;
		data = elf_getdata(scn, NULL);
		if (!data || !data->d_buf)
			continue;
		section.size = data->d_size;
		section.borrowed = data->d_buf;
		kmapx_image_add_section(image, name, section);
	}
}

int kmapx_symfile_write(const struct kmapx_symfile *file, int fd, struct kmapx_error *error)
{
	KMAPX_CLEANUP(kmapx_image_deinit) struct kmapx_image image;

	kmapx_image_init(&image, file->kernel, file->is_core ? ET_EXEC : ET_REL);
	add_region(&image, file, file->region);
	if (file->is_core)
		add_rest_of_core(&image, file);
	else if (file->code)
		add_rest_for_objdump(&image, file);
	else
		hide_first_byte(&image, file->region->size);

	if (file->dwarf)
		add_dwarf(&image, file->dwarf);
	if (file->callers.offsets.count)
		add_callers_section(&image, &file->callers);
	kmapx_image_add_build_id(&image, &file->id);
	return kmapx_image_write(&image, fd, error);
}
