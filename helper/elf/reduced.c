// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps a vmlinux's build-id, symbols and variables' types. The result is ELF with DWARF too, so
 * that one reader serves both, and debuginfod hands it out like any debug file.
 */
#include "elf/reduced.h"
#include "elf/types.h"
#include "format/table.h"
#include "model/machine.h"
#include "types/types.h"

static int identify(struct kmapx_kernel *kernel, const struct kmapx_elf_file *vmlinux,
		    struct kmapx_error *error)
{
	GElf_Ehdr header;

	if (!vmlinux->build_id.size || !gelf_getehdr(vmlinux->elf, &header))
		return kmapx_fail(error, ENODATA,
				  "it has no build-id, so no kernel would match it");
	if (kmapx_elf_file_section(vmlinux, KMAPX_NOTE_SECTION))
		return kmapx_fail(error, EINVAL, "kmapx-elf made it, not the linker");
	kernel->build_id = vmlinux->build_id;
	kernel->bits = header.e_ident[EI_CLASS] == ELFCLASS32 ? 32 : 64;
	kernel->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
	kernel->arch = kmapx_machine_name_for(header.e_machine, kernel);
	return kernel->arch ? 0 :
			      kmapx_fail(error, ENOTSUP, "its machine, number %d, is not known",
					 header.e_machine);
}

static int compare_places(const void *left, const void *right)
{
	const struct kmapx_size *a = left, *b = right;

	return a->value != b->value ? KMAPX_COMPARE(a->value, b->value) : strcmp(a->name, b->name);
}

/* In order of address they compress best. The draft gets those that the types are matched to. */
static int copy_symbols(struct kmapx_image *image, struct kmapx_snapshot *draft,
			struct kmapx_sizes *sizes)
{
	const struct kmapx_size *symbol;

	kmapx_array_sort(&sizes->list, compare_places);
	kmapx_array_for_each(symbol, &sizes->list) {
		bool is_anchor = strcmp(symbol->name, "_stext") == 0;
		const struct kmapx_entry entry = { .address = symbol->value,
						   .size = symbol->size,
						   .type = symbol->is_global ? 'D' : 'd',
						   .kind = is_anchor ? KMAPX_MARKER : KMAPX_OBJECT,
						   .basis = KMAPX_BASIS_ELF };

		if (!symbol->size && symbol->type != STT_OBJECT && !is_anchor)
			continue;
		kmapx_image_add_symbol(
			image,
			&(struct kmapx_image_symbol){
				symbol->name, symbol->value, symbol->size, KMAPX_IMAGE_ABSOLUTE,
				GELF_ST_INFO(symbol->is_global ? STB_GLOBAL : STB_LOCAL,
					     symbol->type) });
		if ((is_anchor || symbol->type == STT_OBJECT) &&
		    kmapx_symtab_add(kmapx_core(draft)->symtab, entry, symbol->name,
				     strlen(symbol->name) + 1))
			return -ENOMEM;
	}
	return kmapx_draft_sort(draft);
}

/* Every section that has bytes, but for the build-id and the names of the sections. */
static int compress_sections(int fd, struct kmapx_error *error)
{
	Elf *elf = elf_begin(fd, ELF_C_RDWR, NULL);
	bool ok = elf;
	GElf_Shdr header;
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *scn = NULL; ok && (scn = elf_nextscn(elf, scn));)
		ok = gelf_getshdr(scn, &header) && elf_getdata(scn, NULL) &&
		     (header.sh_type == SHT_NOTE || header.sh_type == SHT_NOBITS ||
		      elf_ndxscn(scn) == names || elf_compress(scn, ELFCOMPRESS_ZLIB, 0) >= 0);
	ok = ok && elf_flagelf(elf, ELF_C_SET, ELF_F_DIRTY) && elf_update(elf, ELF_C_WRITE) >= 0;
	if (!ok)
		kmapx_error_set(error, "cannot compress the result: %s", elf_errmsg(-1));
	elf_end(elf);
	return ok ? 0 : -EIO;
}

/* An executable must have a segment. This one has no bytes in the file. */
static void add_text(struct kmapx_image *image, const struct kmapx_elf_file *vmlinux)
{
	GElf_Shdr text;

	if (gelf_getshdr(kmapx_elf_file_section(vmlinux, ".text"), &text))
		kmapx_image_add_section(
			image, ".text",
			(struct kmapx_image_section){ .type = SHT_NOBITS,
						      .flags = text.sh_flags &
							       (SHF_ALLOC | SHF_EXECINSTR),
						      .address = text.sh_addr,
						      .size = text.sh_size });
}

static int reduce(struct kmapx_image *image, struct kmapx_snapshot *draft,
		  const struct kmapx_elf_file *vmlinux, struct kmapx_error *error)
{
	struct kmapx_sizes sizes = { 0 };
	struct kmapx_types *types;
	int err = kmapx_sizes_read_elf(&sizes, vmlinux->elf, error);

	if (!err && copy_symbols(image, draft, &sizes))
		err = kmapx_fail_memory(error);
	free(sizes.list.at);
	if (!err && !kmapx_core_entry(draft, "_stext"))
		err = kmapx_fail(error, ENODATA, "it has no _stext, so it is no kernel");
	if (!err)
		err = kmapx_types_read_file(draft, vmlinux, &types, error);
	if (err)
		return err;
	add_text(image, vmlinux);
	kmapx_image_add_build_id(image, &vmlinux->build_id);
	kmapx_types_add(image, types, NULL);
	kmapx_types_destroy(types);
	return 0;
}

int kmapx_reduced_write(const struct kmapx_elf_file *vmlinux, int fd, struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = kmapx_draft_create();
	int err = draft ? identify(&draft->kernel, vmlinux, error) : kmapx_fail_memory(error);
	struct kmapx_image image;

	if (!err) {
		kmapx_image_init(&image, &draft->kernel, ET_EXEC);
		err = reduce(&image, draft, vmlinux, error);
		if (!err)
			err = kmapx_image_write(&image, fd, error);
		kmapx_image_deinit(&image);
	}
	kmapx_snapshot_unref(draft);
	return err ? err : compress_sections(fd, error);
}
