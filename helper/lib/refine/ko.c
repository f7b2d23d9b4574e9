// SPDX-License-Identifier: GPL-2.0-or-later
/* Modules' sizes, from .ko files of the right build-id. */
#include "refine/linker.h"
#include "refine/refine.h"
#include "source/kofinder.h"

/* Where a section of the file was loaded. */
struct placement {
	bool known, is_percpu;
	uint64_t address;
};

static void place_sections(const struct kmapx_map *map, const struct kmapx_owner *module, Elf *elf,
			   struct placement *placements)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return;
	while ((scn = elf_nextscn(elf, scn))) {
		const char *name = gelf_getshdr(scn, &header) && header.sh_size ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;
		const struct kmapx_section *found = name ? kmapx_map_section(map, module, name) :
							   NULL;

		placements[elf_ndxscn(scn)] = (struct placement){
			found, name && strcmp(name, ".data..percpu") == 0, found ? found->start : 0
		};
	}
}

/* sysfs doesn't list that section, but its first variable lies at its start. */
static void place_percpu(const struct kmapx_map *map, const struct kmapx_owner *module,
			 struct placement *placement)
{
	struct kmapx_symbol_run symbols = kmapx_map_symbols_in(map, module, 0, UINT64_MAX);

	for (size_t i = 0; !placement->known && i < symbols.count; i++)
		*placement = (struct placement){ symbols.at[i].kind == KMAPX_PERCPU, true,
						 symbols.at[i].address };
}

static int apply_file(struct kmapx_map *map, const struct kmapx_owner *module, Elf *elf,
		      struct kmapx_error *error)
{
	struct kmapx_linker_table table = { 0 };
	struct placement *placements;
	size_t count = 0, kept = 0;
	int err;

	elf_getshdrnum(elf, &count);
	placements = calloc(count + 1, sizeof(*placements));
	if (!placements)
		return kmapx_fail_memory(error);
	place_sections(map, module, elf, placements);
	err = kmapx_linker_table_read(&table, elf, error);
	for (size_t i = 0; !err && i < table.symbols.count; i++) {
		struct kmapx_linker_symbol symbol = table.symbols.at[i];
		struct placement *placement =
			&placements[symbol.section < count && symbol.section < SHN_LORESERVE ?
					    symbol.section :
					    count];

		if (placement->is_percpu)
			place_percpu(map, module, placement);
		symbol.value += placement->address;
		if (placement->known)
			table.symbols.at[kept++] = symbol;
	}
	table.symbols.count = kept;
	kmapx_linker_table_sort(&table);
	kmapx_linker_apply(map, module, &table, 0);
	free(table.symbols.at);
	free(placements);
	return err == -ENODATA ? 0 : err;
}

int kmapx_refine_from_modules(struct kmapx_map *map, struct kmapx_error *error)
{
	struct kmapx_ko_finder finder;
	struct kmapx_elf_file file;
	int err = kmapx_map_settle(map, error);

	kmapx_ko_finder_init(&finder, map);
	for (size_t i = 0; !err && i < map->modules.count; i++) {
		char *path = kmapx_ko_open(&finder, map->modules.at[i], &file);

		if (!path)
			continue;
		err = kmapx_map_add_input(map, file.fd) ?
			      kmapx_fail_memory(error) :
			      apply_file(map, map->modules.at[i], file.elf, error);
		kmapx_elf_file_close(&file);
		free(path);
	}
	kmapx_ko_finder_deinit(&finder);
	return err;
}
