/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A perf.data that holds mappings and no samples. */
#ifndef KMAPX_PERF_MMAP_FILE_H
#define KMAPX_PERF_MMAP_FILE_H

#include "perf/mappings.h"

int kmapx_mmap_file_write(const struct kmapx_kernel *kernel, const struct kmapx_mappings *mappings,
			  bool mmap2, int fd, struct kmapx_error *error);

#endif
