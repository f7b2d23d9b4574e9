// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Gives each span its file's id and path. perf knows a module by its name alone, so each file
 * needs its own: "xfs.ko", "xfs.init.ko", and "xfs.2.ko" for another build.
 */
#include <search.h>

#include "perf/mappings.h"
#include "perf/symfile.h"
#include "perf/timeline.h"

static int compare_spans(const void *left, const void *right)
{
	const struct kmapx_span *a = left, *b = right;
	int order = KMAPX_COMPARE(b->mapping.is_core, a->mapping.is_core);

	if (!order)
		order = KMAPX_COMPARE(a->region.owner->type, b->region.owner->type);
	if (!order)
		order = strcmp(a->region.owner->name, b->region.owner->name);
	if (!order)
		order = KMAPX_COMPARE(a->region.kind, b->region.kind);
	if (!order)
		order = KMAPX_COMPARE(a->from, b->from);
	return order ? order : KMAPX_COMPARE(a->region.start, b->region.start);
}

/* The files of one name and kind of region. */
struct builds {
	/* Of the first span that has each. */
	void *tree;
	unsigned int count;
};

static int compare_builds(const void *left, const void *right)
{
	const struct kmapx_span *a = left, *b = right;

	return memcmp(&a->mapping.build_id, &b->mapping.build_id, sizeof(a->mapping.build_id));
}

static void keep_span(void *span)
{
}

static char *make_path(const struct kmapx_span *span, const char *own_cache)
{
	unsigned int kind = span->region.kind;
	char suffix[64] = "", *folder = NULL, *path;

	if (kind != KMAPX_TEXT)
		snprintf(suffix, sizeof(suffix), ".%s",
			 kind == KMAPX_INIT_TEXT ? "init" : kmapx_region_kind(&span->region));
	snprintf(suffix + strlen(suffix), sizeof(suffix) - strlen(suffix),
		 span->build > 1 ? ".%u.ko" : ".ko", span->build);
	if (own_cache && asprintf(&folder, "%s" KMAPX_PERF_FOLDER "/%s", own_cache,
				  kmapx_build_id_format(&span->mapping.build_id).text) < 0)
		return NULL;
	path = kmapx_mapping_path(folder ? folder : KMAPX_PERF_FOLDER, span->region.owner->name,
				  suffix);
	free(folder);
	return path;
}

static int name_span(struct kmapx_span *span, struct builds *builds, const char *own_cache,
		     struct kmapx_error *error)
{
	struct kmapx_symfile file = { .region = &span->named };
	const struct kmapx_span **first;
	int err = kmapx_symfile_derive_id(&file, error);

	if (err)
		return err;
	span->mapping = (struct kmapx_mapping){ .start = span->region.start,
						.size = span->region.size,
						.build_id = file.id };
	first = (const struct kmapx_span **)tsearch(span, &builds->tree, compare_builds);
	if (!first)
		return kmapx_fail_memory(error);
	span->is_first_use = *first == span;
	span->first_use = (*first)->first_use;
	span->build = span->is_first_use ? ++builds->count : (*first)->build;
	span->mapping.path = make_path(span, own_cache);
	if (!span->mapping.path)
		return kmapx_fail_memory(error);
	if (strlen(span->mapping.path) > KMAPX_PERF_PATH_MAX)
		return kmapx_fail(error, ENAMETOOLONG,
				  "a module's name is too long for perf: %.80s...",
				  span->mapping.path);
	return 0;
}

int kmapx_timeline_core_id(const struct kmapx_snapshot *snap, struct kmapx_build_id *id,
			   struct kmapx_error *error)
{
	struct kmapx_region region;
	struct kmapx_symfile file = { .region = &region, .is_core = true };
	struct kmapx_mapping mapping;
	int err = kmapx_mapping_of_core(snap, &mapping, error);

	if (err)
		return err;
	free(mapping.path);
	region = kmapx_core_region(snap, &mapping);
	err = kmapx_symfile_derive_id(&file, error);
	*id = file.id;
	return err;
}

int kmapx_timeline_name(struct kmapx_timeline *timeline, const struct kmapx_timeline_input *input,
			struct kmapx_error *error)
{
	struct builds builds = { 0 };
	int err = kmapx_timeline_core_id(input->snap, &timeline->derived_core_id, error);

	kmapx_array_sort(&timeline->spans, compare_spans);
	if (!input->has_vmlinux)
		timeline->spans.at[0].mapping.build_id = timeline->derived_core_id;
	for (size_t i = 1; !err && i < timeline->spans.count; i++) {
		struct kmapx_span *span = &timeline->spans.at[i];

		if (span->region.kind != span[-1].region.kind ||
		    strcmp(span->region.owner->name, span[-1].region.owner->name) != 0) {
			tdestroy(builds.tree, keep_span);
			builds = (struct builds){ 0 };
		}
		span->first_use = i;
		err = name_span(span, &builds, input->own_cache, error);
	}
	tdestroy(builds.tree, keep_span);
	return err;
}
