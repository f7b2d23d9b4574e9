/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which ranges perf should know of, to use with stock vmlinux and .ko files. */
#ifndef KMAPX_PERF_MAPPINGS_H
#define KMAPX_PERF_MAPPINGS_H

#include "model/snapshot.h"
#include "perf/data/record.h"

struct kmapx_mappings {
	KMAPX_ARRAY(struct kmapx_mapping) list;
	/* Modules with no known .text: listed from their base, or without one not at all. */
	size_t nr_unsure;
	/* The .ko files that were found. */
	struct kmapx_inputs inputs;
};

int kmapx_mappings_init(struct kmapx_mappings *mappings, const struct kmapx_snapshot *snap,
			struct kmapx_error *error);
void kmapx_mappings_deinit(struct kmapx_mappings *mappings);
int kmapx_mapping_of_core(const struct kmapx_snapshot *snap, struct kmapx_mapping *mapping,
			  struct kmapx_error *error);
char *kmapx_mapping_path(const char *folder, const char *name, const char *suffix);

/* All of the core that its mapping covers, as one region. */
static inline struct kmapx_region kmapx_core_region(const struct kmapx_snapshot *snap,
						    const struct kmapx_mapping *core)
{
	return (struct kmapx_region){ core->start, core->size, kmapx_core(snap),
				      .kind = KMAPX_TEXT };
}

#endif
