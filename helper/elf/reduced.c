// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reduces a debug vmlinux to its build-id, its symbols and its variables' types. The result is ELF
 * with DWARF too, so that one reader serves both, and debuginfod hands it out like any debug file.
 *
 * Types are read for a snapshot's symbols, so the vmlinux's variables also go into a draft one.
 */
#include "elf/kernel.h"
#include "format/table.h"
#include "model/machine.h"

/* The symbol from which a reader works out the KASLR slide. */
#define ANCHOR "_stext"

/* Fills in @kernel from the file's header and build-id. */
static int identify(struct kmapx_kernel *kernel, const struct kmapx_elf_file *vmlinux,
		    struct kmapx_error *error)
{
	GElf_Ehdr header;

	if (!vmlinux->build_id.size || !gelf_getehdr(vmlinux->elf, &header))
		return kmapx_fail(error, ENODATA,
				  "it has no build-id, so no kernel would match it");
	if (kmapx_elf_section(vmlinux->elf, KMAPX_NOTE_SECTION))
		return kmapx_fail(error, EINVAL, "kmapx-elf made it, not the linker");

	kernel->build_id = vmlinux->build_id;
	kernel->bits = header.e_ident[EI_CLASS] == ELFCLASS32 ? 32 : 64;
	kernel->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
	kernel->arch = kmapx_machine_name_for(header.e_machine, kernel);
	if (!kernel->arch)
		return kmapx_fail(error, ENOTSUP, "its machine, number %d, is not known",
				  header.e_machine);
	return 0;
}

static int compare_by_value(const void *left, const void *right)
{
	const struct kmapx_size *a = left;
	const struct kmapx_size *b = right;

	if (a->value != b->value)
		return KMAPX_COMPARE(a->value, b->value);
	return strcmp(a->name, b->name);
}

/* Keeps the anchor, the variables, and whatever else has a size. */
static void copy_symbol(struct kmapx_image *image, struct kmapx_snapshot *draft,
			const struct kmapx_size *symbol)
{
	bool is_anchor = strcmp(symbol->name, ANCHOR) == 0;
	bool is_for_draft = is_anchor || symbol->type == STT_OBJECT;
	const struct kmapx_image_symbol copy = {
		.name = symbol->name,
		.value = symbol->value,
		.size = symbol->size,
		.section = KMAPX_IMAGE_ABSOLUTE,
		.info = GELF_ST_INFO(symbol->is_global ? STB_GLOBAL : STB_LOCAL, symbol->type),
	};
	const struct kmapx_entry entry = {
		.address = symbol->value,
		.size = symbol->size,
		.type = symbol->is_global ? 'D' : 'd',
		.kind = is_anchor ? KMAPX_MARKER : KMAPX_OBJECT,
		.basis = KMAPX_BASIS_ELF,
	};

	if (is_for_draft)
		xcheck(kmapx_symtab_add(kmapx_core(draft)->symtab, entry, symbol->name,
					strlen(symbol->name) + 1));
	if (is_for_draft || symbol->size)
		kmapx_image_add_symbol(image, &copy);
}

static int copy_symbols(struct kmapx_image *image, struct kmapx_snapshot *draft,
			const struct kmapx_elf_file *vmlinux, struct kmapx_error *error)
{
	struct kmapx_sizes symbols = { 0 };
	const struct kmapx_size *symbol;
	int err = kmapx_sizes_read_elf(&symbols, vmlinux->elf, error);

	if (err)
		goto out;
	/* Symbols compress best in order of address. */
	kmapx_array_sort(&symbols.list, compare_by_value);
	kmapx_array_for_each(symbol, &symbols.list)
		copy_symbol(image, draft, symbol);
	xcheck(kmapx_draft_sort(draft));
	if (!kmapx_core_entry(draft, ANCHOR))
		err = kmapx_fail(error, ENODATA, "it has no " ANCHOR ", so it is not a kernel");
out:
	free(symbols.list.at);
	return err;
}

/* An executable must have a segment, so .text is kept, without its bytes. */
static void add_empty_text(struct kmapx_image *image, const struct kmapx_elf_file *vmlinux)
{
	struct kmapx_image_section text = { .type = SHT_NOBITS };
	GElf_Shdr header;

	if (!gelf_getshdr(kmapx_elf_section(vmlinux->elf, ".text"), &header))
		return;
	text.flags = header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR);
	text.address = header.sh_addr;
	text.size = header.sh_size;
	kmapx_image_add_section(image, ".text", text);
}

static int write_uncompressed(struct kmapx_snapshot *draft, const struct kmapx_elf_file *vmlinux,
			      int fd, struct kmapx_error *error)
{
	struct kmapx_image image KMAPX_CLEANUP(kmapx_image_deinit) = { 0 };
	struct kmapx_types *types;
	int err = identify(&draft->kernel, vmlinux, error);

	if (err)
		return err;
	kmapx_image_init(&image, &draft->kernel, ET_EXEC);
	err = copy_symbols(&image, draft, vmlinux, error);
	if (err)
		return err;
	err = kmapx_types_read_file(draft, vmlinux, &types, error);
	if (err)
		return err;

	add_empty_text(&image, vmlinux);
	kmapx_image_add_build_id(&image, &vmlinux->build_id);
	kmapx_image_add_types(&image, types, NULL, NULL, NULL);
	kmapx_types_destroy(types);
	return kmapx_image_write(&image, fd, error);
}

/*
 * Compresses every section that has bytes, but for the build-id and the names of the sections.
 * Returns false if libelf fails.
 */
static bool compress_sections(Elf *elf)
{
	Elf_Scn *scn = NULL;
	size_t shstrtab = 0;

	elf_getshdrstrndx(elf, &shstrtab);
	while ((scn = elf_nextscn(elf, scn))) {
		GElf_Shdr header;

		/* A section that stays as it is may still move, so libelf must read it too. */
		if (!gelf_getshdr(scn, &header) || !elf_getdata(scn, NULL))
			return false;
		if (header.sh_type == SHT_NOTE || header.sh_type == SHT_NOBITS ||
		    elf_ndxscn(scn) == shstrtab)
			continue;
		if (elf_compress(scn, ELFCOMPRESS_ZLIB, 0) < 0)
			return false;
	}
	return elf_flagelf(elf, ELF_C_SET, ELF_F_DIRTY) && elf_update(elf, ELF_C_WRITE) >= 0;
}

int kmapx_reduced_write(const struct kmapx_elf_file *vmlinux, int fd, struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = xcheck_pointer(kmapx_draft_create());
	int err = write_uncompressed(draft, vmlinux, fd, error);
	Elf *elf;

	kmapx_snapshot_unref(draft);
	if (err)
		return err;
	elf = elf_begin(fd, ELF_C_RDWR, NULL);
	if (!elf || !compress_sections(elf))
		err = kmapx_fail(error, EIO, "cannot compress the result: %s", elf_errmsg(-1));
	elf_end(elf);
	return err;
}
