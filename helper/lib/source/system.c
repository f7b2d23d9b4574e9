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
	return err;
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
