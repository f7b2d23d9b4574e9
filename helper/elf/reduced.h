/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What kmapx needs of a debug vmlinux, as a file small enough to hand to every machine. */
#ifndef KMAPX_ELF_REDUCED_H
#define KMAPX_ELF_REDUCED_H

#include "util/elf_file.h"

/* @fd must be an empty file that can seek, and be read. */
int kmapx_reduced_write(const struct kmapx_elf_file *vmlinux, int fd, struct kmapx_error *error);

#endif
