// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns an image into a file: its tables, a layout pass, then libelf. */
#include <stdlib.h>
#include <string.h>

#include "elf/image.h"
#include "model/machine.h"

struct writer {
	struct kmapx_image *image;
	Elf *elf;
	size_t symtab, names; /* section indexes */
	KMAPX_ARRAY(GElf_Shdr) headers;
	size_t nr_segments;
	uint64_t headers_offset;
};

static size_t size_of(const struct writer *w, Elf_Type type)
{
	return gelf_fsize(w->elf, type, 1, EV_CURRENT);
}

static uint32_t add_string(struct kmapx_bytes *table, const char *text)
{
	size_t offset = table->data.count;

	kmapx_bytes_string(table, text, 1);
	return (uint32_t)offset;
}

static bool add_data(Elf_Scn *scn, size_t offset, void *contents, uint64_t size, Elf_Type type)
{
	Elf_Data *data = elf_newdata(scn);

	if (!data)
		return false;
	data->d_off = (int64_t)offset;
	data->d_buf = contents;
	data->d_size = size;
	data->d_type = type;
	data->d_align = 1;
	return true;
}

static void put_indexes(struct kmapx_bytes *to, const struct kmapx_image_symbols *symbols)
{
	kmapx_bytes_put(to, symbols->indexes.data.at, symbols->indexes.data.count);
	kmapx_bytes_zeros(to, symbols->count * 4 - symbols->indexes.data.count);
	to->failed |= symbols->indexes.failed;
}

static bool add_symbol_tables(struct writer *w)
{
	struct kmapx_image *image = w->image;
	uint32_t symtab = (uint32_t)image->sections.count + 1;
	struct kmapx_image_section indexes = {
		.type = SHT_SYMTAB_SHNDX, .link = symtab, .align = 4, .entry_size = 4
	};

	w->symtab = kmapx_image_add_section(
		image, image->symtab_name,
		(struct kmapx_image_section){ .type = SHT_SYMTAB,
					      .link = symtab + 1,
					      .info = (uint32_t)image->locals.count,
					      .align = size_of(w, ELF_T_ADDR),
					      .entry_size = size_of(w, ELF_T_SYM) });
	kmapx_image_add_section(
		image, ".strtab",
		(struct kmapx_image_section){ .type = SHT_STRTAB, .contents = image->names });
	image->names = (struct kmapx_bytes){ 0 };
	if (symtab > SHN_LORESERVE) {
		put_indexes(&indexes.contents, &image->locals);
		put_indexes(&indexes.contents, &image->globals);
		kmapx_image_add_section(image, ".symtab_shndx", indexes);
	}
	xcheck(image->locals.entries.failed || image->globals.entries.failed);
	image->sections.at[symtab - 1].size = image->locals.entries.data.count +
					      image->globals.entries.data.count;
	return true;
}

static bool is_segment(const struct writer *w, const GElf_Shdr *header)
{
	return w->image->type == ET_EXEC && (header->sh_flags & SHF_ALLOC);
}

/* Makes every section's header, and the section that names them. */
static bool make_headers(struct writer *w)
{
	struct kmapx_image *image = w->image;
	struct kmapx_image_section *section, *names;

	w->names = kmapx_image_add_section(image, ".shstrtab",
					   (struct kmapx_image_section){ .type = SHT_STRTAB });
	if (kmapx_array_reserve(&w->headers, image->sections.count))
		return false;
	names = &image->sections.at[w->names - 1];
	add_string(&names->contents, "");
	kmapx_array_for_each(section, &image->sections) {
		GElf_Shdr *header = &w->headers.at[w->headers.count++];
		uint32_t name = add_string(&names->contents, section->name);

		names->size = names->contents.data.count;
		*header = (GElf_Shdr){
			.sh_name = name,
			.sh_type = section->type,
			.sh_flags = section->flags,
			.sh_addr = section->address,
			.sh_size = section->size,
			.sh_link = section->link,
			.sh_info = section->info,
			.sh_addralign = section->align,
			.sh_entsize = section->entry_size,
		};
		w->nr_segments += is_segment(w, header);
	}
	return !names->contents.failed;
}

/*
 * Readers match a section to its segment by file offset, and to the first that
 * fits. Empty segments therefore go last, at falling offsets, a byte apart.
 */
static void lay_out(struct writer *w)
{
	uint64_t offset = size_of(w, ELF_T_EHDR) + w->nr_segments * size_of(w, ELF_T_PHDR);
	GElf_Shdr *header;

	kmapx_array_for_each(header, &w->headers) {
		if (header->sh_type != SHT_NOBITS) {
			header->sh_offset = kmapx_align(offset, header->sh_addralign);
			offset = header->sh_offset + header->sh_size;
		}
	}
	w->headers_offset = kmapx_align(offset, size_of(w, ELF_T_ADDR));
	offset = w->headers_offset + w->headers.count;
	kmapx_array_for_each(header, &w->headers)
		if (header->sh_type == SHT_NOBITS && is_segment(w, header))
			header->sh_offset = offset--;
}

static bool put_segments(struct writer *w)
{
	const GElf_Shdr *header;
	int index = 0;

	if (w->nr_segments && !gelf_newphdr(w->elf, w->nr_segments))
		return false;
	kmapx_array_for_each(header, &w->headers) {
		GElf_Phdr segment = {
			.p_type = PT_LOAD,
			.p_flags = PF_R | (header->sh_flags & SHF_WRITE ? PF_W : 0) |
				   (header->sh_flags & SHF_EXECINSTR ? PF_X : 0),
			.p_offset = header->sh_offset,
			.p_vaddr = header->sh_addr,
			.p_paddr = header->sh_addr,
			.p_filesz = header->sh_type == SHT_NOBITS ? 0 : header->sh_size,
			.p_memsz = header->sh_size,
			.p_align = 1,
		};

		if (is_segment(w, header) && !gelf_update_phdr(w->elf, index++, &segment))
			return false;
	}
	return true;
}

/* The null symbol is a local one, so only the globals can be empty. */
static bool put_symbols(Elf_Scn *scn, const struct kmapx_image *image)
{
	const struct kmapx_bytes *locals = &image->locals.entries,
				 *globals = &image->globals.entries;

	return add_data(scn, 0, locals->data.at, locals->data.count, ELF_T_SYM) &&
	       (!globals->data.count || add_data(scn, locals->data.count, globals->data.at,
						 globals->data.count, ELF_T_SYM));
}

static bool put_sections(struct writer *w)
{
	const struct kmapx_image *image = w->image;

	for (size_t i = 0; i < w->headers.count; i++) {
		const struct kmapx_image_section *section = &image->sections.at[i];
		void *contents = section->borrowed ? section->borrowed : section->contents.data.at;
		Elf_Scn *scn = elf_newscn(w->elf);
		bool ok = i + 1 == w->symtab ?
				  put_symbols(scn, image) :
				  add_data(scn, 0, contents, section->size, ELF_T_BYTE);

		if (!ok || !gelf_update_shdr(scn, &w->headers.at[i]))
			return false;
	}
	return true;
}

static bool put_file_header(struct writer *w, const struct kmapx_machine *machine)
{
	Elf_Scn *first = elf_getscn(w->elf, 0);
	GElf_Shdr overflow;
	GElf_Ehdr header;

	if (!gelf_getehdr(w->elf, &header) || !gelf_getshdr(first, &overflow))
		return false;
	header.e_ident[EI_DATA] = w->image->kernel->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
	header.e_version = EV_CURRENT;
	header.e_type = w->image->type;
	header.e_entry = w->image->entry;
	header.e_machine = machine->elf_machine;
	header.e_flags = machine->elf_flags;
	header.e_phoff = w->nr_segments ? size_of(w, ELF_T_EHDR) : 0;
	header.e_shoff = w->headers_offset;
	header.e_shstrndx = w->names < SHN_LORESERVE ? (uint16_t)w->names : SHN_XINDEX;
	overflow.sh_link = w->names < SHN_LORESERVE ? 0 : (uint32_t)w->names;
	return gelf_update_ehdr(w->elf, &header) && gelf_update_shdr(first, &overflow);
}

static bool write_file(struct writer *w, const struct kmapx_machine *machine)
{
	if (!gelf_newehdr(w->elf, w->image->kernel->bits == 32 ? ELFCLASS32 : ELFCLASS64) ||
	    !add_symbol_tables(w) || !make_headers(w))
		return false;
	lay_out(w);
	elf_flagelf(w->elf, ELF_C_SET, ELF_F_LAYOUT);
	return put_sections(w) && put_segments(w) && put_file_header(w, machine) &&
	       elf_update(w->elf, ELF_C_WRITE) >= 0;
}

int kmapx_image_write(struct kmapx_image *image, int fd, struct kmapx_error *error)
{
	const struct kmapx_machine *machine = kmapx_machine_find(image->kernel->arch);
	struct writer w = { .image = image };
	int err = kmapx_machine_check_named(image->kernel, error);

	if (err)
		return err;
	if (!machine)
		return kmapx_fail(error, ENOTSUP, "no ELF machine is known for arch '%s'",
				  image->kernel->arch);
	elf_version(EV_CURRENT);
	errno = 0;
	w.elf = elf_begin(fd, ELF_C_WRITE, NULL);
	if (!w.elf || !write_file(&w, machine)) {
		if (errno)
			err = kmapx_fail_errno(error, "cannot write the ELF file");
		else
			err = kmapx_fail(error, EIO, "cannot write the ELF file: %s",
					 elf_errmsg(-1));
	}
	elf_end(w.elf);
	free(w.headers.at);
	return err;
}
