/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Unwind rows for an x86-64 kernel that has frame pointers and no ORC tables. */
#ifndef KMAPX_UNWIND_PROLOGUES_H
#define KMAPX_UNWIND_PROLOGUES_H

#include "model/snapshot.h"
#include "unwind/orc.h"

/*
 * Appends the rows for @region's functions, whose code is @bytes. Returns -ENODATA, having
 * appended none, if it is the core's and was compiled without frame pointers; or -ENOMEM.
 */
int kmapx_prologues_add(struct kmapx_unwind *unwind, const struct kmapx_region *region,
			const uint8_t *bytes);

#endif
