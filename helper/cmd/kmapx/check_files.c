// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx check" on a file: whether a saved one is whole, and whether any other fits the kernel. */
#include <inttypes.h>

#include "check.h"
#include "format/table.h"
#include "input.h"
#include "output.h"
#include "perf/cache.h"
#include "source.h"
#include "util/elf_file.h"

void check_saved_file(void)
{
	struct kmapx_snapshot *snap =
		source_load((struct kmapx_request){ .needs = KMAPX_ALL_TABLES });

	check_ok("snapshot", "%s %s: %zu modules, %zu regions, %zu symbols", snap->origin,
		 snap->is_counted ? "is whole" : "can be read", snap->modules.count,
		 snap->regions.count, snap->nr_symbols);
	if (!snap->is_counted)
		check_note("snapshot",
			   "the file has no count of its rows, so some may be missing unnoticed");
	kmapx_snapshot_unref(snap);
}

/* Returns the modules table that kmapx-elf has made the file from. */
static struct kmapx_snapshot *read_elf_modules(const char *path)
{
	struct kmapx_bytes table = { 0 };
	struct kmapx_elf_file file;
	struct kmapx_error error;
	struct kmapx_snapshot *snap;
	const Elf_Data *data;

	if (kmapx_elf_file_open(&file, path, &error))
		cli_fail(&error);
	data = elf_getdata(kmapx_elf_section(file.elf, KMAPX_MODULES_SECTION), NULL);
	if (!data && kmapx_elf_section(file.elf, KMAPX_NOTE_SECTION))
		cli_die("%s is for crash, which checks by itself that it fits", path);
	if (!data || !data->d_buf)
		cli_die("%s was not made by kmapx-elf", path);
	table.data.at = data->d_buf;
	table.data.count = data->d_size;
	if (kmapx_snapshot_parse(path, &table, &snap, &error))
		cli_fail(&error);
	kmapx_elf_file_close(&file);
	return snap;
}

static void compare_elf_modules(const char *path, const struct kmapx_snapshot *then,
				const struct kmapx_snapshot *now)
{
	size_t nr_stale = 0;

	for (size_t i = 0; i < then->modules.count; i++) {
		if (kmapx_same_load(now, then->modules.at[i]))
			continue;
		check_problem("stale", "%s has %s, which has been unloaded since", path,
			      then->modules.at[i]->name);
		nr_stale++;
	}
	if (nr_stale)
		return;
	check_ok("fits", "%s is of this boot, and its %zu modules are still loaded", path,
		 then->modules.count);
	if (now->modules.count > then->modules.count)
		check_note("modules", "the file lacks %zu modules that are loaded now",
			   now->modules.count - then->modules.count);
}

static void check_elf(const char *path)
{
	struct kmapx_snapshot *then = read_elf_modules(path);
	struct kmapx_snapshot *now =
		source_load((struct kmapx_request){ .needs = KMAPX_TABLE_BIT(KMAPX_MODULES) });
	const char *old_boot = then->kernel.boot_id;
	const char *boot = now->kernel.boot_id;

	if (!old_boot || !boot)
		check_problem("unknown", "%s doesn't say which boot it describes",
			      old_boot ? now->origin : path);
	else if (strcmp(old_boot, boot) != 0)
		check_problem("stale",
			      "%s is of boot %s, and this is boot %s: make it again with kmapx-elf",
			      path, old_boot, boot);
	else if (then->modules.count && !now->caps.lists_modules)
		check_note("modules",
			   "%s is of this boot, but %s lists no modules to compare it with", path,
			   now->origin);
	else if (then->modules.count && kmapx_load_ids_restarted(now, then))
		check_problem(
			"unknown",
			"kmapx has been reloaded since %s was made, so its modules may have been too: make it again with kmapx-elf",
			path);
	else
		compare_elf_modules(path, then, now);
	kmapx_snapshot_unref(then);
	kmapx_snapshot_unref(now);
}

#define NO_SNAPSHOT "stale and oversized maps can't be found: "

/* Returns a snapshot of the recording's kernel, or NULL after a note on why there is none. */
static struct kmapx_snapshot *load_matching(const struct kmapx_summary *summary)
{
	const struct kmapx_request request = source_request((struct kmapx_request){
		.needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS), .options.flags = KMAPX_WITH_HISTORY });
	struct kmapx_snapshot *snap = NULL;
	struct kmapx_error error;

	/* The check can do without the running kernel, but not without a file that was named. */
	if (kmapx_snapshot_open(&request, &snap, &error) && request.path)
		cli_fail(&error);
	output_refuse_sources(snap);
	if (snap && kmapx_summary_check_kernel(summary, snap, &error) == 0)
		return snap;
	check_note("kernel", NO_SNAPSHOT "%s", error.message);
	kmapx_snapshot_unref(snap);
	return NULL;
}

static void report_bad_map(const struct kmapx_bad_map *bad)
{
	static const struct {
		const char *subject, *verb;
	} words[] = {
		[KMAPX_MAP_OVERLAPPING] = { .subject = "overlapping", .verb = "runs into " },
		[KMAPX_MAP_OVERSIZED] = { .subject = "oversized", .verb = "runs past its text" },
		[KMAPX_MAP_STALE] = { .subject = "stale", .verb = "was not there all along" },
	};
	const char *other_path = bad->other ? bad->other->path : "";

	check_problem(words[bad->kind].subject,
		      "%s %s%s: 0x%" PRIx64 " bytes at 0x%" PRIx64 ", %" PRIu64 " samples",
		      bad->mapping->path, words[bad->kind].verb, other_path, bad->size, bad->start,
		      bad->nr_samples);
}

/* Checks that perf's build-id cache has the files that an exact recording names. */
static void check_cache(const struct kmapx_summary *summary)
{
	const struct kmapx_build_id *id;
	struct kmapx_path cache;
	size_t nr_missing = 0;

	if (summary->own_cache)
		cache = kmapx_path_of("%s", summary->own_cache);
	else
		cache = kmapx_cache_find();
	kmapx_array_for_each(id, &summary->kernel_ids)
		if (kmapx_summary_needs_file(summary, id) &&
		    !kmapx_cache_has(cache.text, id, "elf") &&
		    !kmapx_cache_has(cache.text, id, "names"))
			nr_missing++;
	if (nr_missing)
		check_note(
			"cache",
			"%s lacks %zu of its files: give perf the --buildid-dir that has them, or make them again with 'kmapx-perf inject'",
			cache.text, nr_missing);
}

static void check_exact(const char *path, const struct kmapx_summary *summary)
{
	if (summary->may_be_inexact)
		check_note(
			"history",
			"%s was rewritten without a whole history of loads and unloads, so it may have wrong names",
			path);
	else
		check_ok("samples", "%s has been made exact", path);
	if (summary->has_unchecked_boot)
		check_note(
			"boot",
			"%s lacked the kernel's address, so its names are right only if it was rewritten with its own boot's tables",
			path);
	check_cache(summary);
	if (kmapx_id_is_derived(&summary->core.build_id))
		check_note(
			"vmlinux",
			"the recording has no source lines for the core, and perf's own --vmlinux won't work on it. For both, run 'kmapx-perf inject -i %s -o NEW --vmlinux FILE': see kmapx-perf(1)",
			path);
}

/* Counts the samples that perf would give wrong names. @snap may be NULL. */
static void check_samples(struct input *input, const struct kmapx_snapshot *snap)
{
	const struct kmapx_summary *summary = &input->summary;
	const char *no_core = " (not counting the core, of which it has no record)";
	struct kmapx_bad_maps bad_maps;
	struct kmapx_error error;
	uint64_t nr_bad;

	if (kmapx_bad_maps_init(&bad_maps, &input->recording, summary, snap, &error))
		cli_fail(&error);
	for (size_t i = 0; i < bad_maps.list.count; i++)
		if (bad_maps.list.at[i].nr_samples)
			report_bad_map(&bad_maps.list.at[i]);
	if (bad_maps.nr_unmapped)
		check_problem(
			"unmapped",
			"perf was not told of some code, such as a module that came later: %" PRIu64
			" samples",
			bad_maps.nr_unmapped);
	nr_bad = bad_maps.nr_samples + bad_maps.nr_unmapped;
	check_report(nr_bad ? CHECK_PROBLEM : CHECK_OK, "samples",
		     "%" PRIu64 " of %" PRIu64
		     " kernel samples lie in no map, or in a flawed part of one%s%s",
		     nr_bad, summary->nr_samples, summary->core.path ? "" : no_core,
		     nr_bad && !summary->is_exact ? ": 'kmapx-perf inject' mends that" : "");
	kmapx_bad_maps_deinit(&bad_maps);
}

/* Holds perf's own recording to @snap, as inject would, and then counts its samples. */
static void check_against(struct input *input, const struct kmapx_snapshot *snap)
{
	const struct kmapx_summary *summary = &input->summary;
	struct kmapx_error error;

	if (kmapx_summary_check_samples(summary, snap, &error)) {
		check_problem("misfit", "%s", error.message);
		return;
	}
	if (summary->nr_samples && !kmapx_summary_has_core_address(summary, snap))
		check_note("boot", INPUT_UNCHECKED_BOOT, input->recording.path, snap->origin);
	if (summary->modules.count && !snap->caps.lists_modules) {
		check_note("kernel", NO_SNAPSHOT "%s lists no modules", snap->origin);
		snap = NULL;
	}
	check_samples(input, snap);
}

static void check_recording(const char *path)
{
	struct kmapx_snapshot *snap = NULL;
	struct input input;

	input_init(&input, path, input_open(path));
	if (input.summary.is_exact)
		check_exact(path, &input.summary);
	else
		snap = load_matching(&input.summary);

	if (snap)
		check_against(&input, snap);
	else if (!input.summary.is_exact || input.summary.may_be_inexact)
		check_samples(&input, NULL);
	kmapx_snapshot_unref(snap);
	input_deinit(&input);
}

void check_file(const char *path)
{
	enum kmapx_file_type type = input_file_type(path);

	if (type == KMAPX_FILE_DUMP)
		check_dump(path);
	else if (type == KMAPX_FILE_ELF)
		check_elf(path);
	else if (type == KMAPX_FILE_BOOT_IMAGE)
		cli_die("%s is a kernel image: give it as --from", path);
	else if (type == KMAPX_FILE_TEXT || type == KMAPX_FILE_TAR)
		cli_die("%s is not a dump, a perf recording or a file of kmapx-elf: to check a saved file, give it as --from",
			path);
	else /* The check of a recording says what is wrong with any other file. */
		check_recording(path);
}
