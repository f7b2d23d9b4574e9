/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The file that the crash utility takes in place of a debug vmlinux. */
#ifndef KMAPX_ELF_FOR_CRASH_H
#define KMAPX_ELF_FOR_CRASH_H

#include "debuginfo.h"
#include "target/target.h"

/*
 * Writes the core at link-time addresses. @debug must have the types and the slide, and no modules.
 * Its types are amended. @fd must be an empty file that can seek. Returns 0 or a negative errno.
 */
int kmapx_crash_elf_write(struct kmapx_debuginfo *debug, int fd, struct kmapx_error *error);

/* In crash_types.c. Adds the constant from which crash takes HZ, and some arrays' lengths. */
void kmapx_crash_amend_types(struct kmapx_types *types, const struct kmapx_target *target);

#endif
