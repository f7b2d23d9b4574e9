/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a first pass learns of a recording. */
#ifndef KMAPX_PERF_SURVEY_H
#define KMAPX_PERF_SURVEY_H

#include "map.h"
#include "perf/walk.h"

struct kmapx_survey {
	/* The kernel-mode samples. Both times are 0 if they have none. */
	uint64_t nr_samples, first_time, last_time;
	bool has_times;
	/* A clockid, or -1 for perf's own clock. */
	int clock;

	/* The kernel's release, if the recording says. */
	char *release;
	/* The core's record, with a NULL path if there is none, and the modules'. */
	struct kmapx_mapping core;
	KMAPX_ARRAY(struct kmapx_mapping) modules;
	/* Every id of a file that the recording names, once. */
	KMAPX_ARRAY(struct kmapx_build_id) kernel_ids, user_ids;
	/* Its kernel records are kmapx's. */
	bool is_exact;

	const struct kmapx_recording *recording;

	/* Private to survey.c. */
	KMAPX_ARRAY(struct kmapx_mapping) files;
	void *id_tree;
};

/* Needs _deinit() even after a failure. */
int kmapx_survey_init(struct kmapx_survey *survey, struct kmapx_recording *recording,
		      struct kmapx_error *error);
void kmapx_survey_deinit(struct kmapx_survey *survey);
int kmapx_survey_check_kernel(const struct kmapx_survey *survey, const struct kmapx_map *map,
			      struct kmapx_error *error);
bool kmapx_mapping_names(const struct kmapx_mapping *mapping, const struct kmapx_owner *module);
/* The module of @map that the record is for, by name and by place, or NULL. */
const struct kmapx_owner *kmapx_mapping_module(const struct kmapx_mapping *mapping,
					       const struct kmapx_map *map);
/* Whether the recording's times can be compared with a history's. */
bool kmapx_survey_is_on_our_clocks(const struct kmapx_survey *survey);
uint64_t kmapx_survey_time(const struct kmapx_survey *survey, struct kmapx_time time);
bool kmapx_survey_has_id(const struct kmapx_survey *survey, const struct kmapx_build_id *id);

#endif
