// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Has the walker read a kernel's tables from a dump or from an image, which the snapshot then
 * holds.
 */
#include "format/table.h"
#include "loader.h"
#include "model/machine.h"
#include "sizes/sizes.h"
#include "target/dump.h"
#include "target/image.h"
#include "walk/walk.h"

/* The kernel's code and read-only data take less than this. */
#define IMAGE_SIZE_MAX ((uint64_t)256 << 20)

/* Takes @memory over, and gives the draft what any walked kernel has. */
static int hold(struct kmapx_snapshot *draft, struct kmapx_target *memory, const char *arch,
		struct kmapx_error *error)
{
	draft->memory = memory;
	draft->close_memory = kmapx_target_close;
	draft->origin = memory->name;
	draft->caps.has_target = true;
	draft->caps.has_exact_regions = true;
	draft->caps.has_module_sizes = true;
	draft->tables = KMAPX_ALL_TABLES;
	draft->is_counted = true;
	draft->kernel.arch = arch;
	draft->kernel.bits = kmapx_machine_find(arch)->bits;
	kmapx_kernel_set_byte_order(&draft->kernel, kmapx_machine_find(arch)->big_endian);
	return kmapx_target_open_memory(memory, error);
}

int kmapx_loader_size_core(struct kmapx_loader *loader, struct kmapx_walk *walk)
{
	int err;

	if (kmapx_wants_only_modules(loader->request))
		return 0;
	err = kmapx_walk_functions(walk);
	if (err)
		return err;
	err = kmapx_walk_variables(walk);
	if (err)
		return err;

	loader->has_btf_sizes = true;
	if (!walk->btf || (loader->request->options.flags & KMAPX_NO_REFINE))
		return 0;
	return kmapx_sizes_apply_btf(loader->draft, walk->btf, walk->error);
}

static int fail_without_kallsyms(const struct kmapx_walk *walk)
{
	if (walk->err)
		return walk->err;
	return kmapx_fail(
		walk->error, ENODATA,
		"%s has no symbols that kmapx can find: it must be a whole image or dump of a 64-bit Linux with CONFIG_KALLSYMS",
		walk->target->name);
}

static int read_dumped_symbols(struct kmapx_walk *walk)
{
	uint64_t text = kmapx_target_number(walk->target, "SYMBOL(_stext)");
	const struct kmapx_address_span image = { .start = text, .end = text + IMAGE_SIZE_MAX };
	struct kmapx_kallsyms tables;
	uint64_t count_address = kmapx_kallsyms_from_vmcoreinfo(walk->target, &tables);
	int err;

	if (count_address)
		tables.count = (uint32_t)kmapx_walk_number(walk, count_address, sizeof(uint32_t));
	else if (!kmapx_kallsyms_search(walk, image, &tables))
		return fail_without_kallsyms(walk);
	err = kmapx_walk_kallsyms(walk, &tables);
	if (err)
		return err;
	err = kmapx_walk_core(walk);
	if (err)
		return err;
	if (kmapx_core_address(kmapx_walk_draft(walk), "_stext") != text)
		kmapx_walk_fail_corrupt(walk, "kallsyms and VMCOREINFO disagree on _stext");
	return walk->err;
}

static int read_dumped_identity(struct kmapx_walk *walk)
{
	struct kmapx_snapshot *draft = kmapx_walk_draft(walk);
	char *release;
	int err = kmapx_target_info(walk->target, "OSRELEASE", &release, walk->error);

	if (err)
		return err;
	if (release)
		draft->kernel.release = kmapx_draft_string(draft, release);
	free(release);
	draft->kernel.page_size = kmapx_target_number(walk->target, "PAGESIZE");
	return kmapx_walk_identity(walk);
}

/* Nothing but BTF tells where a struct has its members, so without that there is only the core. */
static int read_dumped_lists(struct kmapx_loader *loader, struct kmapx_walk *walk)
{
	bool wants_symbols = !kmapx_wants_only_modules(loader->request);
	int err;

	walk->err = kmapx_walk_btf(walk);
	if (walk->err)
		return kmapx_walk_end_part(walk, "modules or generated code");
	err = kmapx_walk_modules(walk, wants_symbols);
	if (err || !wants_symbols)
		return err;
	return kmapx_walk_generated(walk);
}

int kmapx_loader_read_dump(struct kmapx_loader *loader, const char *path, struct kmapx_error *error)
{
	struct kmapx_walk walk KMAPX_CLEANUP(kmapx_walk_deinit) = {
		.generated = &loader->generated,
		.error = error,
	};
	int err = kmapx_dump_open(path, &walk.target, error);

	if (err)
		return err;
	err = hold(loader->draft, walk.target, kmapx_dump_arch(walk.target), error);
	if (err)
		return err;
	loader->draft->caps.is_dumped = true;
	if (loader->request->rereads_memory && kmapx_dump_keep_pages(walk.target))
		return kmapx_fail_memory(error);
	err = read_dumped_symbols(&walk);
	if (err)
		return err;
	err = read_dumped_identity(&walk);
	if (err)
		return err;
	if (loader->request->wants_only_core_names)
		return kmapx_walk_locate_btf(&walk);
	err = read_dumped_lists(loader, &walk);
	if (err)
		return err;
	if (kmapx_draft_sort(loader->draft))
		return kmapx_fail_memory(error);
	return kmapx_loader_size_core(loader, &walk);
}

/* Returns what one of @elf's relocations will put at @address, or 0. @elf may be NULL. */
static uint64_t relocated_word(Elf *elf, uint64_t address)
{
	GElf_Rela relocation;
	GElf_Shdr header;
	Elf_Scn *scn = NULL;

	while ((scn = elf_nextscn(elf, scn))) {
		if (!gelf_getshdr(scn, &header) || header.sh_type != SHT_RELA ||
		    !(header.sh_flags & SHF_ALLOC))
			continue;
		for (int i = 0; gelf_getrela(elf_getdata(scn, NULL), i, &relocation); i++)
			if (relocation.r_offset == address && !GELF_R_SYM(relocation.r_info))
				return (uint64_t)relocation.r_addend;
	}
	return 0;
}

static bool search_segments(struct kmapx_walk *walk, const struct kmapx_boot_image *image,
			    struct kmapx_kallsyms *tables)
{
	const GElf_Phdr *segment;

	if (kmapx_walk_draft(walk)->kernel.bits != 64)
		return false;
	kmapx_array_for_each(segment, &image->segments.loads) {
		const struct kmapx_address_span span = {
			.start = segment->p_vaddr, .end = segment->p_vaddr + segment->p_filesz
		};
		uint64_t relocated;

		/* The base is the lowest symbol, and s390 has one at the start of its image. */
		tables->unrelocated_base = image->segments.loads.at[0].p_vaddr;
		if (!kmapx_kallsyms_search(walk, span, tables))
			continue;
		relocated = relocated_word(image->elf, tables->relative_base);
		if (relocated)
			tables->unrelocated_base = relocated;
		return true;
	}
	return false;
}

static bool lists_variables(const struct kmapx_symtab *symtab)
{
	static const char marker[] = "__bss_stop";

	return symtab->names.count &&
	       memmem(symtab->names.at, symtab->names.count, marker, sizeof(marker));
}

/* kallsyms has the names that an oops has. A vmlinux's own symbols serve where that has too few. */
static int read_image_symbols(struct kmapx_walk *walk, const struct kmapx_boot_image *image)
{
	struct kmapx_symtab *symtab = kmapx_core(kmapx_walk_draft(walk))->symtab;
	struct kmapx_kallsyms tables;
	int err;

	if (search_segments(walk, image, &tables)) {
		err = kmapx_walk_kallsyms(walk, &tables);
		if (err)
			return err;
	}
	if (image->elf && !lists_variables(symtab)) {
		err = kmapx_walk_elf_symbols(walk, image->elf);
		if (err && err != -ENODATA)
			return err;
	}
	if (!symtab->entries.count)
		return fail_without_kallsyms(walk);
	return kmapx_walk_core(walk);
}

/* An ELF file that is not stripped has the linker's own sizes, and may have DWARF. */
static int take_elf_sizes(struct kmapx_loader *loader, const struct kmapx_boot_image *image,
			  struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = loader->draft;
	struct kmapx_sizes sizes = { 0 };
	int err;

	if (!image->elf)
		return 0;
	err = kmapx_sizes_read_elf(&sizes, image->elf, error);
	if (!err) {
		kmapx_sizes_merge(kmapx_core(draft), &sizes);
		/* A pipe can't be opened again, and is no input. */
		if (draft->inputs.files.count)
			draft->vmlinux = draft->origin;
	}
	free(sizes.list.at);
	return err == -ENODATA ? 0 : err;
}

static int walk_image(struct kmapx_loader *loader, struct kmapx_boot_image *image,
		      struct kmapx_error *error)
{
	struct kmapx_walk walk KMAPX_CLEANUP(kmapx_walk_deinit) = {
		.generated = &loader->generated,
		.target = &image->target,
		.error = error,
	};
	int err = read_image_symbols(&walk, image);

	if (err)
		return err;
	err = kmapx_walk_keep_init_code(&walk);
	if (err)
		return err;
	err = kmapx_walk_identity(&walk);
	if (err)
		return err;
	err = kmapx_walk_btf(&walk);
	if (err && err != -ENODATA)
		return err;
	err = kmapx_loader_size_core(loader, &walk);
	if (err)
		return err;
	return take_elf_sizes(loader, image, error);
}

int kmapx_loader_read_image(struct kmapx_loader *loader, struct kmapx_stream *stream,
			    struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = loader->draft;
	struct kmapx_boot_image *image;
	int err = kmapx_boot_image_open(stream, &image, error);

	if (err)
		return err;
	err = hold(draft, &image->target, image->arch, error);
	if (err)
		return err;
	draft->caps.has_module_files = true;
	if (!image->elf)
		return walk_image(loader, image, error);

	kmapx_elf_build_id(image->elf, &draft->kernel.build_id);
	kmapx_kernel_set_byte_order(&draft->kernel,
				    image->segments.header.e_ident[EI_DATA] == ELFDATA2MSB);
	if (kmapx_elf_is_reduced(image->elf))
		return kmapx_fail(
			error, EINVAL,
			"%s is a reduced vmlinux, which has only sizes and types: give it as --vmlinux",
			draft->origin);
	if (kmapx_elf_section(image->elf, KMAPX_MODULES_SECTION))
		return kmapx_loader_read_own_elf(loader, image->elf, error);
	if (kmapx_elf_section(image->elf, KMAPX_NOTE_SECTION))
		return kmapx_fail(error, EINVAL,
				  "%s is only for crash: give --from the dump itself",
				  draft->origin);
	return walk_image(loader, image, error);
}
