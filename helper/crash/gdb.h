/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A dump as gdb sees it: its threads (gdb_threads.c), their registers (registers.c), and the remote
 * protocol that carries those and its memory (gdb_server.c).
 */
#ifndef KMAPX_CRASH_GDB_H
#define KMAPX_CRASH_GDB_H

#include <stdio.h>

#include "crash/tasks.h"
#include "walk/walk.h"

/* registers.c */

#define KMAPX_GDB_REGISTERS_SIZE_MAX 1024
#define KMAPX_SAVED_REGISTERS_MAX 16

/* One thread's registers, laid out as gdb asks for them. */
struct kmapx_gdb_registers {
	size_t size;
	uint8_t bytes[KMAPX_GDB_REGISTERS_SIZE_MAX];
	bool is_known[KMAPX_GDB_REGISTERS_SIZE_MAX];
};

/* Where one kernel's switch of tasks leaves the registers of the task that stops. */
struct kmapx_switch_layout {
	/* The member of task_struct that is the frame with those registers, or points to it. */
	struct kmapx_field frame;
	uint32_t frame_size;
	/* Within the frame, in the order of the machine's table in registers.c. */
	uint32_t offsets[KMAPX_SAVED_REGISTERS_MAX];
};

/* Returns gdb's name for the dump's machine, or NULL. The rest here needs one that has a name. */
const char *kmapx_gdb_architecture(const struct kmapx_target *dump);
int kmapx_switch_layout_find(struct kmapx_switch_layout *layout, const struct kmapx_target *dump,
			     const struct btf *btf, struct kmapx_error *error);
/* @index counts the dump's sets of registers. */
void kmapx_gdb_cpu_registers(struct kmapx_gdb_registers *to, const struct kmapx_target *dump,
			     unsigned int index);
/* Only what @task's last switch has saved is known, and only if that still holds. */
void kmapx_gdb_task_registers(struct kmapx_gdb_registers *to, const struct kmapx_target *dump,
			      const struct kmapx_switch_layout *layout,
			      const struct kmapx_task *task);

/* gdb_threads.c */

struct kmapx_gdb_thread {
	/* NULL for a CPU that was idle, or whose task is not known. */
	const struct kmapx_task *task;
	/* What "info threads" shows after the name. It needs no escapes. */
	char details[48];
};

/* First the dump's CPUs, and then each task that is not the task of one of those. */
struct kmapx_gdb_threads {
	const struct kmapx_target *dump;
	KMAPX_ARRAY(struct kmapx_gdb_thread) list;
	/* The index of the CPU that crashed, or -1. */
	int crashed;
	struct kmapx_tasks tasks;
	struct kmapx_switch_layout layout;
};

/*
 * With a NULL @btf there are only the CPUs. A failure means that tasks are missing: @threads has
 * the rest, and must be deinitialised all the same.
 */
int kmapx_gdb_threads_init(struct kmapx_gdb_threads *threads, const struct kmapx_target *dump,
			   const struct kmapx_snapshot *snap, const struct btf *btf,
			   struct kmapx_error *error);
void kmapx_gdb_threads_deinit(struct kmapx_gdb_threads *threads);
void kmapx_gdb_thread_registers(struct kmapx_gdb_registers *to,
				const struct kmapx_gdb_threads *threads, size_t index);
/* Returns the list as gdb's XML, to free(). A thread's id is one more than its index. */
char *kmapx_gdb_threads_xml(const struct kmapx_gdb_threads *threads);

/* gdb_server.c */

/* Opens the dump's memory. Fails if the dump can't be shown to gdb. */
int kmapx_gdb_prepare_dump(struct kmapx_target *dump, struct kmapx_error *error);
/* Waits until a packet starts, and leaves it unread. Returns false at the end of the input. */
bool kmapx_gdb_await_packet(FILE *from);
/*
 * Is gdb's remote target until gdb leaves. By itself gdb reads only ELF dumps, and follows no page
 * tables, so it finds neither stacks nor modules in them.
 */
int kmapx_gdb_serve(const struct kmapx_gdb_threads *threads, FILE *from, FILE *to,
		    struct kmapx_error *error);

#endif
