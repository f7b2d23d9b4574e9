// SPDX-License-Identifier: GPL-2.0-or-later
#include <libkmod.h>
#include <string.h>

#include "source/kofinder.h"

/* For a saved map it finds nothing, so that the output is the same on any machine. */
void kmapx_ko_finder_init(struct kmapx_ko_finder *finder, const struct kmapx_map *map)
{
	static const char *const no_config[] = { NULL };

	finder->kmod = map->live ? kmod_new(NULL, no_config) : NULL;
	if (finder->kmod)
		kmod_set_log_priority(finder->kmod, 0);
}

void kmapx_ko_finder_deinit(struct kmapx_ko_finder *finder)
{
	kmod_unref(finder->kmod);
}

/*
 * Opens @file and returns its path, to free(). Returns NULL if there is no
 * file with the module's build-id: it may have been replaced since the load.
 */
char *kmapx_ko_open(const struct kmapx_ko_finder *finder, const struct kmapx_owner *module,
		    struct kmapx_elf_file *file)
{
	struct kmod_module *entry;
	struct kmapx_error ignored;
	const char *path;
	char *copy = NULL;

	if (!finder->kmod || !module->build_id.size ||
	    kmod_module_new_from_name(finder->kmod, module->name, &entry) < 0)
		return NULL;
	path = kmod_module_get_path(entry);
	if (path && kmapx_elf_file_open(file, path, &ignored) == 0) {
		if (kmapx_build_id_equal(&file->build_id, &module->build_id))
			copy = strdup(path);
		if (!copy)
			kmapx_elf_file_close(file);
	}
	kmod_module_unref(entry);
	return copy;
}
