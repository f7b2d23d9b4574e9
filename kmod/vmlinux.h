/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds the owner that stands for the core. */
#ifndef KMAPX_VMLINUX_H
#define KMAPX_VMLINUX_H

#include "owner.h"

/* Returns the core kernel with its ->symtab, or an ERR_PTR(). */
struct kmapx_owner *kmapx_vmlinux_describe(void);

#endif
