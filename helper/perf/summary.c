// SPDX-License-Identifier: GPL-2.0-or-later
/* Gathers a recording's times, mappings and ids, and holds them to a snapshot. */
#include <inttypes.h>
#include <limits.h>
#include <search.h>
#include <time.h>

#include "perf/summary.h"
#include "perf/symfile.h"

static int compare_ids(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct kmapx_build_id));
}

bool kmapx_summary_has_id(const struct kmapx_summary *summary, const struct kmapx_build_id *id)
{
	return tfind(id, &summary->id_tree, compare_ids);
}

bool kmapx_summary_needs_file(const struct kmapx_summary *summary, const struct kmapx_build_id *id)
{
	return kmapx_symfile_is_derived(id) || kmapx_build_id_equal(id, &summary->core.build_id);
}

static int note_id(struct kmapx_summary *summary, const struct kmapx_build_id *id, bool is_kernel)
{
	struct kmapx_build_id *copy;

	if (!id->size || kmapx_summary_has_id(summary, id))
		return 0;
	copy = malloc(sizeof(*copy));
	if (copy)
		*copy = *id;
	if (!copy || !tsearch(copy, &summary->id_tree, compare_ids)) {
		free(copy);
		return -ENOMEM;
	}
	return is_kernel ? kmapx_array_push(&summary->kernel_ids, *id) :
			   kmapx_array_push(&summary->user_ids, *id);
}

bool kmapx_path_is_ours(const char *path)
{
	return path[0] == '/' && strstr(path, KMAPX_PERF_FOLDER "/");
}

/* A path in a cache of its own is "CACHE/kmapx/ID/NAME". */
static int note_our_mapping(struct kmapx_summary *summary, const struct kmapx_mapping *mapping)
{
	const char *id = strstr(mapping->path, kmapx_build_id_format(&mapping->build_id).text);
	const size_t between = strlen(KMAPX_PERF_FOLDER "/");

	summary->is_exact = true;
	if (summary->own_cache || !id || (size_t)(id - mapping->path) <= between)
		return 0;
	summary->own_cache = strndup(mapping->path, (size_t)(id - mapping->path) - between);
	return summary->own_cache ? 0 : -ENOMEM;
}

static int note_range(struct kmapx_summary *summary, uint64_t start, uint64_t size)
{
	struct kmapx_mapped_range range = { start, start + size - 1 };

	if (!size)
		return 0;
	if (range.last < start)
		range.last = UINT64_MAX;
	return kmapx_array_push(&summary->mapped, range);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct kmapx_mapped_range *a = left, *b = right;

	return KMAPX_COMPARE(a->first, b->first);
}

static void merge_ranges(struct kmapx_summary *summary)
{
	struct kmapx_mapped_range *range, *kept = summary->mapped.at;

	if (!summary->mapped.count)
		return;
	kmapx_array_sort(&summary->mapped, compare_ranges);
	kmapx_array_for_each(range, &summary->mapped) {
		if (range->first > kept->last)
			*++kept = *range;
		else if (range->last > kept->last)
			kept->last = range->last;
	}
	summary->mapped.count = (size_t)(kept - summary->mapped.at) + 1;
}

bool kmapx_summary_maps(const struct kmapx_summary *summary, uint64_t address)
{
	size_t end;

	if (address - summary->core.start < summary->core.size)
		return true;
	kmapx_array_bisect(end, &summary->mapped, summary->mapped.at[end].first <= address);
	return end && address <= summary->mapped.at[end - 1].last;
}

static int note_kernel_mapping(struct kmapx_summary *summary, const struct kmapx_record *record,
			       struct kmapx_mapping mapping)
{
	if (mapping.is_core && !mapping.build_id.size)
		mapping.build_id = summary->core.build_id;
	if (mapping.is_core)
		summary->core.build_id = mapping.build_id;
	if (mapping.is_core && record->type == PERF_USER_BUILD_ID)
		return 0;
	if (mapping.is_core)
		summary->has_plain_mmap = record->type == PERF_RECORD_MMAP;
	if (!mapping.is_core && kmapx_symfile_is_derived(&mapping.build_id) &&
	    note_our_mapping(summary, &mapping))
		return -ENOMEM;
	if (!mapping.is_core && note_range(summary, mapping.start, mapping.size))
		return -ENOMEM;
	mapping.path = strdup(mapping.path);
	if (!mapping.path)
		return -ENOMEM;
	if (mapping.is_core) {
		free(summary->core.path);
		summary->core = mapping;
	} else if (record->type == PERF_USER_BUILD_ID ?
			   kmapx_array_push(&summary->files, mapping) :
			   kmapx_array_push(&summary->modules, mapping)) {
		free(mapping.path);
		return -ENOMEM;
	}
	return 0;
}

static int compare_paths(const void *left, const void *right)
{
	const struct kmapx_mapping *a = left, *b = right;

	return strcmp(a->path, b->path);
}

/* A plain MMAP record has no id, but the table may have one for its path. */
static void join_ids(struct kmapx_summary *summary)
{
	struct kmapx_mapping *module;

	if (!summary->files.count)
		return;
	kmapx_array_sort(&summary->files, compare_paths);
	kmapx_array_for_each(module, &summary->modules) {
		const struct kmapx_mapping *file = bsearch(module, summary->files.at,
							   summary->files.count, sizeof(*file),
							   compare_paths);

		if (file && !module->build_id.size)
			module->build_id = file->build_id;
	}
}

/* What is left is perf's own view of the modules. */
static void drop_our_mappings(struct kmapx_summary *summary)
{
	struct kmapx_mapping *module;
	size_t kept = 0;

	kmapx_array_for_each(module, &summary->modules) {
		if (kmapx_symfile_is_derived(&module->build_id))
			free(module->path);
		else
			summary->modules.at[kept++] = *module;
	}
	summary->modules.count = kept;
}

/* The feature is a length of four bytes, and a string that is padded to it. */
static int note_release(struct kmapx_summary *summary, const uint8_t *feature, size_t size)
{
	if (size <= 4 || !feature[4] || summary->release)
		return 0;
	summary->release = strndup((const char *)feature + 4, size - 4);
	return summary->release ? 0 : -ENOMEM;
}

/* A pipe has its features as records. */
static int read_release(struct kmapx_summary *summary, struct kmapx_error *error)
{
	struct kmapx_file_part part = summary->recording->features[PERF_FEATURE_OSRELEASE];
	struct kmapx_bytes bytes = { 0 };
	int err;

	part.size = part.size < NAME_MAX ? part.size : NAME_MAX;
	err = kmapx_recording_read(summary->recording, part, &bytes, error);
	if (!err && note_release(summary, bytes.data.at, bytes.data.count))
		err = kmapx_fail_memory(error);
	kmapx_bytes_deinit(&bytes);
	return err;
}

static int visit(void *context, const struct kmapx_record *record, struct kmapx_error *error)
{
	struct kmapx_summary *summary = context;
	struct kmapx_mapping mapping;
	struct kmapx_ksymbol ksymbol;

	if (record->type == PERF_RECORD_SAMPLE && kmapx_record_is_kernel(record)) {
		summary->nr_samples++;
		if (record->time && (!summary->first_time || record->time < summary->first_time))
			summary->first_time = record->time;
		if (record->time > summary->last_time)
			summary->last_time = record->time;
	} else if (kmapx_record_is_feature(summary->recording, record, PERF_FEATURE_OSRELEASE)) {
		if (note_release(summary, record->bytes + PERF_FEATURE_DATA,
				 record->size - PERF_FEATURE_DATA))
			return kmapx_fail_memory(error);
	} else if (kmapx_record_ksymbol(summary->recording, record, &ksymbol)) {
		if (kmapx_path_is_ours(ksymbol.name)) {
			summary->is_exact = true;
			summary->is_unvouched |= strcmp(ksymbol.name, KMAPX_UNVOUCHED_MARK) == 0;
			return 0;
		}
		ksymbol.name = NULL;
		if (kmapx_array_push(&summary->ksymbols, ksymbol) ||
		    note_range(summary, ksymbol.start, ksymbol.size))
			return kmapx_fail_memory(error);
	} else if (kmapx_record_mapping(summary->recording, record, &mapping)) {
		if (note_id(summary, &mapping.build_id, kmapx_record_is_kernel(record)) ||
		    (kmapx_record_kernel_mapping(summary->recording, record, &mapping) &&
		     note_kernel_mapping(summary, record, mapping)))
			return kmapx_fail_memory(error);
	}
	return 0;
}

int kmapx_summary_init(struct kmapx_summary *summary, struct kmapx_recording *recording,
		       struct kmapx_error *error)
{
	const struct kmapx_attr *attr;
	int err;

	*summary = (struct kmapx_summary){ .recording = recording, .has_times = true };
	err = read_release(summary, error);
	if (!err)
		err = kmapx_recording_walk_build_ids(recording, visit, summary, error);
	if (!err)
		err = kmapx_recording_walk(recording, visit, summary, error);
	if (err)
		return err;
	join_ids(summary);
	drop_our_mappings(summary);
	merge_ranges(summary);
	summary->clock = recording->attrs.at[0].clock;
	kmapx_array_for_each(attr, &recording->attrs) {
		summary->has_times &= attr->sample_id_all &&
				      (attr->sample_type & PERF_SAMPLE_TIME) &&
				      attr->clock == summary->clock;
		summary->has_fields |= (attr->sample_type & PERF_SAMPLE_RAW) != 0;
		summary->has_data |= (attr->sample_type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW)) !=
				     0;
	}
	summary->is_exact |= kmapx_symfile_is_derived(&summary->core.build_id);
	return 0;
}

void kmapx_summary_deinit(struct kmapx_summary *summary)
{
	for (size_t i = 0; i < summary->modules.count; i++)
		free(summary->modules.at[i].path);
	for (size_t i = 0; i < summary->files.count; i++)
		free(summary->files.at[i].path);
	free(summary->files.at);
	free(summary->modules.at);
	free(summary->release);
	free(summary->own_cache);
	free(summary->ksymbols.at);
	free(summary->mapped.at);
	free(summary->core.path);
	free(summary->kernel_ids.at);
	free(summary->user_ids.at);
	tdestroy(summary->id_tree, free);
}

/* Fails if the recording is of another kernel or boot than @snap. */
int kmapx_summary_check_kernel(const struct kmapx_summary *summary,
			       const struct kmapx_snapshot *snap, struct kmapx_error *error)
{
	const struct kmapx_mapping *core = &summary->core;
	const struct kmapx_entry *reference = NULL;
	const char *path = summary->recording->path;

	if (!kmapx_symfile_is_derived(&core->build_id) &&
	    kmapx_build_ids_differ(&core->build_id, &snap->kernel.build_id))
		return kmapx_fail(error, EINVAL,
				  "%s and %s are from different kernels: build-ids %s and %s", path,
				  snap->origin, kmapx_build_id_format(&core->build_id).text,
				  kmapx_build_id_format(&snap->kernel.build_id).text);
	if (summary->release && snap->kernel.release &&
	    strcmp(summary->release, snap->kernel.release) != 0)
		return kmapx_fail(error, EINVAL,
				  "%s and %s are from different kernels: releases %s and %s", path,
				  snap->origin, summary->release, snap->kernel.release);
	if (snap->kernel.arch && summary->recording->big_endian != snap->kernel.big_endian)
		return kmapx_fail(error, EINVAL,
				  "%s and %s are from machines of different byte order", path,
				  snap->origin);
	if (core->path && core->pgoff)
		reference = kmapx_core_entry(snap, core->path + strlen(PERF_KERNEL_NAME));
	if (reference && reference->address != core->pgoff)
		return kmapx_fail(error, EINVAL,
				  "%s and %s are from different boots: %s is at 0x%" PRIx64
				  " and at 0x%" PRIx64,
				  path, snap->origin, core->path + strlen(PERF_KERNEL_NAME),
				  core->pgoff, reference->address);
	return 0;
}

/* perf calls a module "[name]" or "/folder/name.ko.xz". */
static const char *file_name(const struct kmapx_mapping *mapping)
{
	return mapping->path[0] == '/' ? strrchr(mapping->path, '/') + 1 : mapping->path + 1;
}

/* By name, and by build-id if both have one. */
bool kmapx_mapping_names(const struct kmapx_mapping *mapping, const struct kmapx_owner *module)
{
	const char *at = kmapx_skip_module_name(file_name(mapping), module->name);

	return at && (*at == ']' || kmapx_starts_with(at, ".ko")) &&
	       !kmapx_build_ids_differ(&mapping->build_id, &module->build_id);
}

bool kmapx_summary_is_on_our_clocks(const struct kmapx_summary *summary)
{
	return summary->has_times && (summary->clock == -1 || summary->clock == CLOCK_MONOTONIC);
}

uint64_t kmapx_summary_time(const struct kmapx_summary *summary, struct kmapx_time time)
{
	return summary->clock == CLOCK_MONOTONIC ? time.mono_ns : time.local_ns;
}

/* perf's record starts at the module's base or at its .text. */
const struct kmapx_owner *kmapx_mapping_module(const struct kmapx_mapping *mapping,
					       const struct kmapx_snapshot *snap)
{
	const struct kmapx_region *region = kmapx_region_find(snap, mapping->start);
	const char *file = file_name(mapping), *suffix = strstr(file, ".ko");
	const struct kmapx_owner *module;
	char name[NAME_MAX + 1];

	snprintf(name, sizeof(name), "%.*s",
		 (int)(suffix ? (size_t)(suffix - file) : strcspn(file, "]")), file);
	module = kmapx_module_find(snap, name);
	if (!module || !kmapx_mapping_names(mapping, module))
		return NULL;
	if ((region && region->owner == module) || mapping->start == module->base)
		return module;
	/* kallsyms alone gives neither address, only symbols that follow them. */
	return !snap->caps.has_exact_regions && !module->has_base &&
			       kmapx_symtab_range(module->symtab, mapping->start, mapping->size)
				       .count ?
		       module :
		       NULL;
}
