/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds perf's records. */
#ifndef KMAPX_PERF_DATA_RECORD_H
#define KMAPX_PERF_DATA_RECORD_H

#include "util/build_id.h"
#include "util/bytes.h"
#include "util/text.h"

/* One range of kernel memory, as perf is told of it. */
struct kmapx_mapping {
	uint64_t start, size, pgoff;
	char *path;
	struct kmapx_build_id build_id;
	bool is_core;
};

/* What ends every record but a sample, as the file's attr asks. */
struct kmapx_trailer {
	uint64_t sample_type; /* 0 without sample_id_all */
	uint64_t time;
};

void kmapx_record_mmap(struct kmapx_bytes *to, const struct kmapx_mapping *mapping, bool mmap2,
		       const struct kmapx_trailer *trailer);
void kmapx_record_unmap(struct kmapx_bytes *to, const struct kmapx_mapping *mapping,
			const struct kmapx_trailer *trailer);
void kmapx_record_build_id(struct kmapx_bytes *to, const struct kmapx_mapping *mapping);
void kmapx_record_print(FILE *to, const struct kmapx_mapping *mapping, bool mmap2);

#endif
