/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What differs between the architectures that a map may describe. */
#ifndef KMAPX_MACHINE_H
#define KMAPX_MACHINE_H

#include "map.h"

struct kmapx_machine {
	/* A glob for the names that uname -m gives. */
	const char *pattern;
	uint16_t elf_machine;
	uint32_t elf_flags;
	unsigned int bits;
	bool big_endian;
};

const struct kmapx_machine *kmapx_machine_find(const char *arch);
/* Fails if the source does not name its machine. */
int kmapx_machine_check_named(const struct kmapx_kernel *kernel, struct kmapx_error *error);

#endif
