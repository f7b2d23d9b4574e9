/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A snapshot's text ranges as perf's MMAP records, for use with the stock vmlinux and .ko files. */
#ifndef KMAPX_PERF_MMAP_H
#define KMAPX_PERF_MMAP_H

#include "model/snapshot.h"
#include "perf/data.h"

struct kmapx_mappings {
	/* The core first, as perf writes it, and then the modules by address. */
	KMAPX_ARRAY(struct kmapx_mapping) list;
	/* Modules whose .text is unknown. They are listed from their base, or else left out. */
	size_t nr_without_text;
	/* The .ko files that were found. */
	struct kmapx_inputs inputs;
};

/* Needs _deinit() even after a failure. */
int kmapx_mappings_init(struct kmapx_mappings *mappings, const struct kmapx_snapshot *snap,
			struct kmapx_error *error);
void kmapx_mappings_deinit(struct kmapx_mappings *mappings);
/* Writes a perf.data with these records and no samples. Only MMAP2 records have build-ids. */
int kmapx_mappings_write(const struct kmapx_mappings *mappings, const struct kmapx_kernel *kernel,
			 bool mmap2, int fd, struct kmapx_error *error);
/* Prints the lines that "perf report -D" prints for the same records. */
void kmapx_mappings_print(const struct kmapx_mappings *mappings, bool mmap2, FILE *to);

/* Fills in the core's mapping, with a path to free(). Returns -ENODATA if the core has no text. */
int kmapx_mapping_of_core(const struct kmapx_snapshot *snap, struct kmapx_mapping *mapping,
			  struct kmapx_error *error);
/* Returns "FOLDER/NAMESUFFIX", to free(). @name is escaped so that it stays one component. */
char *kmapx_mapping_path(const char *folder, const char *name, const char *suffix);

#endif
