// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/source.h"
#include "refine/refine.h"
#include "source/live.h"
#include "table/schema.h"
#include "table/table.h"

static int load_file(struct kmapx_map *map, const char *path, struct kmapx_error *error)
{
	struct kmapx_lines lines;
	int err = kmapx_lines_open(&lines, path, error);

	if (err)
		return err;
	map->origin = kmapx_map_string(map, lines.path);
	err = map->origin ? kmapx_tables_read(map, &lines, error) : kmapx_fail_memory(error);
	kmapx_lines_close(&lines);
	return err;
}

static int load_live(struct kmapx_map *map, unsigned int needs, struct kmapx_error *error)
{
	/* "modules" alone costs the kernel no work on symbols. */
	const char *name = needs == KMAPX_TABLE_BIT(KMAPX_MODULES) ? "modules" : "snapshot";
	struct kmapx_live_file file;
	int err = kmapx_live_find(name, &file, error);

	if (err)
		return err;
	map->live = true;
	err = load_file(map, file.path, error);
	kmapx_live_explain(err, &file, error);
	return err;
}

static int check_tables(const struct kmapx_map *map, unsigned int needs, struct kmapx_error *error)
{
	for (int table = 0; table < KMAPX_NR_TABLES; table++) {
		if (needs & ~map->tables & KMAPX_TABLE_BIT(table)) {
			kmapx_error_set(error, "%s has no %s table", map->origin,
					kmapx_schemas[table].name);
			error->hint =
				"The file may be cut short. A copy of 'snapshot' has every table.";
			return -ENODATA;
		}
	}
	return 0;
}

static int refine_core(struct kmapx_map *map, const struct kmapx_source *source,
		       struct kmapx_error *error)
{
	int err;

	if (source->vmlinux)
		return kmapx_refine_from_vmlinux(map, source->vmlinux, error);
	if (!(source->needs & KMAPX_TABLE_BIT(KMAPX_SYMBOLS)))
		return 0;
	err = source->no_refine ? -ENOENT : kmapx_refine_from_found_vmlinux(map, error);
	if (err != -ENOENT)
		return err;
	if (source->debuginfod)
		return kmapx_refine_from_debuginfod(map, error);
	return map->live && !source->no_refine ? kmapx_refine_from_btf(map, error) : 0;
}

static int refine(struct kmapx_map *map, const struct kmapx_source *source,
		  struct kmapx_error *error)
{
	int err = refine_core(map, source, error);

	if (!err && map->live && !source->no_refine &&
	    (map->tables & KMAPX_TABLE_BIT(KMAPX_SYMBOLS)))
		err = kmapx_refine_add_generated_code(map, error);
	return err ? err : kmapx_map_settle(map, error);
}

int kmapx_source_load(const struct kmapx_source *source, struct kmapx_map **result,
		      struct kmapx_error *error)
{
	struct kmapx_map *map = kmapx_map_create();
	int err;

	if (!map)
		return kmapx_fail_memory(error);
	err = source->from ? load_file(map, source->from, error) :
			     load_live(map, source->needs, error);
	if (!err)
		err = check_tables(map, source->needs, error);
	if (!err)
		err = kmapx_map_settle(map, error);
	if (!err)
		err = refine(map, source, error);
	if (err)
		kmapx_map_destroy(map);
	else
		*result = map;
	return err;
}
