// SPDX-License-Identifier: LGPL-2.1-or-later
/* Looks a module's .ko up with libkmod, and takes it only if its build-id is right. */
#include <ftw.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "sizes/ko_finder.h"
#include "util/dlopen.h"

char *kmapx_ko_open_at(const char *path, const struct kmapx_owner *module,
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

/* nftw() passes its callback no context. */
static _Thread_local struct {
	const struct kmapx_owner *module;
	struct kmapx_elf_file *file;
	char *found;
} search;

static int try_file(const char *path, const struct stat *status, int type, struct FTW *place)
{
	const char *rest = kmapx_skip_module_name(path + place->base, search.module->name);

	if (type == FTW_F && rest && kmapx_starts_with(rest, ".ko"))
		search.found = kmapx_ko_open_at(path, search.module, search.file);
	return search.found != NULL;
}

char *kmapx_ko_open_below(const char *folder, const struct kmapx_owner *module,
			  struct kmapx_elf_file *file)
{
	char start[PATH_MAX];

	/* The folder itself may be a link, which the dot makes nftw() follow. */
	if (snprintf(start, sizeof(start), "%s/.", folder) >= (int)sizeof(start))
		return NULL;
	search.module = module;
	search.file = file;
	search.found = NULL;
	nftw(start, try_file, 16, FTW_PHYS);
	search.file = NULL;
	/* The path goes into records, without that dot. */
	if (search.found) {
		char *dot = search.found + strlen(start) - 1;

		memmove(dot, dot + 2, strlen(dot + 2) + 1);
	}
	return search.found;
}

#ifdef KMAPX_LACKS_LIBKMOD
void kmapx_ko_finder_init(struct kmapx_ko_finder *finder, const struct kmapx_snapshot *draft)
{
	*finder = (struct kmapx_ko_finder){ .root = draft->root };
}

void kmapx_ko_finder_deinit(struct kmapx_ko_finder *finder)
{
}

static char *open_indexed(struct kmod_ctx *kmod, const struct kmapx_owner *module,
			  struct kmapx_elf_file *file)
{
	return NULL;
}
#else
static struct kmod_ctx *open_index(const char *root, const char *release)
{
	static const char *const no_config[] = { NULL };
	char folder[PATH_MAX], *whole;
	struct kmapx_error ignored;
	struct kmod_ctx *kmod;

	snprintf(folder, sizeof(folder), "%s/lib/modules/%s/modules.dep.bin", root, release);
	if (access(folder, F_OK) || kmapx_dlopen(KMAPX_LIBKMOD, &ignored))
		return NULL;
	snprintf(folder, sizeof(folder), "%s/lib/modules/%s", root, release);
	whole = *root ? realpath(folder, NULL) : strdup(folder);
	kmod = whole ? kmod_new(whole, no_config) : NULL;
	if (kmod)
		kmod_set_log_priority(kmod, 0);
	free(whole);
	return kmod;
}

static char *open_indexed(struct kmod_ctx *kmod, const struct kmapx_owner *module,
			  struct kmapx_elf_file *file)
{
	struct kmod_module *entry;
	char *path;

	if (!kmod || kmod_module_new_from_name(kmod, module->name, &entry) < 0)
		return NULL;
	path = kmapx_ko_open_at(kmod_module_get_path(entry), module, file);
	kmod_module_unref(entry);
	return path;
}

/* For a saved file it finds nothing, so that the output is the same on any machine. */
void kmapx_ko_finder_init(struct kmapx_ko_finder *finder, const struct kmapx_snapshot *draft)
{
	const char *release = draft->kernel.release;

	*finder = (struct kmapx_ko_finder){ .root = draft->root };
	if (!release || strchr(release, '/'))
		return;
	if (draft->root)
		finder->kmod[0] = open_index(draft->root, release);
	if (draft->root || draft->live)
		finder->kmod[1] = open_index("", release);
}

void kmapx_ko_finder_deinit(struct kmapx_ko_finder *finder)
{
	kmod_unref(finder->kmod[0]);
	kmod_unref(finder->kmod[1]);
}
#endif

/*
 * Opens @file and returns its path, to free(). Returns NULL if there is no
 * file with the module's build-id: it may have been replaced since the load.
 */
char *kmapx_ko_open(const struct kmapx_ko_finder *finder, const struct kmapx_owner *module,
		    struct kmapx_elf_file *file)
{
	char *path = NULL, folder[PATH_MAX];

	if (!module->build_id.size)
		return NULL;
	for (size_t i = 0; !path && i < ARRAY_SIZE(finder->kmod); i++)
		path = open_indexed(finder->kmod[i], module, file);
	if (path || !finder->root)
		return path;
	/* Files that were copied into a saved folder seldom come with depmod's index. */
	snprintf(folder, sizeof(folder), "%s/lib/modules", finder->root);
	return kmapx_ko_open_below(folder, module, file);
}

int kmapx_ko_locate_all(struct kmapx_snapshot *draft)
{
	struct kmapx_ko_finder finder;
	int err = 0;

	kmapx_ko_finder_init(&finder, draft);
	for (size_t i = 0; !err && i < draft->modules.count; i++) {
		struct kmapx_owner *module = draft->modules.at[i];
		struct kmapx_elf_file file;
		char *path = kmapx_ko_open(&finder, module, &file);
		const char *own;

		if (!path)
			continue;
		/* The path on the machine that a folder was saved from. */
		own = draft->root ? strstr(path, "/lib/modules/") : NULL;
		module->path = kmapx_draft_string(draft, own ? own : path);
		err = module->path ? kmapx_draft_add_input(draft, file.fd) : -ENOMEM;
		kmapx_elf_file_close(&file);
		free(path);
	}
	kmapx_ko_finder_deinit(&finder);
	return err;
}
