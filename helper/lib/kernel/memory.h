/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives a live draft what only the kernel's memory has: code, unwind rows and the KASLR slide. */
#ifndef KMAPX_KERNEL_MEMORY_H
#define KMAPX_KERNEL_MEMORY_H

#include "model/builder.h"

/* Reads those that @features has, and notes each that the kernel lacks. Returns 0 or -ENOMEM. */
int kmapx_memory_read(struct kmapx_snapshot *draft, unsigned int features);

#endif
