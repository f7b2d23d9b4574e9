/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A crash dump, in ELF or in makedumpfile's own format: a target that has its CPUs' state too. */
#ifndef KMAPX_TARGET_DUMP_H
#define KMAPX_TARGET_DUMP_H

#include "target/target.h"

/*
 * Opens @path, which must outlive the target. Reads go by the kernel's page tables. VMCOREINFO can
 * be read even where the memory can't be opened.
 */
int kmapx_dump_open(const char *path, struct kmapx_target **dump, struct kmapx_error *error);

/* How many sets of registers the dump has. */
unsigned int kmapx_dump_nr_cpus(const struct kmapx_target *dump);
/* @index counts those sets. @name is "reg.NAME" for a register, or "pid". */
bool kmapx_dump_cpu_value(const struct kmapx_target *dump, unsigned int index, const char *name,
			  uint64_t *value);

#endif
