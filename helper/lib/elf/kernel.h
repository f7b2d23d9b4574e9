/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One ELF file for a whole kernel, at its run-time addresses. */
#ifndef KMAPX_ELF_KERNEL_H
#define KMAPX_ELF_KERNEL_H

#include "elf/image.h"

uint8_t kmapx_symbol_elf_info(const struct kmapx_symbol *symbol);
bool kmapx_symbol_belongs_in_elf(const struct kmapx_symbol *symbol);
int kmapx_kernel_elf_write(const struct kmapx_map *map, int fd, struct kmapx_error *error);

#endif
