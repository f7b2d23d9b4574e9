/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One ELF file for a whole kernel, at its run-time addresses. */
#ifndef KMAPX_ELF_KERNEL_H
#define KMAPX_ELF_KERNEL_H

#include "elf/image.h"
#include "extras.h"

uint8_t kmapx_symbol_elf_info(const struct kmapx_symbol *symbol);
/* It takes the code out of @extras, which may be all zeros. */
int kmapx_kernel_elf_write(const struct kmapx_map *map, struct kmapx_extras *extras, int fd,
			   struct kmapx_error *error);

#endif
