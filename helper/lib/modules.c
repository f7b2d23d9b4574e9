// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding and choosing a map's modules. */
#include <limits.h>

#include "map.h"

const struct kmapx_section *kmapx_map_section(const struct kmapx_map *map,
					      const struct kmapx_owner *owner, const char *name)
{
	const struct kmapx_section *section;

	kmapx_array_for_each(section, &map->sections)
		if (section->owner == owner && strcmp(section->name, name) == 0)
			return section;
	return NULL;
}

struct kmapx_owner *kmapx_map_module(const struct kmapx_map *map, const char *name)
{
	struct kmapx_owner *module = kmapx_map_find_owner(map, KMAPX_OWNER_MODULE, name);
	char plain[NAME_MAX + 1];

	if (!module && snprintf(plain, sizeof(plain), "%s", name) < (int)sizeof(plain)) {
		for (char *dash = plain; (dash = strchr(dash, '-'));)
			*dash = '_';
		module = kmapx_map_find_owner(map, KMAPX_OWNER_MODULE, plain);
	}
	return module && !module->is_built_in ? module : NULL;
}

/* A System.map has no word on modules, which is not to say that there were none. */
bool kmapx_map_lists_modules(const struct kmapx_map *map)
{
	return map->modules.count || map->live ||
	       (!map->kernel.bounds_only && (map->tables & KMAPX_TABLE_BIT(KMAPX_MODULES)));
}

/* A module that gives no instance is an older release, and so another load than one that does. */
bool kmapx_map_ids_restarted(const struct kmapx_map *map, const struct kmapx_map *earlier)
{
	return !map->kernel.bounds_only && !earlier->kernel.bounds_only &&
	       map->kernel.instance != earlier->kernel.instance;
}

/* As far as both maps can tell: without the module there are no load_ids. */
bool kmapx_map_has_load(const struct kmapx_map *map, const struct kmapx_owner *module)
{
	const struct kmapx_owner *now = kmapx_map_module(map, module->name);

	/* From kallsyms alone, a module has neither a size nor a base. */
	if (!now || !now->listed ||
	    (now->base != module->base && (now->has_base || now->has_core_size) &&
	     (module->has_base || module->has_core_size)))
		return false;
	if (now->has_load_id && module->has_load_id && now->load_id != module->load_id)
		return false;
	return !now->build_id.size || !module->build_id.size ||
	       kmapx_build_id_equal(&now->build_id, &module->build_id);
}

#define KEEP_IF(array, condition)                                   \
	do {                                                        \
		size_t kept = 0;                                    \
                                                                    \
		for (size_t i = 0; i < (array).count; i++)          \
			if (condition)                              \
				(array).at[kept++] = (array).at[i]; \
		(array).count = kept;                               \
	} while (0)

void kmapx_map_keep(struct kmapx_map *map, const bool *keep)
{
	KEEP_IF(map->modules, keep[map->modules.at[i]->index]);
	KEEP_IF(map->regions, keep[map->regions.at[i].owner->index]);
	KEEP_IF(map->sections, keep[map->sections.at[i].owner->index]);
	KEEP_IF(map->symbols, keep[map->symbols.at[i].owner]);
}
