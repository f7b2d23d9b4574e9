// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finding owners and their parts, and telling one load of a module from another. */
#include <limits.h>
#include <search.h>

#include "model/snapshot.h"

int kmapx_owner_compare(const void *left, const void *right)
{
	const struct kmapx_owner *a = left, *b = right;

	return a->type != b->type ? KMAPX_COMPARE(a->type, b->type) : strcmp(a->name, b->name);
}

struct kmapx_owner *kmapx_owner_find(const struct kmapx_snapshot *snap, enum kmapx_owner_type type,
				     const char *name)
{
	const struct kmapx_owner key = { .name = name, .type = type };
	void *found = tfind(&key, &snap->owner_tree, kmapx_owner_compare);

	return found ? *(struct kmapx_owner **)found : NULL;
}

struct kmapx_owner *kmapx_module_find(const struct kmapx_snapshot *snap, const char *name)
{
	struct kmapx_owner *module = kmapx_owner_find(snap, KMAPX_OWNER_MODULE, name);
	char plain[NAME_MAX + 1];

	if (!module && snprintf(plain, sizeof(plain), "%s", name) < (int)sizeof(plain)) {
		for (char *dash = plain; (dash = strchr(dash, '-'));)
			*dash = '_';
		module = kmapx_owner_find(snap, KMAPX_OWNER_MODULE, plain);
	}
	return module && !module->is_built_in ? module : NULL;
}

const struct kmapx_region *kmapx_owner_region(const struct kmapx_owner *owner,
					      enum kmapx_region_kind kind)
{
	const struct kmapx_region *region;

	kmapx_owner_for_each_region(region, owner)
		if (region->kind == kind && region->size)
			return region;
	return NULL;
}

const struct kmapx_section *kmapx_owner_section(const struct kmapx_owner *owner, const char *name)
{
	const struct kmapx_section *section;

	kmapx_owner_for_each_section(section, owner)
		if (strcmp(section->name, name) == 0)
			return section;
	return NULL;
}

/* A file that was saved with release 0.1.0 gives no instance, which counts as one of its own. */
bool kmapx_load_ids_restarted(const struct kmapx_snapshot *snap,
			      const struct kmapx_snapshot *earlier)
{
	return snap->caps.has_load_ids && earlier->caps.has_load_ids &&
	       snap->kernel.instance != earlier->kernel.instance;
}

/* As far as both can tell: without the module there are no load_ids. */
const struct kmapx_owner *kmapx_same_load(const struct kmapx_snapshot *snap,
					  const struct kmapx_owner *module)
{
	const struct kmapx_owner *now = kmapx_module_find(snap, module->name);

	/* From kallsyms alone, a module has neither a size nor a base. */
	if (!now || !now->listed ||
	    (now->base != module->base && (now->has_base || now->has_core_size) &&
	     (module->has_base || module->has_core_size)))
		return NULL;
	if (now->has_load_id && module->has_load_id && now->load_id != module->load_id)
		return NULL;
	return kmapx_build_ids_differ(&now->build_id, &module->build_id) ? NULL : now;
}
