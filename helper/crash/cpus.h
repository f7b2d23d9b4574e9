/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CPUs of a dump. An @index counts the dump's sets of registers, and is no CPU's number. */
#ifndef KMAPX_CRASH_CPUS_H
#define KMAPX_CRASH_CPUS_H

#include "target/dump.h"
#include "types/types.h"

/* The index of the CPU that crashed, or -1 if none did or the dump doesn't tell. */
int kmapx_vmcore_crashed_cpu(const struct kmapx_target *dump, const struct kmapx_snapshot *snap);
/* Whether the dump says itself which task each CPU was running. A hypervisor can't know. */
bool kmapx_vmcore_has_pids(const struct kmapx_target *dump);
/* The task that a CPU was running. Unless the dump has pids, this needs @types, which may be NULL.
 */
bool kmapx_vmcore_pid(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
		      const struct kmapx_types *types, unsigned int index, uint64_t *pid);

#endif
