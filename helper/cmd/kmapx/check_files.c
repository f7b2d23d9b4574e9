// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether an ELF file of ours, or a recording, fits the kernel. */
#include <inttypes.h>

#include "check.h"
#include "format/table.h"
#include "input.h"
#include "output.h"
#include "perf/cache.h"
#include "perf/flaws.h"
#include "source.h"
#include "util/elf_file.h"

/* The modules table that the file was made from. */
static struct kmapx_snapshot *read_origin(const char *path)
{
	struct kmapx_bytes table = { 0 };
	struct kmapx_elf_file file;
	struct kmapx_error error;
	struct kmapx_snapshot *snap;
	const Elf_Data *data;

	if (kmapx_elf_file_open(&file, path, &error))
		cli_fail(&error);
	data = elf_getdata(kmapx_elf_file_section(&file, KMAPX_MODULES_SECTION), NULL);
	if (!data || !data->d_buf)
		cli_die("%s was not made by kmapx-elf", path);
	table.data.at = data->d_buf;
	table.data.count = data->d_size;
	if (kmapx_snapshot_parse(path, &table, &snap, &error))
		cli_fail(&error);
	kmapx_elf_file_close(&file);
	return snap;
}

static void compare_modules(const char *path, const struct kmapx_snapshot *then,
			    const struct kmapx_snapshot *now)
{
	size_t stale = 0;

	for (size_t i = 0; i < then->modules.count; i++) {
		if (kmapx_same_load(now, then->modules.at[i]))
			continue;
		check_say(FINDING_PROBLEM, "stale", "%s has %s, which has been unloaded since",
			  path, then->modules.at[i]->name);
		stale++;
	}
	if (stale)
		return;
	check_say(FINDING_OK, "fits", "%s is of this boot, and its %zu modules are still loaded",
		  path, then->modules.count);
	if (now->modules.count > then->modules.count)
		check_say(FINDING_NOTE, "modules", "it lacks %zu that are loaded now",
			  now->modules.count - then->modules.count);
}

void check_elf(const char *path)
{
	struct kmapx_snapshot *then = read_origin(path);
	struct kmapx_snapshot *now =
		source_load((struct kmapx_request){ .needs = KMAPX_TABLE_BIT(KMAPX_MODULES) });
	const char *old_boot = then->kernel.boot_id, *boot = now->kernel.boot_id;

	if (!old_boot || !boot)
		check_say(FINDING_PROBLEM, "unknown", "%s doesn't say which boot it describes",
			  old_boot ? now->origin : path);
	else if (strcmp(old_boot, boot) != 0)
		check_say(FINDING_PROBLEM, "stale",
			  "%s is of boot %s, and this is boot %s: make it again with kmapx-elf",
			  path, old_boot, boot);
	else if (then->modules.count && !now->caps.lists_modules)
		check_say(FINDING_NOTE, "modules",
			  "%s is of this boot, but %s lists no modules to hold its own to", path,
			  now->origin);
	else if (then->modules.count && kmapx_load_ids_restarted(now, then))
		check_say(
			FINDING_PROBLEM, "unknown",
			"kmapx has been reloaded since %s was made, so its modules may have been too: make it again with kmapx-elf",
			path);
	else
		compare_modules(path, then, now);
	kmapx_snapshot_unref(then);
	kmapx_snapshot_unref(now);
}

/* Returns NULL, having said why, if there is none with the modules of the recording's boot. */
static struct kmapx_snapshot *load_matching(const struct kmapx_summary *summary)
{
	const struct kmapx_request request = source_request((struct kmapx_request){
		.needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS), .options.flags = KMAPX_WITH_HISTORY });
	struct kmapx_snapshot *snap = NULL;
	struct kmapx_error error;

	if (kmapx_snapshot_open(&request, &snap, &error) && request.path)
		cli_fail(&error);
	output_refuse_sources(snap);
	if (snap && kmapx_summary_check_kernel(summary, snap, &error) == 0) {
		if (snap->caps.lists_modules || !summary->modules.count)
			return snap;
		kmapx_error_set(&error, "%s lists no modules", snap->origin);
	}
	check_say(FINDING_NOTE, "kernel", "stale and oversized maps can't be found: %s",
		  error.message);
	kmapx_snapshot_unref(snap);
	return NULL;
}

static void say_flaw(const struct kmapx_flaw *flaw)
{
	static const char *const subjects[] = { "overlapping", "oversized", "stale" };
	static const char *const verbs[] = { "runs into ", "runs past its text",
					     "was not there all along" };

	check_say(FINDING_PROBLEM, subjects[flaw->kind],
		  "%s %s%s: 0x%" PRIx64 " bytes at 0x%" PRIx64 ", %" PRIu64 " samples",
		  flaw->mapping->path, verbs[flaw->kind], flaw->other ? flaw->other->path : "",
		  flaw->size, flaw->start, flaw->nr_samples);
}

static void check_exact(const char *path, const struct kmapx_summary *summary)
{
	const struct kmapx_path cache = summary->own_cache ?
						kmapx_path_of("%s", summary->own_cache) :
						kmapx_cache_find();
	const struct kmapx_build_id *id;
	size_t nr_missing = 0;

	if (summary->is_unvouched)
		check_say(
			FINDING_NOTE, "history",
			"%s was rewritten without a whole history of loads and unloads, so it may have wrong names",
			path);
	else
		check_say(FINDING_OK, "samples", "%s has been made exact", path);
	kmapx_array_for_each(id, &summary->kernel_ids)
		nr_missing += kmapx_summary_needs_file(summary, id) &&
			      !kmapx_cache_has(cache.text, id, "elf") &&
			      !kmapx_cache_has(cache.text, id, "names");
	if (nr_missing)
		check_say(
			FINDING_NOTE, "cache",
			"%s lacks %zu of its files: give perf the --buildid-dir that has them, or make them again with 'kmapx-perf inject'",
			cache.text, nr_missing);
	if (kmapx_symfile_is_derived(&summary->core.build_id))
		check_say(FINDING_NOTE, "vmlinux",
			  "it has no source lines for the core. " INPUT_VMLINUX_ADVICE, path);
}

/* @snap may be NULL. */
static void check_samples(struct input *input, const struct kmapx_snapshot *snap)
{
	const struct kmapx_summary *summary = &input->summary;
	struct kmapx_flaws flaws;
	struct kmapx_error error;
	uint64_t nr_bad;

	if (kmapx_flaws_find(&flaws, &input->recording, summary, snap, &error))
		cli_fail(&error);
	for (size_t i = 0; i < flaws.list.count; i++)
		if (flaws.list.at[i].nr_samples)
			say_flaw(&flaws.list.at[i]);
	if (flaws.nr_unmapped)
		check_say(
			FINDING_PROBLEM, "unmapped",
			"perf was not told of some code, such as a module that came later: %" PRIu64
			" samples",
			flaws.nr_unmapped);
	nr_bad = flaws.nr_samples + flaws.nr_unmapped;
	check_say(nr_bad ? FINDING_PROBLEM : FINDING_OK, "samples",
		  "%" PRIu64 " of %" PRIu64
		  " kernel samples lie in no map, or in a flawed part of one%s%s",
		  nr_bad, summary->nr_samples,
		  summary->core.path ? "" : " (not counting the core, of which it has no record)",
		  nr_bad && !summary->is_exact ? ": 'kmapx-perf inject' mends that" : "");
	free(flaws.list.at);
}

void check_recording(const char *path)
{
	struct kmapx_snapshot *snap = NULL;
	struct input input;

	input_init(&input, path, input_open(path));
	if (input.summary.is_exact)
		check_exact(path, &input.summary);
	else
		snap = load_matching(&input.summary);
	if (!input.summary.is_exact || input.summary.is_unvouched)
		check_samples(&input, snap);
	kmapx_snapshot_unref(snap);
	input_deinit(&input);
}
