// SPDX-License-Identifier: LGPL-2.1-or-later
/* Modules' sizes, from .ko files of the right build-id. */
#include <gelf.h>

#include "sizes/ko_finder.h"
#include "sizes/sizes.h"

/* Where a section of the file was loaded. */
struct placement {
	bool known, is_percpu;
	uint64_t address;
};

static void place_sections(const struct kmapx_owner *module, Elf *elf, struct placement *placements)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr header;

	while ((scn = elf_nextscn(elf, scn))) {
		const char *name = kmapx_elf_section_name(elf, scn, &header);
		const struct kmapx_section *found;

		if (!name || !header.sh_size)
			continue;
		found = kmapx_owner_section(module, name);
		placements[elf_ndxscn(scn)] = (struct placement){
			found, strcmp(name, ".data..percpu") == 0, found ? found->start : 0
		};
	}
}

/* sysfs doesn't list that section, but its first variable lies at its start. */
static void place_percpu(const struct kmapx_owner *module, struct placement *placement)
{
	const struct kmapx_symtab *symtab = module->symtab;

	for (size_t i = 0; !placement->known && i < symtab->entries.count; i++)
		*placement = (struct placement){ symtab->entries.at[i].kind == KMAPX_PERCPU, true,
						 symtab->entries.at[i].address };
}

static int apply_file(const struct kmapx_owner *module, Elf *elf, struct kmapx_error *error)
{
	struct kmapx_sizes sizes = { 0 };
	struct placement *placements;
	size_t count = 0, kept = 0;
	int err;

	elf_getshdrnum(elf, &count);
	placements = calloc(count + 1, sizeof(*placements));
	if (!placements)
		return kmapx_fail_memory(error);
	place_sections(module, elf, placements);
	err = kmapx_sizes_read_elf(&sizes, elf, error);
	for (size_t i = 0; !err && i < sizes.list.count; i++) {
		struct kmapx_size symbol = sizes.list.at[i];
		struct placement *placement =
			&placements[symbol.section < count && symbol.section < SHN_LORESERVE ?
					    symbol.section :
					    count];

		if (placement->is_percpu)
			place_percpu(module, placement);
		symbol.value += placement->address;
		if (placement->known)
			sizes.list.at[kept++] = symbol;
	}
	sizes.list.count = kept;
	kmapx_sizes_merge(module, &sizes);
	free(sizes.list.at);
	free(placements);
	return err == -ENODATA ? 0 : err;
}

int kmapx_sizes_from_modules(struct kmapx_snapshot *draft, const struct kmapx_size_options *options,
			     struct kmapx_error *error)
{
	struct kmapx_ko_finder finder;
	struct kmapx_elf_file file;
	int err = 0;

	/* The kmapx module has given those sizes itself. */
	if (!options->search || !draft->kernel.bounds_only)
		return 0;
	kmapx_ko_finder_init(&finder, draft);
	for (size_t i = 0; !err && i < draft->modules.count; i++) {
		char *path = kmapx_ko_open(&finder, draft->modules.at[i], &file);

		if (!path)
			continue;
		err = kmapx_draft_add_input(draft, file.fd) ?
			      kmapx_fail_memory(error) :
			      apply_file(draft->modules.at[i], file.elf, error);
		kmapx_elf_file_close(&file);
		free(path);
	}
	kmapx_ko_finder_deinit(&finder);
	return err;
}
