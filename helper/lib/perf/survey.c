// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <search.h>
#include <time.h>

#include "perf/survey.h"
#include "perf/symfile.h"

static int compare_ids(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct kmapx_build_id));
}

static int note_id(struct kmapx_survey *survey, const struct kmapx_build_id *id, bool is_kernel)
{
	struct kmapx_build_id *copy;

	if (!id->size || tfind(id, &survey->id_tree, compare_ids))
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

/* A plain MMAP record has no id, but the table may have one for its path. */
static void join_ids(struct kmapx_survey *survey)
{
	struct kmapx_mapping *module, *file;

	kmapx_array_for_each(module, &survey->modules)
		kmapx_array_for_each(file, &survey->files)
			if (!module->build_id.size && strcmp(module->path, file->path) == 0)
				module->build_id = file->build_id;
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
	if (survey->recording->big_endian != map->kernel.big_endian)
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

/*
 * By name, and by build-id if both have one. perf calls a module "[name]" or
 * "/folder/name.ko.xz".
 */
bool kmapx_mapping_names(const struct kmapx_mapping *mapping, const struct kmapx_owner *module)
{
	const char *at = mapping->path[0] == '/' ? strrchr(mapping->path, '/') + 1 :
						   mapping->path + 1;

	at = kmapx_skip_module_name(at, module->name);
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
bool kmapx_mapping_describes(const struct kmapx_mapping *mapping, const struct kmapx_map *map,
			     const struct kmapx_owner *module)
{
	const struct kmapx_region *region = kmapx_map_region_at(map, mapping->start);

	return ((region && region->owner == module) || mapping->start == module->base) &&
	       kmapx_mapping_names(mapping, module);
}

bool kmapx_survey_lists(const struct kmapx_survey *survey, const struct kmapx_map *map,
			const struct kmapx_owner *module)
{
	const struct kmapx_mapping *mapping;

	kmapx_array_for_each(mapping, &survey->modules)
		if (kmapx_mapping_describes(mapping, map, module))
			return true;
	return false;
}
