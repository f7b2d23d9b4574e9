/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The saved file that has types and unwind tables too. */
#ifndef KMAPX_CRASH_FULL_FILE_H
#define KMAPX_CRASH_FULL_FILE_H

#include "model/snapshot.h"

/* What a snapshot must have been asked for. Code is up to the caller. */
#define KMAPX_FULL_FEATURES                                                  \
	(KMAPX_FEATURE_BIT(KMAPX_HISTORY) | KMAPX_FEATURE_BIT(KMAPX_TYPES) | \
	 KMAPX_FEATURE_BIT(KMAPX_SLIDE) | KMAPX_FEATURE_BIT(KMAPX_UNWIND))

int kmapx_full_file_write(const struct kmapx_snapshot *snap, int fd, struct kmapx_error *error);
/* Its last step: the archive of @files, which describe @kernel, with a table of contents. */
int kmapx_full_file_pack(const struct kmapx_kernel *kernel, const struct kmapx_file_set *files,
			 int fd, struct kmapx_error *error);

#endif
