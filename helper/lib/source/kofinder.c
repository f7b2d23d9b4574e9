// SPDX-License-Identifier: GPL-2.0-or-later
#include <fts.h>
#include <libkmod.h>
#include <limits.h>
#include <string.h>

#include "source/kofinder.h"

static struct kmod_ctx *open_index(const char *root, const char *release)
{
	static const char *const no_config[] = { NULL };
	char folder[PATH_MAX], *whole;
	struct kmod_ctx *kmod;

	snprintf(folder, sizeof(folder), "%s/lib/modules/%s", root, release);
	whole = *root ? realpath(folder, NULL) : strdup(folder);
	kmod = whole ? kmod_new(whole, no_config) : NULL;
	if (kmod)
		kmod_set_log_priority(kmod, 0);
	free(whole);
	return kmod;
}

/* For a saved file it finds nothing, so that the output is the same on any machine. */
void kmapx_ko_finder_init(struct kmapx_ko_finder *finder, const struct kmapx_map *map)
{
	const char *release = map->kernel.release;

	*finder = (struct kmapx_ko_finder){ .root = map->root };
	if (!release || strchr(release, '/'))
		return;
	if (map->root)
		finder->kmod[0] = open_index(map->root, release);
	if (map->root || map->live)
		finder->kmod[1] = open_index("", release);
}

void kmapx_ko_finder_deinit(struct kmapx_ko_finder *finder)
{
	kmod_unref(finder->kmod[0]);
	kmod_unref(finder->kmod[1]);
}

static char *open_if_right(const char *path, const struct kmapx_owner *module,
			   struct kmapx_elf_file *file)
{
	struct kmapx_error ignored;
	char *copy = NULL;

	if (!path || kmapx_elf_file_open(file, path, &ignored))
		return NULL;
	if (kmapx_build_id_equal(&file->build_id, &module->build_id))
		copy = strdup(path);
	if (!copy)
		kmapx_elf_file_close(file);
	return copy;
}

static char *open_indexed(struct kmod_ctx *kmod, const struct kmapx_owner *module,
			  struct kmapx_elf_file *file)
{
	struct kmod_module *entry;
	char *path;

	if (!kmod || kmod_module_new_from_name(kmod, module->name, &entry) < 0)
		return NULL;
	path = open_if_right(kmod_module_get_path(entry), module, file);
	kmod_module_unref(entry);
	return path;
}

/* Files that were copied into a saved folder seldom come with depmod's index. */
static char *open_unindexed(const char *root, const struct kmapx_owner *module,
			    struct kmapx_elf_file *file)
{
	char folder[PATH_MAX], *folders[] = { folder, NULL }, *path = NULL;
	const FTSENT *entry;
	FTS *walk;

	snprintf(folder, sizeof(folder), "%s/lib/modules", root);
	walk = fts_open(folders, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	if (!walk)
		return NULL;
	while (!path && (entry = fts_read(walk))) {
		const char *rest = kmapx_skip_module_name(entry->fts_name, module->name);

		if (entry->fts_info == FTS_F && rest && kmapx_starts_with(rest, ".ko"))
			path = open_if_right(entry->fts_path, module, file);
	}
	fts_close(walk);
	return path;
}

/*
 * Opens @file and returns its path, to free(). Returns NULL if there is no
 * file with the module's build-id: it may have been replaced since the load.
 */
char *kmapx_ko_open(const struct kmapx_ko_finder *finder, const struct kmapx_owner *module,
		    struct kmapx_elf_file *file)
{
	char *path = NULL;

	if (!module->build_id.size)
		return NULL;
	for (size_t i = 0; !path && i < ARRAY_SIZE(finder->kmod); i++)
		path = open_indexed(finder->kmod[i], module, file);
	return path || !finder->root ? path : open_unindexed(finder->root, module, file);
}

int kmapx_ko_locate_all(struct kmapx_map *map)
{
	struct kmapx_ko_finder finder;
	int err = 0;

	kmapx_ko_finder_init(&finder, map);
	for (size_t i = 0; !err && i < map->modules.count; i++) {
		struct kmapx_owner *module = map->modules.at[i];
		struct kmapx_elf_file file;
		char *path = kmapx_ko_open(&finder, module, &file);
		const char *own;

		if (!path)
			continue;
		/* The path on the machine that a folder was saved from. */
		own = map->root ? strstr(path, "/lib/modules/") : NULL;
		module->path = kmapx_map_string(map, own ? own : path);
		err = module->path ? 0 : -ENOMEM;
		kmapx_elf_file_close(&file);
		free(path);
	}
	kmapx_ko_finder_deinit(&finder);
	return err;
}
