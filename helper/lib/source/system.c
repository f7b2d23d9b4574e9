// SPDX-License-Identifier: GPL-2.0-or-later
#include <limits.h>
#include <unistd.h>

#include "guess/guess.h"
#include "source/generated.h"
#include "source/system.h"

static int finish(struct kmapx_map *map, struct kmapx_generated *generated, bool with_bpf,
		  struct kmapx_error *error)
{
	int err = kmapx_map_sort_symbols(map) || kmapx_guess_core(map) || kmapx_guess_modules(map) ?
			  kmapx_fail_memory(error) :
			  0;
	bool ignored;

	map->kernel.bounds_only = true;
	map->tables = KMAPX_ALL_TABLES;
	if (!err && with_bpf && map->symbols.count && kmapx_generated_add_bpf(generated, &ignored))
		err = kmapx_fail_memory(error);
	if (!err)
		err = kmapx_map_settle(map, error);
	for (size_t i = 0; !err && i < map->owners.count; i++)
		kmapx_guess_gaps(map, map->owners.at[i]);
	return err;
}

/* With a NULL @root there is only @lines; with NULL @lines, there are no symbols. */
static int read_all(struct kmapx_map *map, const char *root, struct kmapx_lines *lines,
		    const struct kmapx_source *source, struct kmapx_error *error)
{
	struct kmapx_generated generated = { .map = map };
	int err = kmapx_system_read_identity(map, root, map->live ? NULL : source->arch, error);

	if (!err && root)
		err = kmapx_system_read_modules(map, root, error);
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

int kmapx_system_read(struct kmapx_map *map, const struct kmapx_source *source,
		      struct kmapx_error *error)
{
	const char *root = source->from ? source->from : "";
	struct kmapx_lines lines;
	char path[PATH_MAX];
	int err;

	map->origin = kmapx_map_string(map, *root ? root : "/proc");
	if (!map->origin)
		return kmapx_fail_memory(error);
	map->root = *root ? map->origin : NULL;
	snprintf(path, sizeof(path), "%s/proc/kallsyms", root);
	if ((!*root && source->needs == KMAPX_TABLE_BIT(KMAPX_MODULES)) ||
	    (*root && access(path, F_OK))) {
		err = read_all(map, root, NULL, source, error);
		if (!err && *root && !map->modules.count)
			return kmapx_fail(error, ENODATA,
					  "%s has neither proc/kallsyms nor proc/modules", root);
		return err;
	}
	err = kmapx_lines_open(&lines, path, error);
	if (err)
		return err;
	err = read_all(map, root, &lines, source, error);
	kmapx_lines_close(&lines);
	return err;
}
