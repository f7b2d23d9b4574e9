/* SPDX-License-Identifier: GPL-2.0-or-later */
/* DWARF types, prototypes and per-CPU variables, from BTF; and the BTF itself. */
#ifndef KMAPX_DWARF_TYPES_H
#define KMAPX_DWARF_TYPES_H

#include "elf/image.h"
#include "extras.h"

void kmapx_types_add(struct kmapx_image *image, const struct kmapx_map *map,
		     const struct kmapx_extras *extras);

#endif
