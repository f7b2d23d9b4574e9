/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What is read from a crash dump beyond its tables: its boot and its CPUs (dump.c), its log
 * (printk.c) and its past (dump_history.c).
 */
#ifndef KMAPX_CRASH_DUMP_H
#define KMAPX_CRASH_DUMP_H

#include <stdio.h>

#include "target/dump.h"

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
 * Sets *@pid to the task that the CPU at @index was running, or returns false. @btf may be NULL,
 * but a dump that has no pids needs the kernel's.
 */
bool kmapx_dump_cpu_pid(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			const struct btf *btf, unsigned int index, uint64_t *pid);

/* Prints the kernel's log as dmesg does, and counts the records that the dump lacks. */
int kmapx_dump_print_log(const struct kmapx_target *dump, FILE *to, uint64_t *nr_missing,
			 struct kmapx_error *error);
/* Returns the time of the log's last record, or 0. */
uint64_t kmapx_dump_log_end(const struct kmapx_target *dump);

/*
 * Stores in *@joined a snapshot like @snap, which was read from a dump, with the history and the
 * types in @kept, a file of the same boot. Without one, the history has only the last second.
 */
int kmapx_dump_add_history(struct kmapx_snapshot *snap, const struct kmapx_snapshot *kept,
			   struct kmapx_snapshot **joined, struct kmapx_error *error);

#endif
