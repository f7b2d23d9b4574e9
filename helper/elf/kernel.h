/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One ELF file for a whole kernel, at its run-time addresses. */
#ifndef KMAPX_ELF_KERNEL_H
#define KMAPX_ELF_KERNEL_H

#include "debuginfo.h"
#include "elf/image.h"

uint8_t kmapx_entry_elf_info(const struct kmapx_entry *symbol);
/*
 * It has whatever code, unwind rows and types @debug has, and undoes its slide. drgn takes a file
 * for each owner, and @for_drgn is that owner or NULL. A module's file has nothing of the others'.
 */
int kmapx_kernel_elf_write(const struct kmapx_debuginfo *debug, const struct kmapx_owner *for_drgn,
			   int fd, struct kmapx_error *error);

#endif
