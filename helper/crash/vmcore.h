/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A crash dump, in ELF or in makedumpfile's own format. */
#ifndef KMAPX_CRASH_VMCORE_H
#define KMAPX_CRASH_VMCORE_H

#include "model/snapshot.h"

struct kmapx_vmcore {
	const char *path;
	unsigned int nr_cpus;
	/* Why only its vmcoreinfo can be read. If its memory can be too, the message is empty. */
	struct kmapx_error no_memory;

	/* Private to vmcore.c. */
	int fd;
	void *reader;
};

/* Needs _close() even after a failure. */
int kmapx_vmcore_open(struct kmapx_vmcore *dump, const char *path, struct kmapx_error *error);
void kmapx_vmcore_close(struct kmapx_vmcore *dump);

/* Goes by the kernel's page tables. Returns how much it has read before a page that is missing. */
size_t kmapx_vmcore_read(const struct kmapx_vmcore *dump, uint64_t address, void *to, size_t size);
/* The value of a line of the kernel's vmcoreinfo, to free(); or NULL. */
char *kmapx_vmcore_info(const struct kmapx_vmcore *dump, const char *key);
/* @cpu counts those that the dump has. @name is "reg.NAME" for a register, or "pid". */
bool kmapx_vmcore_cpu_value(const struct kmapx_vmcore *dump, unsigned int cpu, const char *name,
			    uint64_t *value);

static inline bool kmapx_vmcore_number(const struct kmapx_vmcore *dump,
				       const struct kmapx_kernel *kernel, uint64_t address,
				       size_t size, uint64_t *value)
{
	uint8_t bytes[sizeof(*value)];

	if (!address || kmapx_vmcore_read(dump, address, bytes, size) != size)
		return false;
	*value = kmapx_load(bytes, size, kernel->big_endian);
	return true;
}

#endif
