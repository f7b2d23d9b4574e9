/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The linker's marks, such as __lock_text_start, by which "perf lock" tells a lock's caller from
 * its code. */
#ifndef KMAPX_PERF_MARKERS_H
#define KMAPX_PERF_MARKERS_H

#include "elf/image.h"

/* perf reads this table as well as .symtab. objdump doesn't, and so cuts no instruction at a mark.
 */
#define KMAPX_MARKERS_SECTION ".dynsym"

/* Adds those of the core's @text, which is the image's section @section. */
void kmapx_markers_add(struct kmapx_image *image, const struct kmapx_region *text,
		       uint16_t section);

#endif
