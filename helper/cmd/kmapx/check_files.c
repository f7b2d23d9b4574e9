// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether an ELF file of ours, or a recording, fits the kernel. */
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#include "input.h"
#include "marks.h"
#include "output.h"
#include "perf/audit.h"
#include "source/elffile.h"

/* The modules table that the file was made from. */
static struct kmapx_map *read_origin(const char *path)
{
	int fd = memfd_create("kmapx", MFD_CLOEXEC);
	struct kmapx_elf_file file;
	struct kmapx_error error;
	struct kmapx_map *map;
	const Elf_Data *data;
	char name[32];

	if (kmapx_elf_file_open(&file, path, &error))
		cli_fail(&error);
	data = elf_getdata(kmapx_elf_file_section(&file, KMAPX_MODULES_SECTION), NULL);
	if (!data || !data->d_buf)
		cli_die("%s was not made by kmapx-elf", path);
	snprintf(name, sizeof(name), "/proc/self/fd/%d", fd);
	if (kmapx_write_all(fd, data->d_buf, data->d_size, &error) ||
	    kmapx_source_load(&(struct kmapx_source){ .from = name }, &map, &error))
		cli_die("%s: %s", path, error.message);
	close(fd);
	kmapx_elf_file_close(&file);
	return map;
}

static void compare_modules(const char *path, const struct kmapx_map *then,
			    const struct kmapx_map *now)
{
	size_t stale = 0;

	for (size_t i = 0; i < then->modules.count; i++) {
		if (kmapx_map_has_load(now, then->modules.at[i]))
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
	struct kmapx_map *then = read_origin(path), *now = cli_load(KMAPX_TABLE_BIT(KMAPX_MODULES));
	const char *old_boot = then->kernel.boot_id, *boot = now->kernel.boot_id;

	if (!old_boot || !boot)
		check_say(FINDING_PROBLEM, "unknown", "%s doesn't say which boot it describes",
			  old_boot ? now->origin : path);
	else if (strcmp(old_boot, boot) != 0)
		check_say(FINDING_PROBLEM, "stale",
			  "%s is of boot %s, and this is boot %s: make it again with kmapx-elf",
			  path, old_boot, boot);
	else if (then->modules.count && !kmapx_map_lists_modules(now))
		check_say(FINDING_NOTE, "modules",
			  "%s is of this boot, but %s lists no modules to hold its own to", path,
			  now->origin);
	else if (then->modules.count && kmapx_map_ids_restarted(now, then))
		check_say(
			FINDING_PROBLEM, "unknown",
			"kmapx has been reloaded since %s was made, so its modules may have been too: make it again with kmapx-elf",
			path);
	else
		compare_modules(path, then, now);
	kmapx_map_destroy(then);
	kmapx_map_destroy(now);
}

/* Returns NULL, having said why, if there is none with the modules of the recording's boot. */
static struct kmapx_map *load_matching(const struct kmapx_survey *survey)
{
	struct kmapx_error error;
	struct kmapx_map *map = NULL;

	cli_source.needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS);
	cli_source.with_history = true;
	if (kmapx_source_load(&cli_source, &map, &error) && cli_source.from)
		cli_fail(&error);
	output_refuse_sources(map);
	if (map && kmapx_survey_check_kernel(survey, map, &error) == 0) {
		if (kmapx_map_lists_modules(map) || !survey->modules.count)
			return map;
		kmapx_error_set(&error, "%s lists no modules", map->origin);
	}
	check_say(FINDING_NOTE, "kernel", "only overlaps can be found: %s", error.message);
	kmapx_map_destroy(map);
	return NULL;
}

static void say_flaw(const struct kmapx_flaw *flaw)
{
	static const char *const subjects[] = { "overlapping", "oversized", "stale" };
	static const char *const verbs[] = { "runs into ", "runs past its text",
					     "was not there all along" };

	check_say(flaw->nr_samples ? FINDING_PROBLEM : FINDING_NOTE, subjects[flaw->kind],
		  "%s %s%s: 0x%" PRIx64 " bytes at 0x%" PRIx64 ", %" PRIu64 " samples",
		  flaw->mapping->path, verbs[flaw->kind], flaw->other ? flaw->other->path : "",
		  flaw->size, flaw->start, flaw->nr_samples);
}

void check_recording(const char *path)
{
	struct kmapx_audit audit;
	struct kmapx_error error;
	struct kmapx_map *map;
	struct input input;

	input_init(&input, path, input_open(path));
	if (input.survey.is_exact) {
		check_say(FINDING_OK, "samples", "%s has been made exact", path);
		input_deinit(&input);
		return;
	}
	map = load_matching(&input.survey);
	if (kmapx_audit_run(&audit, &input.recording, &input.survey, map, &error))
		cli_fail(&error);
	for (size_t i = 0; i < audit.flaws.count; i++)
		say_flaw(&audit.flaws.at[i]);
	check_say(audit.nr_samples ? FINDING_PROBLEM : FINDING_OK, "samples",
		  "%" PRIu64 " of %" PRIu64 " kernel samples lie in a flawed part of a map%s",
		  audit.nr_samples, input.survey.nr_samples,
		  audit.nr_samples ? ": 'kmapx-perf inject' mends that" : "");
	free(audit.flaws.at);
	kmapx_map_destroy(map);
	input_deinit(&input);
}
