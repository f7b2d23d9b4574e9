/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The running kernel's memory, through /proc/kcore. */
#ifndef KMAPX_SOURCE_KCORE_H
#define KMAPX_SOURCE_KCORE_H

#include <gelf.h>
#include <stdbool.h>

#include "array.h"
#include "error.h"

struct kmapx_kcore {
	int fd;
	KMAPX_ARRAY(GElf_Phdr) segments;
	GElf_Phdr notes;
};

int kmapx_kcore_open(struct kmapx_kcore *kcore, struct kmapx_error *error);
void kmapx_kcore_close(struct kmapx_kcore *kcore);
/* How far KASLR has moved the kernel from where it was linked. */
int kmapx_kcore_slide(const struct kmapx_kcore *kcore, uint64_t *slide, struct kmapx_error *error);
int kmapx_kcore_read(const struct kmapx_kcore *kcore, uint64_t address, void *to, size_t size,
		     struct kmapx_error *error);

#endif
