/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One ELF file for a whole kernel, at its run-time addresses. */
#ifndef KMAPX_ELF_KERNEL_H
#define KMAPX_ELF_KERNEL_H

#include "elf/image.h"

uint8_t kmapx_entry_elf_info(const struct kmapx_entry *symbol);
/*
 * It has whatever code, unwind rows and types @snap has, and undoes its slide. Unless @only is
 * NULL, it has the sections, symbols and build-id of that owner alone.
 */
int kmapx_kernel_elf_write(const struct kmapx_snapshot *snap, const struct kmapx_owner *only,
			   int fd, struct kmapx_error *error);

#endif
