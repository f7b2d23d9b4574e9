// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks wherever perf, and the addr2line that it runs, would; and beside the vmlinux. */
#include <unistd.h>

#include "perf/debug_files.h"

/* The release goes into paths. */
static const char *release_of(const struct kmapx_debug_search *search)
{
	const char *release = search->snap->kernel.release;

	return release && !strchr(release, '/') ? release : "unknown";
}

static bool try_vmlinux(struct kmapx_debug_search *search, const char *path)
{
	struct kmapx_elf_file file;
	struct kmapx_error ignored;

	if (!path || kmapx_vmlinux_open(&file, path, search->snap, &ignored))
		return false;
	if (kmapx_elf_file_has_lines(&file) ||
	    (path == search->options.vmlinux && kmapx_elf_file_has_code(&file)))
		search->vmlinux = kmapx_path_of("%s", path);
	kmapx_elf_file_close(&file);
	return search->vmlinux.text[0];
}

static bool try_where_perf_looks(struct kmapx_debug_search *search)
{
	static const char *const places[][2] = {
		{ "/boot/vmlinux-", "" },
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/usr/lib/debug/boot/vmlinux-", ".debug" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (try_vmlinux(search, kmapx_path_of("%s%s%s", places[i][0], release_of(search),
						      places[i][1])
						.text))
			return true;
	return try_vmlinux(search, "/boot/vmlinux") ||
	       try_vmlinux(
		       search,
		       kmapx_cache_path(search->cache, &search->snap->kernel.build_id, "elf").text);
}

static bool try_elsewhere(struct kmapx_debug_search *search)
{
	char path[PATH_MAX];

	for (size_t i = 0; kmapx_vmlinux_place(&search->snap->kernel, i, path, sizeof(path)); i++)
		if (try_vmlinux(search, path))
			return true;
	/* perf looks here too, but only for a report that is made in the same folder. */
	return try_vmlinux(search, "vmlinux");
}

void kmapx_debug_search_init(struct kmapx_debug_search *search)
{
	const struct kmapx_size_options *options = &search->options;
	bool may_be_anywhere = !search->only_where_perf_looks;
	struct kmapx_error ignored;
	char *fetched = NULL;

	kmapx_ko_finder_init(&search->installed, search->snap);
	if ((may_be_anywhere && try_vmlinux(search, options->vmlinux)) ||
	    (options->search &&
	     (try_where_perf_looks(search) || (may_be_anywhere && try_elsewhere(search)))))
		return;
	if (may_be_anywhere && options->debuginfod &&
	    kmapx_vmlinux_fetch(&search->snap->kernel, &fetched, &ignored) == 0)
		try_vmlinux(search, fetched);
	free(fetched);
}

void kmapx_debug_search_deinit(struct kmapx_debug_search *search)
{
	kmapx_ko_finder_deinit(&search->installed);
}

struct quest {
	const struct kmapx_owner *module;
	bool (*is_wanted)(const struct kmapx_elf_file *file);
	struct kmapx_elf_file *file;
};

/* @path is what one of the functions that open a .ko has returned. */
static bool keep(const struct quest *quest, char *path)
{
	bool is_kept = path && quest->is_wanted(quest->file);

	if (path && !is_kept)
		kmapx_elf_file_close(quest->file);
	free(path);
	return is_kept;
}

static bool try_file(const struct quest *quest, struct kmapx_path path)
{
	return keep(quest, kmapx_ko_open_at(path.text, quest->module, quest->file));
}

static bool try_folder(const struct quest *quest, struct kmapx_path folder)
{
	return folder.text[0] &&
	       keep(quest, kmapx_ko_open_below(folder.text, quest->module, quest->file));
}

/* A build tree and a folder of modules both have modules.order. Debian's package has boot/ and
 * lib/. */
static bool try_beside(const struct quest *quest, const char *vmlinux, const char *release)
{
	const char *slash = strrchr(vmlinux, '/');
	struct kmapx_path folder = kmapx_path_of("%.*s.", slash ? (int)(slash + 1 - vmlinux) : 0,
						 vmlinux);

	if (access(kmapx_path_of("%s/modules.order", folder.text).text, F_OK) == 0)
		return try_folder(quest, folder);
	return try_folder(quest, kmapx_path_of("%s/kernel", folder.text)) ||
	       try_folder(quest, kmapx_path_of("%s/../lib/modules/%s", folder.text, release));
}

bool kmapx_debug_search_module(const struct kmapx_debug_search *search,
			       const struct kmapx_owner *module,
			       bool (*is_wanted)(const struct kmapx_elf_file *file),
			       struct kmapx_elf_file *file)
{
	const struct kmapx_build_id_text id = kmapx_build_id_format(&module->build_id);
	const char *vmlinux = search->options.vmlinux ? search->options.vmlinux :
							search->vmlinux.text;
	const struct quest quest = { module, is_wanted, file };
	const char *release = release_of(search);

	if (!search->options.search || !module->build_id.size)
		return false;
	return try_file(&quest, kmapx_path_of("/usr/lib/debug/.build-id/%.2s/%s.debug", id.text,
					      id.text + 2)) ||
	       try_file(&quest, kmapx_cache_path(search->cache, &module->build_id, "debug")) ||
	       try_file(&quest, kmapx_cache_path(search->cache, &module->build_id, "elf")) ||
	       try_folder(&quest, kmapx_path_of("/usr/lib/debug/lib/modules/%s", release)) ||
	       try_folder(&quest, kmapx_path_of("/usr/lib/debug/usr/lib/modules/%s", release)) ||
	       (*vmlinux && try_beside(&quest, vmlinux, release)) ||
	       (search->snap->live || search->snap->root ?
			keep(&quest, kmapx_ko_open(&search->installed, module, file)) :
			try_folder(&quest, kmapx_path_of("/lib/modules/%s", release)));
}
