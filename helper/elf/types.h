/* SPDX-License-Identifier: GPL-2.0-or-later */
/* DWARF types, prototypes and variables, from BTF; and the BTF itself. */
#ifndef KMAPX_ELF_TYPES_H
#define KMAPX_ELF_TYPES_H

#include "elf/image.h"
#include "types/types.h"

/* Unless @only is NULL, the other owners give their types, but no functions or variables. */
void kmapx_types_add(struct kmapx_image *image, const struct kmapx_types *types,
		     const struct kmapx_owner *only);

#endif
