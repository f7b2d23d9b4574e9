/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Unwind rows for arm64 and s390x, from following every path through each function. */
#ifndef KMAPX_UNWIND_FOLLOW_H
#define KMAPX_UNWIND_FOLLOW_H

#include "unwind/frame.h"

/* NULL for any other machine. */
const struct kmapx_decoder *kmapx_decoder_for(const struct kmapx_kernel *kernel);
/* Appends rows for all of @region, whose code is @bytes. Returns 0 or -ENOMEM. */
int kmapx_follow_functions(struct kmapx_unwind *unwind, const struct kmapx_decoder *decoder,
			   const struct kmapx_region *region, const uint8_t *bytes);

#endif
