/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The running kernel's memory, through /proc/kcore. */
#ifndef KMAPX_KERNEL_KCORE_H
#define KMAPX_KERNEL_KCORE_H

#include <gelf.h>
#include <stdbool.h>

#include "model/snapshot.h"

struct kmapx_kcore {
	int fd;
	KMAPX_ARRAY(GElf_Phdr) segments;
	GElf_Phdr notes;
	/* The kernel's own EM_ value, which uname can be made to hide. */
	unsigned int machine;
};

int kmapx_kcore_open(struct kmapx_kcore *kcore, struct kmapx_error *error);
void kmapx_kcore_close(struct kmapx_kcore *kcore);
/* How far KASLR has moved the kernel from where it was linked. */
int kmapx_kcore_slide(const struct kmapx_kcore *kcore, uint64_t *slide, struct kmapx_error *error);
/* Reads whatever it is asked to, which can stop the machine: for code, use the next. */
int kmapx_kcore_read(const struct kmapx_kcore *kcore, uint64_t address, void *to, size_t size,
		     struct kmapx_error *error);
/*
 * Copies its owner's code within @range, which may span several of @snap's regions. What lies
 * between those, and the parts of them that must not be read, become zeros.
 */
int kmapx_kcore_read_code(const struct kmapx_kcore *kcore, const struct kmapx_snapshot *snap,
			  const struct kmapx_region *range, uint8_t *to, struct kmapx_error *error);
/* Whether those parts include a hypervisor's code. */
bool kmapx_kcore_skips_hypervisor(const struct kmapx_kcore *kcore,
				  const struct kmapx_snapshot *snap);

#endif
