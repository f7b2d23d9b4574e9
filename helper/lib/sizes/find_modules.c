// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds a module's .ko or debug file, in depmod's index through libkmod or below a folder. A file
 * counts only if it has the module's build-id.
 */
#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sizes/debug_files.h"
#include "util/dlopen.h"
#include "util/text.h"

/* What follows a module's name in its file's name. ".xz" or ".debug" may follow that. */
#define KO_SUFFIX ".ko"

/* depmod's index of the modules of one release. */
struct depmod_index {
	bool has_been_opened;
	/* NULL if there is no index, or no libkmod. */
	struct kmod_ctx *kmod;
};

struct ko_file {
	char *path;
	/* The last component of ->path. */
	const char *name;
	/* Files of one module are tried in the order in which they were found. */
	size_t order;
};

/* All modules' files below a folder, sorted by module. */
struct listing {
	char *folder;
	KMAPX_ARRAY(struct ko_file) files;
};

struct kmapx_ko_finder {
	/* The saved folder that the snapshot came from, or NULL. */
	const char *root;
	/* The path of the snapshot's source. */
	const char *origin;
	/* NULL if it can't go into a path. */
	const char *release;
	/* False for a saved file, so that its output is the same on any machine. */
	bool uses_installed;
	/* The saved folder's own modules, and this machine's of the same release. */
	struct depmod_index saved_index, installed_index;
	KMAPX_ARRAY(struct listing) listings;
};

/* The search for one module's file. Each try_*() returns true once ->file is open. */
struct module_search {
	struct kmapx_ko_finder *finder;
	const struct kmapx_owner *module;
	/* The module's build is not known, so its name has to do. */
	bool takes_any_build;
	/* NULL if any file of the module's build will do. */
	bool (*is_wanted)(const struct kmapx_elf_file *file);
	struct kmapx_elf_file *file;
	/* Where ->file was found. */
	struct kmapx_path path;
};

static bool try_file(struct module_search *search, const char *path)
{
	struct kmapx_elf_file *file = search->file;
	struct kmapx_error ignored;
	bool is_of_build;

	if (kmapx_elf_file_open(file, path, &ignored))
		return false;
	is_of_build = search->takes_any_build ||
		      kmapx_build_id_equal(&file->build_id, &search->module->build_id);
	if (!is_of_build || (search->is_wanted && !search->is_wanted(file))) {
		kmapx_elf_file_close(file);
		return false;
	}
	search->path = kmapx_path_of("%s", path);
	return true;
}

#ifdef KMAPX_LACKS_LIBKMOD
static bool try_index(struct module_search *search, struct depmod_index *index, const char *root)
{
	return false;
}

char *kmapx_ko_read_info(const char *name, const char *key)
{
	return NULL;
}
#else
/* @folder is NULL for the running kernel's modules. Returns NULL on any failure. */
static struct kmod_ctx *create_kmod(const char *folder)
{
	static const char *const no_config[] = { NULL };
	struct kmapx_error ignored;
	struct kmod_ctx *kmod;

	if (kmapx_dlopen(KMAPX_LIBKMOD, &ignored))
		return NULL;
	kmod = kmod_new(folder, no_config);
	if (kmod)
		kmod_set_log_priority(kmod, 0);
	return kmod;
}

/* @root is "" for this machine's modules. Returns NULL on any failure. */
static struct kmod_ctx *open_index(const char *root, const char *release)
{
	const struct kmapx_path folder = kmapx_path_of("%s/lib/modules/%s", root, release);
	struct kmapx_path resolved;

	/* Without this file libkmod could find nothing, so it isn't worth loading. */
	if (access(kmapx_path_of("%s/modules.dep.bin", folder.text).text, F_OK))
		return NULL;
	if (!*root)
		return create_kmod(folder.text);
	return realpath(folder.text, resolved.text) ? create_kmod(resolved.text) : NULL;
}

static bool try_index(struct module_search *search, struct depmod_index *index, const char *root)
{
	struct kmod_module *entry;
	const char *path;
	bool is_found;

	if (!index->has_been_opened && search->finder->release)
		index->kmod = open_index(root, search->finder->release);
	index->has_been_opened = true;
	if (!index->kmod ||
	    kmod_module_new_from_name(index->kmod, search->module->name, &entry) < 0)
		return false;
	path = kmod_module_get_path(entry);
	is_found = path && try_file(search, path);
	kmod_module_unref(entry);
	return is_found;
}

char *kmapx_ko_read_info(const char *name, const char *key)
{
	struct kmod_ctx *kmod = create_kmod(NULL);
	struct kmod_list *list = NULL;
	struct kmod_module *entry;
	char *value = NULL;

	if (!kmod)
		return NULL;
	if (kmod_module_new_from_name(kmod, name, &entry) < 0)
		goto put_kmod;
	/* On failure, the list stays empty. */
	kmod_module_get_info(entry, &list);
	for (struct kmod_list *info = list; info && !value; info = kmod_list_next(list, info)) {
		const char *text = kmod_module_info_get_value(info);

		if (text && strcmp(kmod_module_info_get_key(info), key) == 0)
			value = strdup(text);
	}
	kmod_module_info_free_list(list);
	kmod_module_unref(entry);
put_kmod:
	kmod_unref(kmod);
	return value;
}
#endif

/* A byte of the module's name that @text is within: '_' for '-', and NUL where the name ends. */
static char module_name_byte(const char *text)
{
	if (*text == '-')
		return '_';
	if (*text == KO_SUFFIX[0] && kmapx_starts_with(text, KO_SUFFIX))
		return '\0';
	return *text;
}

/* Compares the names of modules, or of their files, like strcmp(). */
static int compare_module_names(const char *a, const char *b)
{
	while (module_name_byte(a) && module_name_byte(a) == module_name_byte(b)) {
		a++;
		b++;
	}
	return KMAPX_COMPARE(module_name_byte(a), module_name_byte(b));
}

static int compare_files(const void *left, const void *right)
{
	const struct ko_file *a = left;
	const struct ko_file *b = right;
	int by_name = compare_module_names(a->name, b->name);

	return by_name ? by_name : KMAPX_COMPARE(a->order, b->order);
}

/*
 * @folder itself may be a link, but no link below it is followed. A file that there is no memory
 * for is left out, as is one that can't be read.
 */
static void list_folder(struct listing *listing, const char *folder)
{
	DIR *dir = opendir(folder);
	const struct dirent *entry;

	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		struct ko_file file = { .order = listing->files.count };
		unsigned char type = entry->d_type;
		struct stat status;
		bool is_ko;

		if (asprintf(&file.path, "%s/%s", folder, entry->d_name) < 0)
			continue;
		file.name = strrchr(file.path, '/') + 1;
		/* Some file systems don't give the type in the folder itself. */
		if (type == DT_UNKNOWN && lstat(file.path, &status) == 0)
			type = IFTODT(status.st_mode);
		if (type == DT_DIR && strcmp(file.name, ".") != 0 && strcmp(file.name, "..") != 0)
			list_folder(listing, file.path);
		is_ko = type == DT_REG && strstr(file.name, KO_SUFFIX);
		if (!is_ko || kmapx_array_push(&listing->files, file))
			free(file.path);
	}
	closedir(dir);
}

/* Lists @folder, unless that has been done. Returns NULL without memory. */
static const struct listing *get_listing(struct kmapx_ko_finder *finder, const char *folder)
{
	struct listing *listing;
	char *copy;

	kmapx_array_for_each(listing, &finder->listings)
		if (strcmp(listing->folder, folder) == 0)
			return listing;

	copy = strdup(folder);
	if (!copy || kmapx_array_push(&finder->listings, (struct listing){ .folder = copy })) {
		free(copy);
		return NULL;
	}
	listing = &finder->listings.at[finder->listings.count - 1];
	list_folder(listing, folder);
	kmapx_array_sort(&listing->files, compare_files);
	return listing;
}

/* Tries each file with the module's name, at any depth below @folder. */
static bool try_folder(struct module_search *search, struct kmapx_path folder)
{
	const struct listing *listing = get_listing(search->finder, folder.text);
	const char *name = search->module->name;
	const struct ko_file *files;
	size_t i;

	if (!listing)
		return false;
	files = listing->files.at;
	kmapx_array_bisect(i, &listing->files, compare_module_names(files[i].name, name) < 0);
	for (; i < listing->files.count && compare_module_names(files[i].name, name) == 0; i++)
		if (try_file(search, files[i].path))
			return true;
	return false;
}

struct kmapx_ko_finder *kmapx_ko_finder_create(const struct kmapx_snapshot *snap)
{
	struct kmapx_ko_finder *finder = calloc(1, sizeof(*finder));

	if (!finder)
		return NULL;
	finder->root = snap->root;
	finder->origin = snap->origin;
	finder->release = kmapx_release_for_paths(&snap->kernel);
	finder->uses_installed = snap->caps.may_use_host_files;
	return finder;
}

void kmapx_ko_finder_destroy(struct kmapx_ko_finder *finder)
{
	struct listing *listing;
	struct ko_file *file;

	if (!finder)
		return;
	kmapx_array_for_each(listing, &finder->listings) {
		kmapx_array_for_each(file, &listing->files)
			free(file->path);
		free(listing->files.at);
		free(listing->folder);
	}
	free(finder->listings.at);
#ifndef KMAPX_LACKS_LIBKMOD
	kmod_unref(finder->saved_index.kmod);
	kmod_unref(finder->installed_index.kmod);
#endif
	free(finder);
}

/* Tries the files that the module may have been loaded from. */
static bool try_installed(struct module_search *search)
{
	struct kmapx_ko_finder *finder = search->finder;

	if (!search->module->build_id.size)
		return false;
	if (finder->root && try_index(search, &finder->saved_index, finder->root))
		return true;
	if (finder->uses_installed && try_index(search, &finder->installed_index, ""))
		return true;
	/* Files that were copied into a saved folder seldom come with depmod's index. */
	return finder->root && try_folder(search, kmapx_path_of("%s/lib/modules", finder->root));
}

bool kmapx_ko_open(struct kmapx_ko_finder *finder, const struct kmapx_owner *module,
		   struct kmapx_elf_file *file)
{
	struct module_search search = { .finder = finder, .module = module, .file = file };

	return try_installed(&search);
}

int kmapx_ko_locate(struct kmapx_ko_finder *finder, const struct kmapx_owner *module,
		    struct kmapx_inputs *inputs, char **path)
{
	struct kmapx_elf_file file;
	struct module_search search = { .finder = finder, .module = module, .file = &file };
	const char *found = search.path.text;
	int err = -ENOMEM;

	*path = NULL;
	if (!try_installed(&search))
		return 0;
	/* Give the path on the machine that a folder was saved from. */
	if (finder->root && strstr(found, "/lib/modules/"))
		found = strstr(found, "/lib/modules/");
	*path = strdup(found);
	if (*path)
		err = kmapx_inputs_add(inputs, file.fd);
	kmapx_elf_file_close(&file);
	return err;
}

/* Tries the debug packages' folder of build-ids, and then perf's @cache unless that is NULL. */
static bool try_by_build_id(struct module_search *search, const char *cache)
{
	const struct kmapx_build_id *id = &search->module->build_id;

	if (try_file(search, kmapx_build_id_path(KMAPX_DEBUG_ROOT, id, ".debug").text))
		return true;
	if (!cache)
		return false;
	return try_file(search, kmapx_build_id_path(cache, id, "/debug").text) ||
	       try_file(search, kmapx_build_id_path(cache, id, "/elf").text);
}

/* Tries @root's folder for the modules of the kernel's release. */
static bool try_release_folder(struct module_search *search, const char *root)
{
	const char *release = search->finder->release;

	return release && try_folder(search, kmapx_path_of("%s/lib/modules/%s", root, release));
}

/* Returns the folder that @path is in, which ends in a dot. */
static struct kmapx_path folder_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return kmapx_path_of("%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
}

/* An image lies in the boot/ of some root, or in its release's own folder of modules. */
bool kmapx_ko_open_by_name(struct kmapx_ko_finder *finder, const char *name,
			   struct kmapx_elf_file *file)
{
	const struct kmapx_owner module = { .name = name };
	struct module_search search = {
		.finder = finder, .module = &module, .takes_any_build = true, .file = file
	};
	const struct kmapx_path folder = folder_of(finder->origin);
	const char *const roots[] = { ".", "..", "../usr", "../../.." };

	if (strchr(name, '/'))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(roots); i++)
		if (try_release_folder(&search, kmapx_path_of("%s/%s", folder.text, roots[i]).text))
			return true;
	return try_release_folder(&search, "");
}

static bool try_beside_vmlinux(struct module_search *search, const char *vmlinux)
{
	const struct kmapx_path folder = folder_of(vmlinux);

	/* A build tree has modules.order, and so does an installed folder of modules. */
	if (access(kmapx_path_of("%s/modules.order", folder.text).text, F_OK) == 0)
		return try_folder(search, folder);
	if (try_folder(search, kmapx_path_of("%s/kernel", folder.text)))
		return true;
	/* Debian's debug package has boot/ and lib/ side by side. */
	return try_release_folder(search, kmapx_path_of("%s/..", folder.text).text);
}

static bool try_this_machine(struct module_search *search, const struct kmapx_debug_search *debug)
{
	const char *vmlinux = debug->options.vmlinux ? debug->options.vmlinux : debug->vmlinux.text;

	if (try_by_build_id(search, debug->cache) || try_release_folder(search, KMAPX_DEBUG_ROOT) ||
	    try_release_folder(search, KMAPX_DEBUG_ROOT "/usr"))
		return true;
	if (*vmlinux && try_beside_vmlinux(search, vmlinux))
		return true;

	if (search->finder->uses_installed)
		return try_installed(search);
	return try_release_folder(search, "");
}

bool kmapx_debug_search_module(const struct kmapx_debug_search *debug,
			       const struct kmapx_owner *module,
			       bool (*is_wanted)(const struct kmapx_elf_file *file),
			       struct kmapx_elf_file *file)
{
	struct module_search search = {
		.finder = debug->modules,
		.module = module,
		.is_wanted = is_wanted,
		.file = file,
	};
	struct kmapx_path fetched;

	if (!search.finder || !module->build_id.size)
		return false;
	if (debug->options.search && try_this_machine(&search, debug))
		return true;
	if (!debug->options.debuginfod || kmapx_debuginfod_fetch(&module->build_id, &fetched))
		return false;
	return try_file(&search, fetched.text);
}
