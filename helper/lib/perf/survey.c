// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <limits.h>
#include <search.h>
#include <time.h>

#include "perf/survey.h"
#include "perf/symfile.h"

static int compare_ids(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct kmapx_build_id));
}

bool kmapx_survey_has_id(const struct kmapx_survey *survey, const struct kmapx_build_id *id)
{
	return tfind(id, &survey->id_tree, compare_ids);
}

static int note_id(struct kmapx_survey *survey, const struct kmapx_build_id *id, bool is_kernel)
{
	struct kmapx_build_id *copy;

	if (!id->size || kmapx_survey_has_id(survey, id))
		return 0;
	copy = malloc(sizeof(*copy));
	if (copy)
		*copy = *id;
	if (!copy || !tsearch(copy, &survey->id_tree, compare_ids)) {
		free(copy);
		return -ENOMEM;
	}
	return is_kernel ? kmapx_array_push(&survey->kernel_ids, *id) :
			   kmapx_array_push(&survey->user_ids, *id);
}

static int note_kernel_mapping(struct kmapx_survey *survey, const struct kmapx_record *record,
			       struct kmapx_mapping mapping)
{
	if (mapping.is_core && !mapping.build_id.size)
		mapping.build_id = survey->core.build_id;
	if (mapping.is_core)
		survey->core.build_id = mapping.build_id;
	if (mapping.is_core ? record->type == PERF_USER_BUILD_ID :
			      kmapx_symfile_is_derived(&mapping.build_id))
		return 0;
	mapping.path = strdup(mapping.path);
	if (!mapping.path)
		return -ENOMEM;
	if (mapping.is_core) {
		free(survey->core.path);
		survey->core = mapping;
	} else if (record->type == PERF_USER_BUILD_ID ?
			   kmapx_array_push(&survey->files, mapping) :
			   kmapx_array_push(&survey->modules, mapping)) {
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
static void join_ids(struct kmapx_survey *survey)
{
	struct kmapx_mapping *module;

	if (!survey->files.count)
		return;
	kmapx_array_sort(&survey->files, compare_paths);
	kmapx_array_for_each(module, &survey->modules) {
		const struct kmapx_mapping *file = bsearch(module, survey->files.at,
							   survey->files.count, sizeof(*file),
							   compare_paths);

		if (file && !module->build_id.size)
			module->build_id = file->build_id;
	}
}

/* The feature is a length of four bytes, and a string that is padded to it. */
static int note_release(struct kmapx_survey *survey, const uint8_t *feature, size_t size)
{
	if (size <= 4 || !feature[4] || survey->release)
		return 0;
	survey->release = strndup((const char *)feature + 4, size - 4);
	return survey->release ? 0 : -ENOMEM;
}

/* A pipe has its features as records. */
static int read_release(struct kmapx_survey *survey, struct kmapx_error *error)
{
	struct kmapx_extent part = survey->recording->features[PERF_FEATURE_OSRELEASE];
	struct kmapx_bytes bytes = { 0 };
	int err;

	part.size = part.size < NAME_MAX ? part.size : NAME_MAX;
	err = kmapx_recording_read(survey->recording, part, &bytes, error);
	if (!err && note_release(survey, bytes.data.at, bytes.data.count))
		err = kmapx_fail_memory(error);
	kmapx_bytes_deinit(&bytes);
	return err;
}

static int visit(void *context, const struct kmapx_record *record, struct kmapx_error *error)
{
	struct kmapx_survey *survey = context;
	struct kmapx_mapping mapping;

	if (record->type == PERF_RECORD_SAMPLE && kmapx_record_is_kernel(record)) {
		survey->nr_samples++;
		if (record->time && (!survey->first_time || record->time < survey->first_time))
			survey->first_time = record->time;
		if (record->time > survey->last_time)
			survey->last_time = record->time;
	} else if (kmapx_record_is_feature(survey->recording, record, PERF_FEATURE_OSRELEASE)) {
		if (note_release(survey, record->bytes + PERF_FEATURE_DATA,
				 record->size - PERF_FEATURE_DATA))
			return kmapx_fail_memory(error);
	} else if (kmapx_record_mapping(survey->recording, record, &mapping)) {
		if (note_id(survey, &mapping.build_id, kmapx_record_is_kernel(record)) ||
		    (kmapx_record_kernel_mapping(survey->recording, record, &mapping) &&
		     note_kernel_mapping(survey, record, mapping)))
			return kmapx_fail_memory(error);
	}
	return 0;
}

int kmapx_survey_init(struct kmapx_survey *survey, struct kmapx_recording *recording,
		      struct kmapx_error *error)
{
	const struct kmapx_attr *attr;
	int err;

	*survey = (struct kmapx_survey){ .recording = recording, .has_times = true };
	err = read_release(survey, error);
	if (!err)
		err = kmapx_recording_walk_build_ids(recording, visit, survey, error);
	if (!err)
		err = kmapx_recording_walk(recording, visit, survey, error);
	if (err)
		return err;
	join_ids(survey);
	survey->clock = recording->attrs.at[0].clock;
	kmapx_array_for_each(attr, &recording->attrs)
		survey->has_times &= attr->sample_id_all &&
				     (attr->sample_type & PERF_SAMPLE_TIME) &&
				     attr->clock == survey->clock;
	survey->is_exact = kmapx_symfile_is_derived(&survey->core.build_id);
	return 0;
}

void kmapx_survey_deinit(struct kmapx_survey *survey)
{
	for (size_t i = 0; i < survey->modules.count; i++)
		free(survey->modules.at[i].path);
	for (size_t i = 0; i < survey->files.count; i++)
		free(survey->files.at[i].path);
	free(survey->files.at);
	free(survey->modules.at);
	free(survey->release);
	free(survey->core.path);
	free(survey->kernel_ids.at);
	free(survey->user_ids.at);
	tdestroy(survey->id_tree, free);
}

/* An old perf pads a short id with zeros. */
static bool ids_agree(const struct kmapx_build_id *a, const struct kmapx_build_id *b)
{
	return !a->size || !b->size || memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

/* Fails if the recording is of another kernel or boot than @map. */
int kmapx_survey_check_kernel(const struct kmapx_survey *survey, const struct kmapx_map *map,
			      struct kmapx_error *error)
{
	const struct kmapx_mapping *core = &survey->core;
	const struct kmapx_symbol *reference = NULL;
	const char *path = survey->recording->path;

	if (!survey->is_exact && !ids_agree(&core->build_id, &map->kernel.build_id))
		return kmapx_fail(error, EINVAL,
				  "%s and %s are from different kernels: build-ids %s and %s", path,
				  map->origin, kmapx_build_id_format(&core->build_id).text,
				  kmapx_build_id_format(&map->kernel.build_id).text);
	if (survey->release && map->kernel.release &&
	    strcmp(survey->release, map->kernel.release) != 0)
		return kmapx_fail(error, EINVAL,
				  "%s and %s are from different kernels: releases %s and %s", path,
				  map->origin, survey->release, map->kernel.release);
	if (map->kernel.arch && survey->recording->big_endian != map->kernel.big_endian)
		return kmapx_fail(error, EINVAL,
				  "%s and %s are from machines of different byte order", path,
				  map->origin);
	if (core->path && core->pgoff)
		reference = kmapx_map_core_symbol(map, core->path + strlen(PERF_KERNEL_NAME));
	if (reference && reference->address != core->pgoff)
		return kmapx_fail(error, EINVAL,
				  "%s and %s are from different boots: %s is at 0x%" PRIx64
				  " and at 0x%" PRIx64,
				  path, map->origin, reference->name, core->pgoff,
				  reference->address);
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
	       ids_agree(&mapping->build_id, &module->build_id);
}

bool kmapx_survey_is_on_our_clocks(const struct kmapx_survey *survey)
{
	return survey->has_times && (survey->clock == -1 || survey->clock == CLOCK_MONOTONIC);
}

uint64_t kmapx_survey_time(const struct kmapx_survey *survey, struct kmapx_time time)
{
	return survey->clock == CLOCK_MONOTONIC ? time.mono_ns : time.local_ns;
}

/* perf's record starts at the module's base or at its .text. */
const struct kmapx_owner *kmapx_mapping_module(const struct kmapx_mapping *mapping,
					       const struct kmapx_map *map)
{
	const struct kmapx_region *region = kmapx_map_region_at(map, mapping->start);
	const char *file = file_name(mapping), *suffix = strstr(file, ".ko");
	const struct kmapx_owner *module;
	char name[NAME_MAX + 1];

	snprintf(name, sizeof(name), "%.*s",
		 (int)(suffix ? (size_t)(suffix - file) : strcspn(file, "]")), file);
	module = kmapx_map_module(map, name);
	if (!module || !kmapx_mapping_names(mapping, module))
		return NULL;
	if ((region && region->owner == module) || mapping->start == module->base)
		return module;
	/* kallsyms alone gives neither address, only symbols that follow them. */
	return map->kernel.bounds_only && !module->has_base &&
			       kmapx_map_symbols_in(map, module, mapping->start, mapping->size)
				       .count ?
		       module :
		       NULL;
}
