/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A build-id, and how to find one among ELF notes. */
#ifndef KMAPX_BUILD_ID_H
#define KMAPX_BUILD_ID_H

#include "portable.h"

/* The longest id that the kernel and perf handle. */
#define KMAPX_BUILD_ID_MAX 20

struct kmapx_build_id {
	u8 size; /* 0 if unknown */
	u8 bytes[KMAPX_BUILD_ID_MAX];
};

/* Returns false, and leaves @id as it is, unless @notes have a build-id. They may be cut short. */
bool kmapx_build_id_from_notes(struct kmapx_build_id *id, const u8 *notes, size_t size,
			       bool big_endian);

#endif
