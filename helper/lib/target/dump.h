/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A crash dump, in ELF or in makedumpfile's own format: a target that has its CPUs' state too. */
#ifndef KMAPX_TARGET_DUMP_H
#define KMAPX_TARGET_DUMP_H

#include "target/target.h"

/*
 * Opens @path. Reads go by the kernel's page tables. A dump's own VMCOREINFO can be read even where
 * the memory can't be opened. In a dump that has none, it is looked for.
 */
int kmapx_dump_open(const char *path, struct kmapx_target **dump, struct kmapx_error *error);

/* Has a compressed dump keep up to 64 MiB of the pages that it unpacks. Returns 0 or -ENOMEM. */
int kmapx_dump_keep_pages(struct kmapx_target *dump);

/* Returns uname's name for the dump's machine, which kmapx_machine_find() knows. */
const char *kmapx_dump_arch(const struct kmapx_target *dump);

/* What a dump has of one CPU. */
struct kmapx_dump_cpu {
	/* What the writer has put in the place for the running task's pid. */
	uint32_t pid;
	/* The machine's elf_gregset_t, in its own byte order. */
	const uint8_t *registers;
};

/* How many sets of registers the dump has. */
unsigned int kmapx_dump_nr_cpus(const struct kmapx_target *dump);
/* @index counts those sets. Returns NULL past the last. */
const struct kmapx_dump_cpu *kmapx_dump_cpu(const struct kmapx_target *dump, unsigned int index);

#endif
