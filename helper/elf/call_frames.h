/* SPDX-License-Identifier: GPL-2.0-or-later */
/* .debug_frame, from unwind rows. */
#ifndef KMAPX_ELF_CALL_FRAMES_H
#define KMAPX_ELF_CALL_FRAMES_H

#include "elf/image.h"
#include "unwind/rows.h"

/*
 * Adds .debug_frame for the owner @only, or for all owners if that is NULL, and sets @image's entry
 * point. @unwind has the rows of each of @snap's owners. Returns false, having done nothing, if
 * there are no rows.
 */
bool kmapx_call_frames_add(struct kmapx_image *image, const struct kmapx_snapshot *snap,
			   const struct kmapx_unwind *unwind, const struct kmapx_owner *only);

#endif
