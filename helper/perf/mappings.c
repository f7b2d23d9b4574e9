// SPDX-License-Identifier: GPL-2.0-or-later
/* Works out the range and the path that perf gets for the core and for each module. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "alloc/alloc.h"
#include "format/escape.h"
#include "perf/data/format.h"
#include "perf/mappings.h"
#include "sizes/debug_files.h"

/* perf finds the KASLR slide by comparing one symbol's address with the file's. */
int kmapx_mapping_of_core(const struct kmapx_snapshot *snap, struct kmapx_mapping *mapping,
			  struct kmapx_error *error)
{
	const struct kmapx_region *text = kmapx_owner_region(kmapx_core(snap), KMAPX_TEXT);
	const struct kmapx_entry *reference = kmapx_core_reference(snap);
	const struct kmapx_region *last = text;

	if (!text)
		return kmapx_fail(error, ENODATA, "%s: vmlinux has no text", snap->origin);
	for (const struct kmapx_region *next = text; next < snap->regions.at + snap->regions.count;
	     next++) {
		if (next->kind == KMAPX_PERCPU_AREA)
			continue;
		if (next->owner != text->owner)
			break;
		if (next->kind == KMAPX_TEXT)
			last = next;
	}
	*mapping = (struct kmapx_mapping){
		.start = text->start,
		.size = last->start - text->start + last->size,
		.pgoff = reference ? reference->address : 0,
		.build_id = snap->kernel.build_id,
		.is_core = true,
	};
	if (asprintf(&mapping->path, PERF_KERNEL_NAME "%s",
		     reference ? kmapx_entry_name(text->owner, reference) : "") < 0) {
		mapping->path = NULL;
		return kmapx_fail_memory(error);
	}
	return 0;
}

/* "FOLDER/NAME.SUFFIX", to free(), in which the name stays one component. */
char *kmapx_mapping_path(const char *folder, const char *name, const char *suffix)
{
	char *safe = kmapx_name_escape(name, KMAPX_ESCAPE_TERMINAL | KMAPX_ESCAPE_SLASH),
	     *path = NULL;

	if (safe && asprintf(&path, "%s/%s%s", folder, safe, suffix) < 0)
		path = NULL;
	free(safe);
	return path;
}

/* Where no file is found, perf still needs a path that ends in .ko. */
static char *module_path(struct kmapx_ko_finder *finder, const struct kmapx_owner *module,
			 struct kmapx_inputs *inputs)
{
	const struct kmapx_snapshot *snap = module->snapshot;
	char *path = NULL, *folder;

	xcheck(kmapx_ko_locate(finder, module, inputs, &path));
	if (path)
		return path;
	folder = kmapx_mapping_path("/lib/modules",
				    snap->kernel.release ? snap->kernel.release : "unknown", "");
	if (folder)
		path = kmapx_mapping_path(folder, module->name, ".ko");
	free(folder);
	return path;
}

/* perf takes a .ko's mapping to start at .text, whatever its pgoff says. */
static bool module_range(const struct kmapx_owner *module, const struct kmapx_region *first_text,
			 struct kmapx_mapping *mapping)
{
	const struct kmapx_region *text = module->has_text ? NULL : first_text;

	*mapping = (struct kmapx_mapping){
		.start = text ? text->start : module->text_start,
		.size = text ? text->size : module->text_size,
		.build_id = module->build_id,
	};
	return mapping->size > 0;
}

static int add_mapping(struct kmapx_mappings *mappings, struct kmapx_mapping mapping,
		       struct kmapx_error *error)
{
	int err = 0;

	if (mapping.path && strlen(mapping.path) >= PATH_MAX)
		err = kmapx_fail(error, ENAMETOOLONG,
				 "a module's name is too long for perf: %.80s...", mapping.path);
	else if (!mapping.path || kmapx_array_push(&mappings->list, mapping))
		err = kmapx_fail_memory(error);
	if (err)
		free(mapping.path);
	return err;
}

static int compare_mappings(const void *left, const void *right)
{
	const struct kmapx_mapping *a = left, *b = right;

	return KMAPX_COMPARE(a->start, b->start);
}

/* Leaves the core first, as perf writes it, and the modules by address. */
static int sort_and_check(struct kmapx_mappings *mappings, const struct kmapx_snapshot *snap,
			  struct kmapx_error *error)
{
	struct kmapx_mapping *at = mappings->list.at, core;
	size_t core_index = 0;

	kmapx_array_sort(&mappings->list, compare_mappings);
	for (size_t i = 1; i < mappings->list.count; i++) {
		if (at[i].start - at[i - 1].start < at[i - 1].size)
			return kmapx_fail(error, EINVAL,
					  "%s: the text of %s and %s overlaps at 0x%" PRIx64,
					  snap->origin, at[i - 1].path, at[i].path, at[i].start);
		if (at[i].is_core)
			core_index = i;
	}
	if (!core_index)
		return 0;
	core = at[core_index];
	memmove(at + 1, at, core_index * sizeof(*at));
	at[0] = core;
	return 0;
}

/* Needs kmapx_mappings_deinit() even after a failure. */
int kmapx_mappings_init(struct kmapx_mappings *mappings, const struct kmapx_snapshot *snap,
			struct kmapx_error *error)
{
	struct kmapx_ko_finder *finder = xcheck_pointer(kmapx_ko_finder_create(snap));
	struct kmapx_mapping mapping;
	int err;

	*mappings = (struct kmapx_mappings){ 0 };
	err = kmapx_mapping_of_core(snap, &mapping, error);
	if (!err)
		err = add_mapping(mappings, mapping, error);
	/* A folder may have been saved without kallsyms. */
	if (err == -ENODATA && !snap->caps.has_exact_regions && snap->modules.count)
		err = 0;
	for (size_t i = 0; !err && i < snap->modules.count; i++) {
		if (!module_range(snap->modules.at[i],
				  kmapx_owner_region(snap->modules.at[i], KMAPX_TEXT), &mapping))
			continue;
		if (!snap->caps.has_exact_regions && !snap->modules.at[i]->has_text) {
			mappings->nr_unsure++;
			if (!snap->modules.at[i]->has_base)
				continue;
		}
		mapping.path = module_path(finder, snap->modules.at[i], &mappings->inputs);
		err = add_mapping(mappings, mapping, error);
	}
	kmapx_ko_finder_destroy(finder);
	return err ? err : sort_and_check(mappings, snap, error);
}

void kmapx_mappings_deinit(struct kmapx_mappings *mappings)
{
	struct kmapx_mapping *mapping;

	kmapx_array_for_each(mapping, &mappings->list)
		free(mapping->path);
	free(mappings->list.at);
	free(mappings->inputs.files.at);
}
