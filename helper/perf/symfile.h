/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The ELF file that perf reads for one executable region. Its build-id is
 * derived from its symbols: under the real one it would stand in for the real
 * file in other recordings.
 */
#ifndef KMAPX_PERF_SYMFILE_H
#define KMAPX_PERF_SYMFILE_H

#include "model/snapshot.h"

int kmapx_symfile_id(const struct kmapx_region *region, struct kmapx_build_id *id,
		     struct kmapx_error *error);
bool kmapx_symfile_is_derived(const struct kmapx_build_id *id);

struct kmapx_symfile {
	const struct kmapx_kernel *kernel;
	const struct kmapx_region *region;
	struct kmapx_build_id id;
};

/* @code is the region's bytes, or NULL. */
int kmapx_symfile_write(const struct kmapx_symfile *file, const uint8_t *code, int fd,
			struct kmapx_error *error);

#endif
