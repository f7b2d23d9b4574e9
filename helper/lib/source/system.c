// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/system.h"
#include "guess/guess.h"
#include "refine/linker.h"
#include "source/generated.h"

static int finish(struct kmapx_map *map, struct kmapx_generated *generated, bool with_bpf,
		  struct kmapx_error *error)
{
	int err = kmapx_map_sort_symbols(map) || kmapx_guess_built_in(map) ||
				  kmapx_guess_core(map) || kmapx_guess_modules(map) ?
			  kmapx_fail_memory(error) :
			  0;
	bool ignored;

	map->kernel.bounds_only = true;
	map->tables = KMAPX_ALL_TABLES;
	if (!err && with_bpf && map->symbols.count && kmapx_generated_add_bpf(generated, &ignored))
		err = kmapx_fail_memory(error);
	if (!err)
		err = kmapx_map_settle(map, error);
	for (size_t i = 0; !err && i < map->owners.count; i++) {
		kmapx_guess_gaps(map, map->owners.at[i]);
		kmapx_linker_demote_labels(
			kmapx_map_symbols_in(map, map->owners.at[i], 0, UINT64_MAX));
	}
	return err;
}

static bool fits_32_bits(uint64_t start, uint64_t size)
{
	return start <= UINT32_MAX && size <= UINT32_MAX &&
	       start + size <= (uint64_t)UINT32_MAX + 1;
}

/* A folder's files may be of different machines, and such a map could not be read back. */
static int check_word_size(const struct kmapx_map *map, struct kmapx_error *error)
{
	const struct kmapx_owner *misfit = NULL;
	const struct kmapx_section *section;
	const struct kmapx_region *region;

	if (map->kernel.bits != 32)
		return 0;
	for (size_t i = 0; i < map->modules.count; i++)
		if (!fits_32_bits(map->modules.at[i]->base, map->modules.at[i]->core_size))
			misfit = map->modules.at[i];
	kmapx_array_for_each(section, &map->sections)
		if (!fits_32_bits(section->start, section->size))
			misfit = section->owner;
	kmapx_array_for_each(region, &map->regions)
		if (!fits_32_bits(region->start, region->size))
			misfit = region->owner;
	return misfit ? kmapx_fail(error, EINVAL,
				   "%s: the kernel has 32 bits, but %s lies past 4 GiB",
				   map->origin, misfit->name) :
			0;
}

/* With a NULL @folder there is only @lines; with NULL @lines, there are no symbols. */
static int read_all(struct kmapx_map *map, const struct kmapx_folder *folder,
		    struct kmapx_lines *lines, const struct kmapx_source *source,
		    struct kmapx_error *error)
{
	struct kmapx_generated generated = { .map = map };
	int err = kmapx_system_read_identity(map, folder, map->live ? NULL : source->arch, error);

	if (!err && folder)
		err = kmapx_system_read_modules(folder, error);
	if (!err && lines)
		err = kmapx_kallsyms_read(map, lines, &generated, error);
	if (!err)
		err = finish(map, &generated, map->live && !source->no_refine, error);
	if ((kmapx_generated_finish(&generated) || kmapx_map_sort_symbols(map)) && !err)
		err = kmapx_fail_memory(error);
	return err ? err : check_word_size(map, error);
}

int kmapx_system_read_kallsyms(struct kmapx_map *map, const struct kmapx_source *source,
			       struct kmapx_lines *lines, struct kmapx_error *error)
{
	return read_all(map, NULL, lines, source, error);
}

int kmapx_system_read_folder(const struct kmapx_folder *folder, const struct kmapx_source *source,
			     struct kmapx_error *error)
{
	struct kmapx_map *map = folder->map;
	bool is_saved = *folder->root;
	struct kmapx_lines lines;
	int err;

	map->origin = kmapx_map_string(map, is_saved ? folder->root : "/proc");
	if (!map->origin)
		return kmapx_fail_memory(error);
	map->root = is_saved ? map->origin : NULL;
	if (!is_saved && source->needs == KMAPX_TABLE_BIT(KMAPX_MODULES))
		return read_all(map, folder, NULL, source, error);
	err = kmapx_folder_open_lines(folder, "proc/kallsyms", &lines, error);
	if (err == -ENOENT && is_saved) {
		err = read_all(map, folder, NULL, source, error);
		if (!err && !map->modules.count)
			return kmapx_fail(error, ENODATA,
					  "%s has neither proc/kallsyms nor proc/modules",
					  map->origin);
	} else if (!err) {
		err = read_all(map, folder, &lines, source, error);
		kmapx_lines_close(&lines);
	}
	return err;
}

int kmapx_system_read(struct kmapx_map *map, const struct kmapx_source *source,
		      struct kmapx_error *error)
{
	const struct kmapx_folder folder = { .map = map, .root = source->from ? source->from : "" };

	return kmapx_system_read_folder(&folder, source, error);
}
