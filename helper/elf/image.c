// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Collects an ELF file's sections and symbols in memory, and writes them through libelf.
 * write_file() has the steps: the symbol and string tables, a layout pass, and a write pass.
 */
#include "elf/image.h"
#include "model/machine.h"

/* The size of a note's numbers, and of an entry of SHT_SYMTAB_SHNDX, in either class of file. */
#define WORD_SIZE sizeof(Elf32_Word)
/*
 * libelf makes one write() of each piece of a section. For each page of a larger one, Linux 6.12's
 * tmpfs would touch up to 512 of the following pages. A piece holds whole symbols of either class.
 */
#define PIECE_SIZE ((uint64_t)96 << 10)

void kmapx_image_init(struct kmapx_image *image, const struct kmapx_kernel *kernel, uint16_t type)
{
	const struct kmapx_image_symbol null_symbol = { .name = "" };

	*image = (struct kmapx_image){ .kernel = kernel, .type = type, .symtab_name = ".symtab" };
	image->locals.indexes = kmapx_image_bytes(image);
	image->globals.indexes = kmapx_image_bytes(image);
	kmapx_image_add_symbol(image, &null_symbol);
}

void kmapx_image_deinit(struct kmapx_image *image)
{
	struct kmapx_image_section *section;

	kmapx_array_for_each(section, &image->sections) {
		free(section->name);
		kmapx_bytes_deinit(&section->contents);
	}
	free(image->sections.at);
	kmapx_bytes_deinit(&image->locals.entries);
	kmapx_bytes_deinit(&image->locals.indexes);
	kmapx_bytes_deinit(&image->globals.entries);
	kmapx_bytes_deinit(&image->globals.indexes);
	kmapx_bytes_deinit(&image->names);
}

uint32_t kmapx_image_add_section(struct kmapx_image *image, const char *name,
				 struct kmapx_image_section section)
{
	xcheck(section.contents.failed);
	section.name = xstrdup(name);
	if (section.type != SHT_NOBITS && !section.borrowed)
		section.size = section.contents.data.count;
	if (!section.align)
		section.align = 1;
	xarray_push(&image->sections, section);
	return (uint32_t)image->sections.count;
}

void kmapx_image_add_bytes(struct kmapx_image *image, const char *name, struct kmapx_bytes contents)
{
	const struct kmapx_image_section section = { .type = SHT_PROGBITS, .contents = contents };

	kmapx_image_add_section(image, name, section);
}

void kmapx_image_add_note(struct kmapx_image *image, const char *section, const char *vendor,
			  uint32_t type, const void *contents, size_t size)
{
	struct kmapx_image_section note = {
		.type = SHT_NOTE,
		.align = WORD_SIZE,
		.contents = kmapx_image_bytes(image),
	};

	kmapx_bytes_number(&note.contents, strlen(vendor) + 1, WORD_SIZE);
	kmapx_bytes_number(&note.contents, size, WORD_SIZE);
	kmapx_bytes_number(&note.contents, type, WORD_SIZE);
	kmapx_bytes_string(&note.contents, vendor, WORD_SIZE);
	kmapx_bytes_put(&note.contents, contents, size);
	kmapx_bytes_zeros(&note.contents, kmapx_align(size, WORD_SIZE) - size);
	kmapx_image_add_section(image, section, note);
}

void kmapx_image_add_build_id(struct kmapx_image *image, const struct kmapx_build_id *id)
{
	if (id->size)
		kmapx_image_add_note(image, ".note.gnu.build-id", ELF_NOTE_GNU, NT_GNU_BUILD_ID,
				     id->bytes, id->size);
}

/* Gives the symbols so far that have no SHT_SYMTAB_SHNDX entry a zero there. */
static void pad_indexes(struct kmapx_image_symbols *part)
{
	kmapx_bytes_zeros(&part->indexes, part->count * WORD_SIZE - part->indexes.data.count);
}

/* Returns st_shndx for the next of @symbols. An index too high for it goes in SHT_SYMTAB_SHNDX. */
static uint16_t encode_section_index(struct kmapx_image_symbols *symbols, uint32_t section)
{
	if (section == KMAPX_IMAGE_ABSOLUTE)
		return SHN_ABS;
	if (section < SHN_LORESERVE)
		return (uint16_t)section;
	pad_indexes(symbols);
	kmapx_bytes_number(&symbols->indexes, section, WORD_SIZE);
	return SHN_XINDEX;
}

static void put_symbol32(struct kmapx_bytes *entries, const Elf64_Sym *wide)
{
	const Elf32_Sym narrow = {
		.st_name = wide->st_name,
		.st_info = wide->st_info,
		.st_shndx = wide->st_shndx,
		.st_value = (uint32_t)wide->st_value,
		.st_size = (uint32_t)wide->st_size,
	};

	kmapx_bytes_put(entries, &narrow, sizeof(narrow));
}

void kmapx_image_reserve_symbols(struct kmapx_image *image, size_t count, size_t names_size)
{
	/* Room that is never written to costs nothing. */
	xarray_reserve(&image->locals.entries.data, count * sizeof(Elf64_Sym));
	xarray_reserve(&image->globals.entries.data, count * sizeof(Elf64_Sym));
	xarray_reserve(&image->names.data, names_size);
}

void kmapx_image_add_symbol(struct kmapx_image *image, const struct kmapx_image_symbol *symbol)
{
	bool is_local = GELF_ST_BIND(symbol->info) == STB_LOCAL;
	struct kmapx_image_symbols *symbols = is_local ? &image->locals : &image->globals;
	Elf64_Sym entry = {
		.st_name = (uint32_t)image->names.data.count,
		.st_info = symbol->info,
		.st_value = symbol->value,
		.st_size = symbol->size,
	};

	/* ELF reserves this name for the file's own .got section. */
	if (symbol->name[0] == '_' && symbol->name[1] == 'G' &&
	    strcmp(symbol->name, "_GLOBAL_OFFSET_TABLE_") == 0)
		return;

	entry.st_shndx = encode_section_index(symbols, symbol->section);
	if (image->kernel->bits == 32)
		put_symbol32(&symbols->entries, &entry);
	else
		kmapx_bytes_put(&symbols->entries, &entry, sizeof(entry));
	symbols->count++;
	kmapx_bytes_name(&image->names, symbol->name);
}

/* The state of kmapx_image_write(). Each step that returns a bool gives false if libelf fails. */
struct writer {
	struct kmapx_image *image;
	const struct kmapx_machine *machine;
	Elf *elf;
	/* The section indexes of the symbol table, and of the sections' names. */
	uint32_t symtab, shstrtab;
	/* One for each of the image's sections, in the same order. */
	GElf_Shdr *headers;
	/* Where the section headers lie in the file. */
	uint64_t headers_offset;
	size_t nr_segments;
};

/* Returns the size of @type in the file's class. */
static size_t size_of(const struct writer *w, Elf_Type type)
{
	return gelf_fsize(w->elf, type, 1, EV_CURRENT);
}

static struct kmapx_image_section *section_at(const struct writer *w, uint32_t index)
{
	return &w->image->sections.at[index - 1];
}

static bool has_segment(const struct writer *w, const GElf_Shdr *header)
{
	return w->image->type == ET_EXEC && (header->sh_flags & SHF_ALLOC);
}

static void append_indexes(struct kmapx_bytes *to, struct kmapx_image_symbols *symbols)
{
	pad_indexes(symbols);
	xcheck(symbols->indexes.failed);
	kmapx_bytes_put(to, symbols->indexes.data.at, symbols->indexes.data.count);
}

/* Adds SHT_SYMTAB_SHNDX, which holds the section indexes that don't fit in a symbol's 16 bits. */
static void add_extended_indexes(struct writer *w)
{
	struct kmapx_image_section section = {
		.type = SHT_SYMTAB_SHNDX,
		.link = w->symtab,
		.align = WORD_SIZE,
		.entry_size = WORD_SIZE,
	};

	append_indexes(&section.contents, &w->image->locals);
	append_indexes(&section.contents, &w->image->globals);
	kmapx_image_add_section(w->image, ".symtab_shndx", section);
}

/* The symbol table's section gets only a size here. write_contents() hands libelf its two parts. */
static void add_symbol_tables(struct writer *w)
{
	struct kmapx_image *image = w->image;
	const struct kmapx_bytes *locals = &image->locals.entries;
	const struct kmapx_bytes *globals = &image->globals.entries;
	const struct kmapx_image_section symtab = {
		.type = SHT_SYMTAB,
		.info = (uint32_t)image->locals.count,
		.align = size_of(w, ELF_T_ADDR),
		.entry_size = size_of(w, ELF_T_SYM),
	};
	const struct kmapx_image_section strtab = { .type = SHT_STRTAB, .contents = image->names };

	xcheck(locals->failed || globals->failed);
	w->symtab = kmapx_image_add_section(image, image->symtab_name, symtab);
	kmapx_image_add_section(image, ".strtab", strtab);
	image->names = (struct kmapx_bytes){ 0 };

	section_at(w, w->symtab)->link = w->symtab + 1;
	section_at(w, w->symtab)->size = locals->data.count + globals->data.count;
	if (w->symtab > SHN_LORESERVE)
		add_extended_indexes(w);
}

/* Makes every section's header, but for its offset, and the section that holds their names. */
static void make_headers(struct writer *w)
{
	const struct kmapx_image_section empty_strtab = { .type = SHT_STRTAB };
	struct kmapx_image *image = w->image;
	struct kmapx_bytes *names;

	w->shstrtab = kmapx_image_add_section(image, ".shstrtab", empty_strtab);
	names = &section_at(w, w->shstrtab)->contents;
	kmapx_bytes_string(names, "", 1);

	w->headers = xcalloc(image->sections.count, sizeof(*w->headers));
	for (size_t i = 0; i < image->sections.count; i++) {
		const struct kmapx_image_section *section = &image->sections.at[i];

		w->headers[i] = (GElf_Shdr){
			.sh_name = (uint32_t)names->data.count,
			.sh_type = section->type,
			.sh_flags = section->flags,
			.sh_addr = section->address,
			.sh_size = section->size,
			.sh_link = section->link,
			.sh_info = section->info,
			.sh_addralign = section->align,
			.sh_entsize = section->entry_size,
		};
		kmapx_bytes_string(names, section->name, 1);
		if (has_segment(w, &w->headers[i]))
			w->nr_segments++;
	}
	xcheck(names->failed);
	w->headers[w->shstrtab - 1].sh_size = names->data.count;
}

/* The file's order is: its header, the program headers, the sections, the section headers. */
static void lay_out(struct writer *w)
{
	size_t nr_sections = w->image->sections.count;
	uint64_t offset = size_of(w, ELF_T_EHDR) + w->nr_segments * size_of(w, ELF_T_PHDR);

	for (size_t i = 0; i < nr_sections; i++) {
		GElf_Shdr *header = &w->headers[i];

		if (header->sh_type == SHT_NOBITS)
			continue;
		header->sh_offset = kmapx_align(offset, header->sh_addralign);
		offset = header->sh_offset + header->sh_size;
	}
	w->headers_offset = kmapx_align(offset, size_of(w, ELF_T_ADDR));

	/*
	 * Readers match a section to its segment by file offset, and to the first that fits.
	 * Segments with no bytes therefore go last, at falling offsets, a byte apart.
	 */
	offset = w->headers_offset + nr_sections;
	for (size_t i = 0; i < nr_sections; i++)
		if (w->headers[i].sh_type == SHT_NOBITS && has_segment(w, &w->headers[i]))
			w->headers[i].sh_offset = offset--;
}

/* Lends libelf @size bytes, which it writes at @offset within the section. SHT_NOBITS has NULL. */
static bool add_data(Elf_Scn *scn, size_t offset, const void *contents, uint64_t size,
		     Elf_Type type)
{
	uint64_t done = 0;

	do {
		Elf_Data *data = elf_newdata(scn);

		if (!data)
			return false;
		data->d_off = (int64_t)(offset + done);
		data->d_buf = contents ? (uint8_t *)contents + done : NULL;
		data->d_size = contents ? kmapx_min(size - done, PIECE_SIZE) : size;
		data->d_type = type;
		data->d_align = 1;
		done += data->d_size;
	} while (done < size);
	return true;
}

static bool write_contents(const struct writer *w, Elf_Scn *scn, uint32_t index)
{
	const struct kmapx_image_section *section = section_at(w, index);
	const struct kmapx_bytes *locals = &w->image->locals.entries;
	const struct kmapx_bytes *globals = &w->image->globals.entries;
	const uint8_t *bytes = section->borrowed ? section->borrowed : section->contents.data.at;

	if (index != w->symtab)
		return add_data(scn, 0, bytes, w->headers[index - 1].sh_size, ELF_T_BYTE);

	/* The null symbol is a local one, so only the globals can be empty. */
	if (!add_data(scn, 0, locals->data.at, locals->data.count, ELF_T_SYM))
		return false;
	return !globals->data.count ||
	       add_data(scn, locals->data.count, globals->data.at, globals->data.count, ELF_T_SYM);
}

static GElf_Phdr segment_for(const GElf_Shdr *header)
{
	GElf_Phdr segment = {
		.p_type = PT_LOAD,
		.p_flags = PF_R,
		.p_offset = header->sh_offset,
		.p_vaddr = header->sh_addr,
		.p_paddr = header->sh_addr,
		.p_filesz = header->sh_type == SHT_NOBITS ? 0 : header->sh_size,
		.p_memsz = header->sh_size,
		.p_align = 1,
	};

	if (header->sh_flags & SHF_WRITE)
		segment.p_flags |= PF_W;
	if (header->sh_flags & SHF_EXECINSTR)
		segment.p_flags |= PF_X;
	return segment;
}

static bool write_segments(const struct writer *w)
{
	int index = 0;

	if (!w->nr_segments)
		return true;
	if (!gelf_newphdr(w->elf, w->nr_segments))
		return false;
	for (size_t i = 0; i < w->image->sections.count; i++) {
		GElf_Phdr segment = segment_for(&w->headers[i]);

		if (has_segment(w, &w->headers[i]) && !gelf_update_phdr(w->elf, index++, &segment))
			return false;
	}
	return true;
}

static bool write_file_header(const struct writer *w)
{
	Elf_Scn *null_section = elf_getscn(w->elf, 0);
	GElf_Shdr null_header;
	GElf_Ehdr header;

	if (!gelf_getehdr(w->elf, &header) || !gelf_getshdr(null_section, &null_header))
		return false;
	header.e_ident[EI_DATA] = w->image->kernel->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
	header.e_version = EV_CURRENT;
	header.e_type = w->image->type;
	header.e_entry = w->image->entry;
	header.e_machine = w->machine->elf_machine;
	header.e_flags = w->machine->elf_flags;
	header.e_shoff = w->headers_offset;
	if (w->nr_segments)
		header.e_phoff = size_of(w, ELF_T_EHDR);
	if (w->shstrtab < SHN_LORESERVE) {
		header.e_shstrndx = (uint16_t)w->shstrtab;
	} else {
		/* ELF keeps an index that doesn't fit in the null section's header. */
		header.e_shstrndx = SHN_XINDEX;
		null_header.sh_link = w->shstrtab;
	}
	return gelf_update_ehdr(w->elf, &header) && gelf_update_shdr(null_section, &null_header);
}

static bool write_file(struct writer *w)
{
	/* size_of() needs the class, so this comes first. */
	if (!gelf_newehdr(w->elf, w->image->kernel->bits == 32 ? ELFCLASS32 : ELFCLASS64))
		return false;

	add_symbol_tables(w);
	make_headers(w);
	lay_out(w);
	/* Keeps libelf from choosing offsets of its own. */
	elf_flagelf(w->elf, ELF_C_SET, ELF_F_LAYOUT);

	for (uint32_t index = 1; index <= w->image->sections.count; index++) {
		Elf_Scn *scn = elf_newscn(w->elf);

		if (!write_contents(w, scn, index) ||
		    !gelf_update_shdr(scn, &w->headers[index - 1]))
			return false;
	}
	return write_segments(w) && write_file_header(w) && elf_update(w->elf, ELF_C_WRITE) >= 0;
}

int kmapx_image_write(struct kmapx_image *image, int fd, struct kmapx_error *error)
{
	struct writer w = { .image = image, .machine = kmapx_machine_find(image->kernel->arch) };
	int err = kmapx_machine_check_named(image->kernel, error);

	if (err)
		return err;
	if (!w.machine)
		return kmapx_fail(error, ENOTSUP, "no ELF machine is known for arch '%s'",
				  image->kernel->arch);
	err = kmapx_machine_check_byte_order(image->kernel, error);
	if (err)
		return err;

	elf_version(EV_CURRENT);
	errno = 0;
	w.elf = elf_begin(fd, ELF_C_WRITE, NULL);
	if (!w.elf || !write_file(&w)) {
		/* libelf's own message doesn't say why a system call failed. */
		if (errno)
			err = kmapx_fail_errno(error, "cannot write the ELF file");
		else
			err = kmapx_fail(error, EIO, "cannot write the ELF file: %s",
					 elf_errmsg(-1));
	}
	elf_end(w.elf);
	free(w.headers);
	return err;
}
