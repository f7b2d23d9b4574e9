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
	uint32_t pid, tid;
};

/* A piece of code that comes or goes, and has no file. */
struct kmapx_ksymbol {
	uint64_t start, size, time;
	const char *name;
	bool goes;
};

void kmapx_record_mmap(struct kmapx_bytes *to, const struct kmapx_mapping *mapping, bool mmap2,
		       const struct kmapx_trailer *trailer);
void kmapx_record_put_ksymbol(struct kmapx_bytes *to, const struct kmapx_ksymbol *ksymbol,
			      const struct kmapx_trailer *trailer);
/* @chain is @count addresses, in the byte order of @to. */
void kmapx_record_deferred_chain(struct kmapx_bytes *to, uint64_t cookie, const uint8_t *chain,
				 size_t count, const struct kmapx_trailer *trailer);
void kmapx_record_build_id(struct kmapx_bytes *to, const struct kmapx_mapping *mapping);
void kmapx_record_print(FILE *to, const struct kmapx_mapping *mapping, bool mmap2);

#endif
