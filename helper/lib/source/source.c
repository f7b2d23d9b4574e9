// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/stat.h>

#include "refine/refine.h"
#include "source/follower.h"
#include "source/live.h"
#include "source/source.h"
#include "source/system.h"
#include "table/schema.h"
#include "table/table.h"

/* How often to start again because a module went while /proc was read. */
#define TRIES_MAX 5

static int read_tables(struct kmapx_map *map, const struct kmapx_source *source,
		       struct kmapx_lines *lines, struct kmapx_error *error)
{
	int err = kmapx_tables_read(map, lines, error);

	if (err || map->kernel.arch || !source->arch)
		return err;
	return kmapx_system_read_identity(map, NULL, source->arch, error);
}

/* Closes @stream. */
static int load_text(struct kmapx_map *map, const struct kmapx_source *source,
		     struct kmapx_stream *stream, struct kmapx_error *error)
{
	struct kmapx_lines lines;
	int err = kmapx_lines_init(&lines, stream, error);

	if (err)
		return err;
	map->origin = kmapx_map_string(map, lines.path);
	err = map->origin ? kmapx_kallsyms_detect(&lines, error) : kmapx_fail_memory(error);
	if (err >= 0)
		err = (err ? kmapx_system_read_kallsyms : read_tables)(map, source, &lines, error);
	kmapx_lines_close(&lines);
	return err;
}

/* An archive stands for the folder, or the one file, that was put into it. */
static int load_archive(struct kmapx_map *map, const struct kmapx_source *source,
			struct kmapx_stream *archive, struct kmapx_error *error)
{
	struct kmapx_folder folder = { .map = map, .root = archive->path };
	int err = kmapx_folder_read_archive(&folder, archive, error);
	struct kmapx_stream file;

	if (!err && folder.only_file) {
		err = kmapx_folder_open(&folder, folder.only_file, &file, error);
		if (!err)
			err = load_text(map, source, &file, error);
	} else if (!err) {
		err = kmapx_system_read_folder(&folder, source, error);
	}
	kmapx_folder_deinit(&folder);
	kmapx_stream_close(archive);
	return err;
}

static int load_file(struct kmapx_map *map, const struct kmapx_source *source, const char *path,
		     enum kmapx_packing packing, struct kmapx_error *error)
{
	struct kmapx_stream stream;
	int err = kmapx_stream_open(&stream, path, packing, error);

	return err ? err :
		     (stream.is_archive ? load_archive : load_text)(map, source, &stream, error);
}

static int set_notice(struct kmapx_map *map, const char *cause, const char *cure,
		      struct kmapx_error *error)
{
	char text[sizeof(error->message) + 512];

	snprintf(
		text, sizeof(text),
		"%s: without its tables, the ends of modules are bounds, sizes are gaps unless a matching file has them, and loads and unloads go unseen.%s%s",
		cause, cure ? " " : "", cure ? cure : "");
	map->notice = kmapx_map_string(map, text);
	return map->notice ? 0 : kmapx_fail_memory(error);
}

static int load_saved(struct kmapx_map *map, const struct kmapx_source *source,
		      struct kmapx_error *error)
{
	struct stat status;
	int err;

	if (strcmp(source->from, "-") != 0 && stat(source->from, &status) == 0 &&
	    S_ISDIR(status.st_mode))
		err = kmapx_system_read(map, source, error);
	else
		err = load_file(map, source, source->from, KMAPX_ARCHIVED, error);
	if (!err && map->kernel.bounds_only)
		err = set_notice(map, "this was not saved with the kmapx module", NULL, error);
	return err;
}

static int load_module_file(struct kmapx_map *map, const struct kmapx_source *source,
			    const char *name, struct kmapx_error *error)
{
	struct kmapx_live_file file;
	int err = kmapx_live_find(name, &file, error);

	if (err)
		return err;
	err = load_file(map, source, file.path, KMAPX_PLAIN, error);
	if (err)
		kmapx_live_explain(err, &file, error);
	return err;
}

/*
 * An arm64 module that doesn't say whether KVM is protected is too old to know, and may stop
 * the machine when it is asked for symbols. Its "modules" is safe to open.
 */
static int check_module_is_safe(const struct kmapx_source *source, struct kmapx_error *error)
{
	struct kmapx_map *map = kmapx_map_create();
	int err = map ? load_module_file(map, source, "modules", error) : kmapx_fail_memory(error);

	if (!err && map->kernel.arch && kmapx_starts_with(map->kernel.arch, "aarch64") &&
	    map->kernel.protected_kvm == KMAPX_PROTECTED_KVM_UNKNOWN) {
		err = kmapx_fail(error, EOPNOTSUPP,
				 "the kmapx module that is loaded is too old to be safe on arm64");
		error->hint = "Install this release's, and run 'rmmod kmapx && modprobe kmapx'.";
	}
	kmapx_map_destroy(map);
	return err;
}

static int load_from_module(struct kmapx_map *map, const struct kmapx_source *source,
			    struct kmapx_error *error)
{
	/* "modules" alone costs the kernel no work on symbols. */
	bool whole = source->needs != KMAPX_TABLE_BIT(KMAPX_MODULES);
	int err = whole ? check_module_is_safe(source, error) : 0;

	map->live = true;
	if (!err)
		err = load_module_file(map, source, whole ? "snapshot" : "modules", error);
	if (!err)
		kmapx_system_complete_identity(map);
	return err;
}

static int load_live(struct kmapx_map *map, const struct kmapx_source *source,
		     struct kmapx_error *error)
{
	int err = load_from_module(map, source, error), fallback;
	struct kmapx_error second;

	if (!kmapx_live_is_absent(err) && err != -EACCES && err != -EOPNOTSUPP)
		return err;
	fallback = kmapx_system_read(map, source, &second);
	if (!fallback)
		return set_notice(map, error->message, error->hint, error);
	if (err != -ENODEV)
		return err;
	kmapx_error_prefix(&second, "%s", error->message);
	*error = second;
	return fallback;
}

/* The history holds until it was opened, and that must not be after the tables' instant. */
static int load_live_with_history(struct kmapx_map *map, const struct kmapx_source *source,
				  struct kmapx_error *error)
{
	struct kmapx_follower follower;
	struct kmapx_error cause;
	bool followed = kmapx_follower_open(&follower, &cause) == 0;
	int err = load_live(map, source, error);

	if (!followed) {
		kmapx_error_prefix(&cause, "no history of loads and unloads");
		if (!err && !map->notice)
			map->notice = kmapx_map_string(map, cause.message);
		return err;
	}
	if (!err)
		err = kmapx_follower_read(&follower, error);
	kmapx_follower_hand_over(&follower, map);
	kmapx_follower_close(&follower);
	return err;
}

bool kmapx_source_still_holds(const struct kmapx_map *map)
{
	const struct kmapx_source source = { .needs = KMAPX_TABLE_BIT(KMAPX_MODULES) };
	struct kmapx_map *now = kmapx_map_create();
	struct kmapx_error ignored;
	bool holds;
	int err;

	if (!now)
		return false;
	/* The module may be there and yet have had no part in @map, so ask the same source. */
	now->live = true;
	err = map->kernel.bounds_only ? kmapx_system_read(now, &source, &ignored) :
					load_live(now, &source, &ignored);
	holds = !err && !kmapx_map_ids_restarted(now, map);
	for (size_t i = 0; holds && i < map->modules.count; i++)
		holds = kmapx_map_has_load(now, map->modules.at[i]);
	kmapx_map_destroy(now);
	return holds;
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

	if (!err && !source->no_refine && (map->tables & KMAPX_TABLE_BIT(KMAPX_SYMBOLS))) {
		if (map->kernel.bounds_only)
			err = kmapx_refine_from_modules(map, error);
		else if (map->live)
			err = kmapx_refine_add_generated_code(map, error);
	}
	return err ? err : kmapx_map_settle(map, error);
}

static int load_once(const struct kmapx_source *source, struct kmapx_map **result,
		     struct kmapx_error *error)
{
	struct kmapx_map *map = kmapx_map_create();
	int err;

	if (!map)
		return kmapx_fail_memory(error);
	if (source->from)
		err = load_saved(map, source, error);
	else
		err = (source->with_history ? load_live_with_history : load_live)(map, source,
										  error);
	/* Unlike the module's tables, /proc's files are not of one instant. */
	if (!err && map->live && map->kernel.bounds_only && map->symbols.count &&
	    !kmapx_source_still_holds(map))
		err = kmapx_fail(error, EAGAIN, "a module was unloaded while /proc was being read");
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

int kmapx_source_load(const struct kmapx_source *source, struct kmapx_map **result,
		      struct kmapx_error *error)
{
	int err, tries = 0;

	do
		err = load_once(source, result, error);
	while (err == -EAGAIN && !source->from && ++tries < TRIES_MAX);
	return err;
}

struct kmapx_map *kmapx_source_load_some(const struct kmapx_source *source, char *const *names)
{
	struct kmapx_map *map = source->from || source->vmlinux || source->debuginfod ?
					NULL :
					kmapx_map_create();
	struct kmapx_error ignored;

	if (!map)
		return NULL;
	map->only = names;
	if (load_from_module(map, source, &ignored) == 0 && kmapx_map_settle(map, &ignored) == 0 &&
	    (source->no_refine ||
	     (!kmapx_vmlinux_may_be_found(map) && kmapx_refine_from_btf(map, &ignored) == 0)))
		return map;
	kmapx_map_destroy(map);
	return NULL;
}
