/* SPDX-License-Identifier: GPL-2.0-or-later */
/* .debug_frame, from x86-64's unwind rows. */
#ifndef KMAPX_DWARF_FRAMES_H
#define KMAPX_DWARF_FRAMES_H

#include "elf/image.h"
#include "extras.h"

void kmapx_frames_add(struct kmapx_image *image, const struct kmapx_extras *extras);

#endif
