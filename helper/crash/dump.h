/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a snapshot lets us read from a crash dump: its boot, its modules and its CPUs (dump.c), and
 * all of its memory for gdb (gdb_server.c).
 */
#ifndef KMAPX_CRASH_DUMP_H
#define KMAPX_CRASH_DUMP_H

#include <stdio.h>

#include "target/dump.h"
#include "types/types.h"

/*
 * Returns 0 if @snap fits @dump, as the other functions here require. If the two differ, fails with
 * -ESTALE and says how. *@has_same_boot_id is false if they have the same kernel in the same place,
 * but nothing tells the boot.
 */
int kmapx_dump_check_snapshot(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			      bool *has_same_boot_id, struct kmapx_error *error);

struct kmapx_dump_module {
	/* The snapshot's module of the same build in the same place, or NULL. */
	const struct kmapx_owner *owner;
	char name[64];
};

struct kmapx_dump_modules {
	KMAPX_ARRAY(struct kmapx_dump_module) list;
};

/* Appends the modules in the kernel's own list. free() @modules' array, also after a failure. */
int kmapx_dump_read_modules(struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			    struct kmapx_dump_modules *modules, struct kmapx_error *error);

/*
 * Returns the index of the CPU that crashed, or -1 if none did or the dump doesn't tell. An index
 * counts the dump's sets of registers, and is not the kernel's number for the CPU.
 */
int kmapx_dump_crashed_cpu(const struct kmapx_target *dump, const struct kmapx_snapshot *snap);
/* Whether the dump says itself which task each CPU was running. A hypervisor can't know. */
bool kmapx_dump_has_pids(const struct kmapx_target *dump);
/*
 * Sets *@pid to the task that the CPU at @index was running, or returns false. @types may be NULL,
 * but a dump that has no pids needs them.
 */
bool kmapx_dump_cpu_pid(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			const struct kmapx_types *types, unsigned int index, uint64_t *pid);

/*
 * Shows @dump to gdb as a remote target, with a thread for each CPU, until gdb leaves. By itself
 * gdb reads only ELF dumps, and follows no page tables, so it finds neither stacks nor modules in
 * them. @types may be NULL.
 */
int kmapx_dump_serve_gdb(struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			 const struct kmapx_types *types, FILE *from, FILE *to,
			 struct kmapx_error *error);

#endif
