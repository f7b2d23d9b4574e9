/* SPDX-License-Identifier: GPL-2.0-or-later */
/* .debug_frame, from unwind rows. */
#ifndef KMAPX_ELF_CALL_FRAMES_H
#define KMAPX_ELF_CALL_FRAMES_H

#include "elf/image.h"
#include "unwind/rows.h"

/* For all owners if @only is NULL. It sets the entry point too. Returns whether it had any rows. */
bool kmapx_call_frames_add(struct kmapx_image *image, const struct kmapx_snapshot *snap,
			   const struct kmapx_unwind *unwind, const struct kmapx_owner *only);

#endif
