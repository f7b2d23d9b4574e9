/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What differs between the architectures that a snapshot may describe. */
#ifndef KMAPX_MODEL_MACHINE_H
#define KMAPX_MODEL_MACHINE_H

#include <elf.h>

#include "model/snapshot.h"

enum kmapx_watch_rule {
	/* The address must be a multiple of the length, and not only stay within a word. */
	KMAPX_WATCH_ALIGNED = 1 << 0,
	KMAPX_WATCH_READS_ALONE = 1 << 1,
	/* The kernel refuses to watch its own memory for a single task; or at all. */
	KMAPX_WATCH_SYSTEM_WIDE = 1 << 2,
	KMAPX_WATCH_USER_ONLY = 1 << 3,
};

struct kmapx_machine {
	/* A glob for the names that uname -m gives. */
	const char *pattern;
	uint16_t elf_machine;
	uint32_t elf_flags;
	unsigned int bits;
	bool big_endian;
	/* How many bytes a hardware breakpoint can watch in the kernel, and kmapx_watch_rules. */
	uint8_t watch_length_max, watch_rules;
};

const struct kmapx_machine *kmapx_machine_find(const char *arch);
/* A name that the above finds, for a machine with @kernel's word size and byte order; or NULL. */
const char *kmapx_machine_name_for(uint16_t elf_machine, const struct kmapx_kernel *kernel);
/* Fails if the source does not name its machine. */
int kmapx_machine_check_named(const struct kmapx_kernel *kernel, struct kmapx_error *error);
/* What uname calls the machine that it, or Debian, calls @name; NULL if that is unknown. */
const char *kmapx_machine_name(const char *name);

static inline bool kmapx_machine_is(const struct kmapx_kernel *kernel, uint16_t elf_machine)
{
	const struct kmapx_machine *machine = kmapx_machine_find(kernel->arch);

	return machine && machine->elf_machine == elf_machine;
}

#endif
