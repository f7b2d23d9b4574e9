// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "perf/format.h"
#include "perf/mappings.h"

/* perf finds the KASLR slide by comparing one symbol's address with the file's. */
int kmapx_mapping_of_core(const struct kmapx_map *map, struct kmapx_mapping *mapping,
			  struct kmapx_error *error)
{
	const struct kmapx_region *text = kmapx_map_owner_region(map, map->owners.at[0],
								 KMAPX_TEXT);
	const struct kmapx_symbol *reference = kmapx_map_reference(map);
	const struct kmapx_region *last = text;

	if (!text)
		return kmapx_fail(error, ENODATA, "%s: vmlinux has no text", map->origin);
	for (const struct kmapx_region *next = text; next < map->regions.at + map->regions.count;
	     next++) {
		if (next->kind == KMAPX_PERCPU)
			continue;
		if (next->owner != text->owner)
			break;
		if (next->kind == KMAPX_TEXT)
			last = next;
	}
	*mapping = (struct kmapx_mapping){
		.start = text->start,
		.size = last->start - text->start + last->size,
		.pgoff = reference ? reference->address : 0,
		.build_id = map->kernel.build_id,
		.is_core = true,
	};
	if (asprintf(&mapping->path, PERF_KERNEL_NAME "%s", reference ? reference->name : "") < 0) {
		mapping->path = NULL;
		return kmapx_fail_memory(error);
	}
	return 0;
}

/* "FOLDER/NAME.SUFFIX", to free(), in which the name stays one component. */
char *kmapx_mapping_path(const char *folder, const char *name, const char *suffix)
{
	char *safe = kmapx_name_escape(name, KMAPX_ESCAPE_TERMINAL | KMAPX_ESCAPE_SLASH),
	     *path = NULL;

	if (safe && asprintf(&path, "%s/%s%s", folder, safe, suffix) < 0)
		path = NULL;
	free(safe);
	return path;
}

/* Where no file is found, perf still needs a path that ends in .ko. */
static char *module_path(const struct kmapx_map *map, const struct kmapx_owner *module)
{
	char *path = NULL, *folder;

	if (module->path)
		return strdup(module->path);
	folder = kmapx_mapping_path("/lib/modules",
				    map->kernel.release ? map->kernel.release : "unknown", "");
	if (folder)
		path = kmapx_mapping_path(folder, module->name, ".ko");
	free(folder);
	return path;
}

/* perf takes a .ko's mapping to start at .text, whatever its pgoff says. */
static bool module_range(const struct kmapx_owner *module, const struct kmapx_region *first_text,
			 struct kmapx_mapping *mapping)
{
	const struct kmapx_region *text = module->has_text ? NULL : first_text;

	*mapping = (struct kmapx_mapping){
		.start = text ? text->start : module->text_start,
		.size = text ? text->size : module->text_size,
		.build_id = module->build_id,
	};
	return mapping->size > 0;
}

static int add_mapping(struct kmapx_mappings *mappings, struct kmapx_mapping mapping,
		       struct kmapx_error *error)
{
	int err = 0;

	if (mapping.path && strlen(mapping.path) >= PATH_MAX)
		err = kmapx_fail(error, ENAMETOOLONG,
				 "a module's name is too long for perf: %.80s...", mapping.path);
	else if (!mapping.path || kmapx_array_push(&mappings->list, mapping))
		err = kmapx_fail_memory(error);
	if (err)
		free(mapping.path);
	return err;
}

static int compare_mappings(const void *left, const void *right)
{
	const struct kmapx_mapping *a = left, *b = right;

	return KMAPX_COMPARE(a->start, b->start);
}

/* Leaves the core first, as perf writes it, and the modules by address. */
static int sort_and_check(struct kmapx_mappings *mappings, const struct kmapx_map *map,
			  struct kmapx_error *error)
{
	struct kmapx_mapping *at = mappings->list.at, core;
	size_t core_index = 0;

	kmapx_array_sort(&mappings->list, compare_mappings);
	for (size_t i = 1; i < mappings->list.count; i++) {
		if (at[i].start - at[i - 1].start < at[i - 1].size)
			return kmapx_fail(error, EINVAL,
					  "%s: the text of %s and %s overlaps at 0x%" PRIx64,
					  map->origin, at[i - 1].path, at[i].path, at[i].start);
		if (at[i].is_core)
			core_index = i;
	}
	if (!core_index)
		return 0;
	core = at[core_index];
	memmove(at + 1, at, core_index * sizeof(*at));
	at[0] = core;
	return 0;
}

/* Needs kmapx_mappings_deinit() even after a failure. */
int kmapx_mappings_init(struct kmapx_mappings *mappings, const struct kmapx_map *map,
			struct kmapx_error *error)
{
	/* Each owner's first text region. */
	const struct kmapx_region **texts = (const struct kmapx_region **)calloc(map->owners.count,
										 sizeof(*texts));
	struct kmapx_mapping mapping;
	int err;

	*mappings = (struct kmapx_mappings){ 0 };
	if (!texts)
		return kmapx_fail_memory(error);
	for (size_t i = map->regions.count; i-- > 0;)
		if (map->regions.at[i].kind == KMAPX_TEXT && map->regions.at[i].size)
			texts[map->regions.at[i].owner->index] = &map->regions.at[i];
	err = kmapx_mapping_of_core(map, &mapping, error);
	if (!err)
		err = add_mapping(mappings, mapping, error);
	/* A folder may have been saved without kallsyms. */
	if (err == -ENODATA && map->kernel.bounds_only && map->modules.count)
		err = 0;
	for (size_t i = 0; !err && i < map->modules.count; i++) {
		if (!module_range(map->modules.at[i], texts[map->modules.at[i]->index], &mapping))
			continue;
		if (map->kernel.bounds_only && !map->modules.at[i]->has_text) {
			mappings->nr_unsure++;
			if (!map->modules.at[i]->has_base)
				continue;
		}
		mapping.path = module_path(map, map->modules.at[i]);
		err = add_mapping(mappings, mapping, error);
	}
	free((void *)texts);
	return err ? err : sort_and_check(mappings, map, error);
}

void kmapx_mappings_deinit(struct kmapx_mappings *mappings)
{
	struct kmapx_mapping *mapping;

	kmapx_array_for_each(mapping, &mappings->list)
		free(mapping->path);
	free(mappings->list.at);
}
