/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes a compressed tar archive. */
#ifndef KMAPX_UTIL_TAR_H
#define KMAPX_UTIL_TAR_H

#include <stdint.h>
#include <time.h>

#include "util/error.h"

struct kmapx_tar {
	/* Every member lies in this folder, and has this time. */
	const char *folder;
	time_t time;
	/* The compressor as libarchive names it, and its options in libarchive's form or NULL. */
	const char *compressor, *options;

	/* Private to tar.c. */
	void *archive;
};

/* For a @tar that has its public fields. Needs _finish() even after a failure. */
int kmapx_tar_start(struct kmapx_tar *tar, int fd, struct kmapx_error *error);
/* Starts a file of @size bytes that only its owner may read; or with a @target, a link. */
int kmapx_tar_add(struct kmapx_tar *tar, const char *path, const char *target, uint64_t size,
		  struct kmapx_error *error);
int kmapx_tar_write(struct kmapx_tar *tar, const void *bytes, size_t size,
		    struct kmapx_error *error);
/* @err is the result so far. Returns that, or else its own. */
int kmapx_tar_finish(struct kmapx_tar *tar, int err, struct kmapx_error *error);

#endif
